import time
from collections.abc import Callable

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.sites.models import Site

REPORT_EVERY_SECONDS = 0.4


class Cancelled(BaseException):
    """Unwinds a job that was cancelled or given to another worker. Like Ctrl-C, `except Exception` lets it pass."""


class Lane(models.TextChoices):
    """Each has its own workers, so none waits for another."""

    LIVE = "live"  # forecasts, and whatever else is always quick
    ANALYSIS = "analysis"  # gas episodes and machines, which can take seconds
    FILES = "files"  # imports, re-evaluation, the demo
    REPORTS = "reports"  # a shift ends, whatever is being imported
    TRAIN = "train"


class State(models.TextChoices):
    QUEUED = "queued", "Waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING)


class Job(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="jobs")  # none for recurring jobs
    function = models.CharField(max_length=200)  # a dotted path, so that queueing imports nothing
    arguments = models.JSONField(default=dict)
    lane = models.CharField(max_length=10, choices=Lane)
    title = models.TextField()
    url = models.TextField(blank=True)  # the page that shows its outcome
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    in_foreground = models.BooleanField(default=False)  # a command runs it, so no worker picks it up

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    error = models.TextField(blank=True)
    result = models.JSONField(null=True)
    cancel_requested = models.BooleanField(default=False)

    claim = models.UUIDField(null=True)  # names one attempt, so a worker that was given up for dead cannot write
    host = models.CharField(max_length=255, blank=True)
    pid = models.IntegerField(null=True)
    deaths = models.PositiveSmallIntegerField(default=0)

    created_at = models.DateTimeField(default=timezone.now)
    queued_at = models.DateTimeField(default=timezone.now)  # the last time that it joined the queue
    heartbeat_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    listener: Callable[[str], None] | None = None
    _reported_at = 0.0

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["state", "lane"]), models.Index(fields=["site", "state"])]

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.site.slug if self.site else "", self.pk])

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def can_retry(self) -> bool:
        return self.state in (State.FAILED, State.CANCELLED)

    @property
    def seconds_left(self) -> float | None:
        if self.state != State.RUNNING or self.started_at is None or self.progress < 0.03:
            return None
        return (timezone.now() - self.started_at).total_seconds() * (1 - self.progress) / self.progress

    def this_attempt(self) -> models.QuerySet["Job"]:
        return Job.objects.filter(pk=self.pk, claim=self.claim, state=State.RUNNING)

    def report(self, progress: float, message: str = "") -> None:
        """Record progress from 0 to 1, or raise Cancelled. Cheap enough to call in a loop."""
        if time.monotonic() - self._reported_at < REPORT_EVERY_SECONDS:
            return
        self._reported_at = time.monotonic()
        self.progress, self.message = min(max(progress, 0), 1), message or self.message
        wanted = self.this_attempt().filter(cancel_requested=False)
        if not wanted.update(progress=self.progress, message=self.message, heartbeat_at=timezone.now()):
            raise Cancelled
        if self.listener:
            self.listener(f"{self.progress:4.0%} {self.message}")
