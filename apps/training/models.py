from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.jobs.models import Job
from apps.sites.models import Site
from apps.training.catalogue import find_model, find_task
from apps.training.catalogue.entries import ModelEntry, TaskEntry

FULL_EFFORT = 1.0


class Subject(models.Model):
    """One task on one site or data set. It has at most one active model."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="%(class)ss")
    dataset = models.ForeignKey("datasets.Dataset", models.CASCADE, null=True, related_name="%(class)ss")
    task = models.CharField(max_length=50)

    class Meta:
        abstract = True

    @property
    def subject(self) -> dict[str, Any]:
        return {"site": self.site, "dataset": self.dataset, "task": self.task}

    @property
    def task_entry(self) -> TaskEntry:
        return find_task(self.task)


class Training(Subject):
    """What a run and the versions that it makes both record."""

    model = models.CharField(max_length=50)
    tuner = models.CharField(max_length=20, blank=True)  # blank: the defaults, fitted once
    seed = models.PositiveIntegerField(default=0)
    options = models.JSONField(default=dict)
    fingerprint = models.CharField(max_length=200, blank=True)
    data_start = models.DateTimeField(null=True)
    data_end = models.DateTimeField(null=True)
    trained_by = models.CharField(max_length=200)  # a name, since a command's user may have no account
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    @property
    def model_entry(self) -> ModelEntry:
        return find_model(self.task_entry, self.model)


class Run(Training):
    """One training, tuned or not. Its job holds its state, progress and error."""

    job = models.OneToOneField(Job, models.RESTRICT, related_name="run")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    until = models.DateTimeField(null=True)
    budget_seconds = models.FloatField(null=True)
    trial_limit = models.PositiveIntegerField(default=1)
    ranges = models.JSONField(default=dict)  # setting: [low, high], or the choices to keep
    activate = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.site.slug, self.pk])

    @property
    def best_version(self) -> "ModelVersion | None":
        return self.versions.order_by("validation_loss", "id").first()


class Trial(models.Model):
    class State(models.TextChoices):
        RUNNING = "running"
        STOPPED = "stopped"  # cut short, and the first to be taken up again
        DONE = "done"
        FAILED = "failed"

    run = models.ForeignKey(Run, models.CASCADE, related_name="trials")
    number = models.PositiveIntegerField()
    params = models.JSONField()
    effort = models.FloatField()
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    loss = models.FloatField(null=True)
    error = models.TextField(blank=True)
    claim = models.UUIDField()  # that of the job running it
    deaths = models.PositiveSmallIntegerField(default=0)
    started_at = models.DateTimeField()
    seconds = models.FloatField(default=0)
    curve = models.JSONField(default=list)  # [fraction done, training loss, validation loss]

    class Meta:
        ordering = ["number"]
        # Two workers that choose a trial from the same history collide here, and one chooses again.
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_trial_per_number")]

    @property
    def is_full(self) -> bool:
        return self.effort == FULL_EFFORT

    @property
    def length(self) -> str:
        return "full" if self.is_full else f"1/{1 / self.effort:.0f}"


class ModelVersion(Training):
    """A trained model, which never changes. Its file is what an export gives."""

    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="versions")
    imported_by = models.CharField(max_length=200, blank=True)
    is_simulated = models.BooleanField(default=False)
    params = models.JSONField(default=dict)
    preprocessing = models.JSONField(default=list)
    validation_loss = models.FloatField(null=True)
    beats_baseline = models.BooleanField()
    scores = models.JSONField(default=list)  # the fields of `worker.ml.contract.Score`, the headline first
    details = models.JSONField(default=dict)
    file = models.FileField(upload_to="models")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"version {self.pk} ({self.model})"

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.site.slug, self.pk])

    @cached_property
    def is_active(self) -> bool:
        latest = Activation.objects.filter(**self.subject, undone_at=None).first()
        return latest is not None and latest.version_id == self.pk


class Activation(Subject):
    """The newest that has not been undone names the active version."""

    version = models.ForeignKey(ModelVersion, models.RESTRICT, related_name="activations")
    by = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now)
    undone_by = models.CharField(max_length=200, blank=True)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]


class Review(models.Model):
    """Somebody has looked at a model after its sensors changed, and keeps it."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="reviews")
    by = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
