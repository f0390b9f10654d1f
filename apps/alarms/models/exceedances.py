from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.expressions import RawSQL
from django.urls import reverse

from apps.alarms.models.entries import Entry, lifecycle_indexes
from apps.sensors.limits import FALLS
from apps.sensors.models import LONGEST_TAG, Sensor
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
    CUTOFF = "cutoff", "Cut-off"


class Rule(models.TextChoices):
    HIGH = "high"
    LOW = "low"
    REVERSAL = "reversal", "Airflow reversed"
    FALL_1H = "fall_1h", "Fall in 1 h"
    FALL_3H = "fall_3h", "Fall in 3 h"
    FALL_24H = "fall_24h", "Fall in 24 h"
    CONSECUTIVE = "consecutive", "Two consecutive sensors"


class Basis(models.TextChoices):
    MEASURED = "measured"
    SUSPECT = "suspect", "Suspect: the sensor reported a fault"
    CALIBRATION = "calibration", "During calibration"


SUPERSEDED = models.Q(superseded_by__isnull=False)  # SQLite uses a partial index only if it is put in this way


def _drafts() -> RawSQL:
    """As a queryset it would take longer to build than a live batch's statements take to run."""
    return RawSQL(f"SELECT id FROM {Revision._meta.db_table} WHERE published_at IS NULL", [])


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
    rule = models.CharField(max_length=12, choices=Rule, default=Rule.HIGH)
    level = models.CharField(max_length=12, choices=Level)
    basis = models.CharField(max_length=12, choices=Basis)
    start_time = models.BigIntegerField()  # the first reading beyond the limit
    end_time = models.BigIntegerField()  # the last so far
    returned_time = models.BigIntegerField(null=True)  # the first measured reading after that, which is within it
    cleared_time = models.BigIntegerField(null=True)  # the reading that ended it, which is later if the value hovered
    dips_ms = models.BigIntegerField(default=0)  # the time spent within the limit between its start and its end
    peak = models.FloatField(null=True)  # none for an over-range reading with no number
    peak_time = models.BigIntegerField()
    over_range = models.BooleanField(default=False)  # the peak was, so the true one may be higher
    limit = models.FloatField()  # as it was at the start
    unit = models.CharField(max_length=30, blank=True)
    partner = models.CharField(max_length=LONGEST_TAG, blank=True)  # of two consecutive sensors, the upwind one's tag
    is_historical = models.BooleanField()  # found in an upload, not raised live
    is_late = models.BooleanField(db_default=False)  # a feed delivered it well after it began
    raised_by = models.ForeignKey(Revision, models.DO_NOTHING, null=True, related_name="raised")
    superseded_by = models.ForeignKey(Revision, models.DO_NOTHING, null=True, related_name="superseded", db_index=False)

    suggestion = models.TextField(blank=True, db_default="")  # a model's opinion, which changes nothing else

    objects = Alarms.as_manager()
    noun = "alarm"

    class Meta:
        ordering = ["-start_time", "level", "-id"]
        indexes = [
            # With all that `current` and `during` test, so that neither reads the rows that it passes over.
            models.Index(fields=["site", "start_time", "cleared_time", "raised_by", "superseded_by"]),
            models.Index(fields=["sensor", "cleared_time"]),
            models.Index(fields=["site", "sensor"], condition=models.Q(cleared_time=None), name="open_alarms"),
            models.Index(fields=["superseded_by"], condition=SUPERSEDED, name="superseded_alarms"),
            models.Index(fields=["sensor"], condition=SUPERSEDED, name="superseded_alarms_of_sensors"),
            models.Index(
                fields=["site"], condition=models.Q(acknowledged_at=None, is_historical=False), name="unanswered_alarms"
            ),
            models.Index(
                fields=["site", "start_time"],
                condition=models.Q(is_historical=False, cause=""),
                name="unexplained_alarms",
            ),
            *lifecycle_indexes("alarm"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("alarm", args=[self.site.slug, self.pk])

    @property
    def title(self) -> str:
        peak = "over range" if self.peak is None else amount(self.peak, self.unit)
        what = self.sensor.get_kind_display().lower()
        if self.rule == Rule.REVERSAL:
            return f"{self.sensor}: airflow reversed, {peak}"
        if self.rule == Rule.CONSECUTIVE:
            return f"{self.sensor}: {what} {peak}, while {self.partner} upwind is in warning too"
        if self.rule in FALLS:
            peak = f"fell {peak} within {FALLS[self.rule]} h"
        return f"{self.sensor}: {what} {peak}, {'low ' * (self.rule == Rule.LOW)}limit {amount(self.limit, self.unit)}"

    @property
    def rule_words(self) -> str:
        """What sets it apart from a plain high reading, if anything."""
        return "" if self.rule == Rule.HIGH else f"{self.get_rule_display()}{self.partner and f', with {self.partner}'}"

    @property
    def beyond_ms(self) -> int:
        """The time beyond the limit so far, without the dips of a value that hovered."""
        return (self.returned_time or self.end_time) - self.start_time - self.dips_ms

    @property
    def seconds_beyond(self) -> float:
        return self.beyond_ms / 1000

    @property
    def point(self) -> dict[str, Any]:
        return {"sensor_id": self.sensor_id, "rule": self.rule, "level": self.level, "basis": self.basis}

    @property
    def subject(self) -> str:
        return self.sensor.kind

    @property
    def is_suppressed(self) -> bool:
        return self.basis == Basis.CALIBRATION
