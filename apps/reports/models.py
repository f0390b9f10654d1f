"""Times are milliseconds since 1970, unless their names end in `_at`."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.jobs.models import Job
from apps.sensors.models import Sensor
from apps.sensors.readings import to_ms
from apps.sites.models import Site


class Kind(models.TextChoices):
    SHIFT = "shift", "Shift report"
    DAILY = "daily", "Daily report"
    MONTHLY = "monthly", "Monthly report"
    PERIOD = "period", "Monitoring report"
    REGISTER = "register", "Exceedance register"
    INCIDENT = "incident", "Incident report"
    MODEL = "model", "Model card"


class StoredReport(models.Model):
    """One revision of a report. It is a draft, and may be made again, until someone signs it."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="reports")
    key = models.CharField(max_length=64)  # shared by the revisions of one report
    revision = models.PositiveIntegerField(default=0)  # 0 is the original
    reason = models.TextField(blank=True)  # for the revision
    kind = models.CharField(max_length=10, choices=Kind)
    title = models.TextField()
    scope = models.JSONField()  # the fields of `Report`
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest to make or print it
    asked_by = models.CharField(max_length=200)

    made_at = models.DateTimeField(null=True)
    digest = models.CharField(max_length=64, blank=True)  # SHA-256 of the document
    document = models.FileField(upload_to="reports", max_length=200)  # gzipped JSON
    pdf = models.FileField(upload_to="reports", max_length=200)
    xlsx = models.FileField(upload_to="reports", max_length=200)
    signed = models.PositiveSmallIntegerField(default=0)  # how many have signed it
    printed = models.PositiveSmallIntegerField(default=0)  # how many of those the files show
    is_replaced = models.BooleanField(default=False)  # a later revision has been signed

    stamp = models.CharField(max_length=64, blank=True)  # of the stored data, when it was last compared
    checked_at = models.DateTimeField(null=True)
    changes = models.JSONField(default=list)  # what differed then, in words
    # The large ones come last, because SQLite reads a row's columns in order.
    preview = models.JSONField(default=dict)  # the document's opening, for its page
    evidence = models.JSONField(default=dict)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["site", "key", "revision"], name="one_report_per_revision")]

    def __str__(self) -> str:
        return f"{self.title}, revision {self.revision}" if self.revision else self.title

    def get_absolute_url(self) -> str:
        return reverse("stored-report", args=[self.site.slug, self.pk])

    @property
    def revisions(self) -> models.QuerySet["StoredReport"]:
        return self.site.reports.filter(key=self.key).defer("preview", "evidence").order_by("revision")

    @property
    def is_ready(self) -> bool:
        """Whether its files exist, and show every signature."""
        return self.made_at is not None and self.printed == self.signed

    @property
    def is_premature(self) -> bool:
        """Made before its period was over."""
        return self.made_at is not None and to_ms(self.made_at) < self.scope["end"]

    @property
    def state(self) -> str:
        if not self.signed:
            return "draft" if self.made_at else "pending"
        return "replaced" if self.is_replaced else "affected" if self.changes else "signed"


class Signature(models.Model):
    report = models.ForeignKey(StoredReport, models.CASCADE, related_name="signatures")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    name = models.CharField("your full name", max_length=100)
    capacity = models.CharField("signing as", max_length=100, blank=True)
    signed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["report", "user"], name="one_signature_each")]


class Schedule(models.Model):
    """Has a draft made for each period of this kind, soon after it ends."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="report_schedules")
    kind = models.CharField(max_length=10, choices=Kind)
    next_time = models.BigIntegerField()  # lies in the first period that has no report yet

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "kind"], name="one_schedule_per_kind")]


class HandReading(models.Model):
    """What a person measured beside a fixed sensor. A wrong one is struck out, and never changed or deleted."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="hand_readings", db_index=False)
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="hand_readings")
    time = models.BigIntegerField()
    value = models.FloatField()
    unit = models.CharField(max_length=30, blank=True)  # the sensor's, when it was entered
    taken_by = models.CharField(max_length=100, blank=True)
    instrument = models.CharField(max_length=100, blank=True)
    note = models.CharField(max_length=500, blank=True)
    entered_by = models.CharField(max_length=200)
    entered_at = models.DateTimeField(default=timezone.now)
    struck_out = models.TextField(blank=True)  # why, by whom and when

    class Meta:
        ordering = ["-time", "-id"]
        indexes = [models.Index(fields=["site", "time"])]
