from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.alarms.models.entries import Entry, lifecycle_indexes
from apps.sensors.models import Sensor
from apps.sites.models import Site
from apps.sites.templatetags.mine import amount


class Revision(models.Model):
    """One change to a site's history. The alarms that it raises and supersedes count once it is published."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="revisions")
    reason = models.TextField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    published_at = models.DateTimeField(null=True, db_index=True)


class Level(models.TextChoices):
    WARNING = "warning"
    ALARM = "alarm"


class Basis(models.TextChoices):
    MEASURED = "measured"
    SUSPECT = "suspect", "Suspect: the sensor reported a fault"
    CALIBRATION = "calibration", "During calibration"


def _drafts() -> models.QuerySet[Revision]:
    return Revision.objects.filter(published_at=None)


class Alarms(models.QuerySet["Alarm"]):
    def published(self) -> "Alarms":
        return self.filter(models.Q(raised_by=None) | ~models.Q(raised_by__in=_drafts()))

    def current(self) -> "Alarms":
        """The register as it stands."""
        return self.published().filter(models.Q(superseded_by=None) | models.Q(superseded_by__in=_drafts()))

    def superseded(self) -> "Alarms":
        return self.published().filter(superseded_by__published_at__isnull=False)

    def open(self) -> "Alarms":
        return self.filter(cleared_time=None)

    def during(self, start: int, end: int) -> "Alarms":
        """Those in force at some time from `start` up to but not including `end`."""
        return self.filter(models.Q(cleared_time=None) | models.Q(cleared_time__gt=start), start_time__lt=end)


class Alarm(Entry):
    """A run of one sensor's readings at or beyond one limit. Times are milliseconds since 1970."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="alarms", db_index=False)
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="alarms", db_index=False)
    level = models.CharField(max_length=12, choices=Level)
    basis = models.CharField(max_length=12, choices=Basis)
    start_time = models.BigIntegerField()  # the first reading beyond the limit
    end_time = models.BigIntegerField()  # the last so far
    cleared_time = models.BigIntegerField(null=True)  # the first measured reading back within it
    peak = models.FloatField(null=True)  # none for an over-range reading with no number
    peak_time = models.BigIntegerField()
    limit = models.FloatField()
    unit = models.CharField(max_length=30, blank=True)
    is_historical = models.BooleanField()  # found in an upload, not raised live
    raised_by = models.ForeignKey(Revision, models.DO_NOTHING, null=True, related_name="raised")
    superseded_by = models.ForeignKey(Revision, models.DO_NOTHING, null=True, related_name="superseded", db_index=False)

    suggestion = models.TextField(blank=True, db_default="")  # a model's opinion, which changes nothing else

    objects = Alarms.as_manager()
    noun = "alarm"

    class Meta:
        ordering = ["-start_time", "level", "-id"]
        indexes = [
            models.Index(fields=["site", "start_time"]),
            models.Index(fields=["sensor", "cleared_time"]),
            models.Index(fields=["superseded_by"], condition=~models.Q(superseded_by=None), name="superseded_alarms"),
            models.Index(fields=["sensor"], condition=~models.Q(acknowledged_at=None), name="answered_alarms"),
            models.Index(
                fields=["site"], condition=models.Q(acknowledged_at=None, is_historical=False), name="unanswered_alarms"
            ),
            *lifecycle_indexes("alarm"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("alarm", args=[self.site.slug, self.pk])

    @property
    def title(self) -> str:
        peak = "over range" if self.peak is None else amount(self.peak, self.unit)
        return f"{self.sensor}: {self.sensor.get_kind_display().lower()} {peak}, limit {amount(self.limit, self.unit)}"

    @property
    def point(self) -> dict[str, Any]:
        return {"sensor_id": self.sensor_id, "level": self.level, "basis": self.basis}

    @property
    def subject(self) -> str:
        return self.sensor.kind

    @property
    def is_suppressed(self) -> bool:
        return self.basis == Basis.CALIBRATION
