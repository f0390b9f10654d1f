"""Sensors, and what people have recorded of them."""

from dataclasses import replace
from operator import attrgetter

import numpy as np
from django.db import models
from django.urls import reverse

from apps.sensors.kinds import KINDS, UNKNOWN
from apps.sensors.limits import Limits
from apps.sensors.readings import EARLIEST, Quality, Readings, to_ms
from apps.sensors.timeline import Timeline
from apps.sites.models import Site

LONGEST_TAG = 200
_limit_fields = attrgetter(*Limits._fields)


class PublishedSensors(models.Manager["Sensor"]):
    def get_queryset(self) -> models.QuerySet["Sensor"]:
        return super().get_queryset().filter(is_staged=False)


class Sensor(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="sensors")
    tag = models.CharField(max_length=LONGEST_TAG)
    name = models.CharField("name or place", max_length=200, blank=True)
    kind = models.CharField(max_length=20, choices=[(key, kind.label) for key, kind in KINDS.items()], default=UNKNOWN)
    unit = models.CharField(max_length=30, blank=True)
    warning = models.FloatField("warning limit", null=True, blank=True)
    alarm = models.FloatField("alarm limit", null=True, blank=True)
    falling = models.BooleanField("low values are the danger", default=False)
    cutoff = models.FloatField("cut-off level", null=True, blank=True)
    restore = models.FloatField("restore level", null=True, blank=True)  # a cut-off lasts until it is passed
    exclusive = models.BooleanField("a reading exactly at a limit is within it", default=False)
    opposite = models.FloatField("alarm limit on the other side", null=True, blank=True)  # such as the most air speed
    reversal = models.BooleanField("alarm when the air flows backwards", default=False)
    fall_1h = models.FloatField("warn of a fall in 1 hour of", null=True, blank=True)
    fall_3h = models.FloatField("warn of a fall in 3 hours of", null=True, blank=True)
    fall_24h = models.FloatField("warn of a fall in 24 hours of", null=True, blank=True)
    ambient = models.FloatField("ambient level", null=True, blank=True)  # the limits include it
    consecutive = models.BooleanField("alarm when the next CO sensor is in warning too", default=False)
    deadband = models.FloatField(null=True, blank=True)  # none: that of its kind
    preset = models.CharField("legal preset", max_length=50, blank=True)
    limits_confirmed = models.BooleanField(default=False)
    calibration_days = models.PositiveSmallIntegerField("days between calibrations", null=True, blank=True)
    is_retired = models.BooleanField(default=False)

    # All else that judging its readings needs, kept here so that it takes no query.
    earlier_limits = models.JSONField(null=True)  # see `Timeline`
    calibration_spans = models.JSONField(null=True)  # the [start, end] of each time in calibration mode, in order
    retirements = models.JSONField(null=True)  # their times, in order
    version = models.PositiveIntegerField(default=0)  # goes up with every change that a person makes

    hold_seconds = models.PositiveIntegerField("a value holds for (seconds)", null=True, blank=True)
    unwatched_times = models.JSONField(null=True)  # in order: when the server went down, which ends such a hold
    # Its alarms were found under other limits than these, and have not been re-evaluated.
    history_outdated = models.BooleanField(default=False)
    is_staged = models.BooleanField(default=False)  # created by an import that has not finished

    # Kept up to date by the store, so that listing sensors reads no chunks.
    first_time = models.BigIntegerField(null=True)
    last_time = models.BigIntegerField(null=True)
    last_value = models.FloatField(null=True)
    last_quality = models.PositiveSmallIntegerField(null=True)
    last_step = models.BigIntegerField(null=True)  # the usual milliseconds between its recent readings
    # The earliest time that a feed has written since a revision of this sensor began.
    fed_from = models.BigIntegerField(null=True)
    fed_by = models.BigIntegerField(null=True)  # the id of its feed; with none, its silence is no alarm
    # A feed has brought such a reading since the watchdog last looked.
    was_faulty = models.BooleanField(default=False)
    was_over_range = models.BooleanField(default=False)
    # Retention deleted its readings before this time. What was found in them stands, with no readings to bear it out.
    pruned_until = models.BigIntegerField(null=True)

    objects = PublishedSensors()
    with_staged = models.Manager()  # noqa: DJ012 (ruff takes it for a field)

    class Meta:
        ordering = ["tag"]
        constraints = [models.UniqueConstraint(fields=["site", "tag"], name="one_sensor_per_tag")]

    def __str__(self) -> str:
        return f"{self.tag} {self.name}".strip()

    def get_absolute_url(self) -> str:
        return reverse("sensor", args=[self.site.slug, self.pk])

    def get_kind_display(self) -> str:  # type: ignore[no-redef]
        """Django's own hashes all the choices at each call, which long lists feel."""
        return KINDS[self.kind].label

    @property
    def limits(self) -> Limits:
        """Those now in force."""
        return Limits._make(_limit_fields(self))

    @property
    def timeline(self) -> Timeline:
        return Timeline.load(self.earlier_limits, self.limits)

    @property
    def is_statutory(self) -> bool:
        return self.kind == "methane"

    def is_pruned_at(self, time: int | None) -> bool:
        return time is not None and self.pruned_until is not None and time < self.pruned_until

    def is_calibrating(self, time: int) -> bool:
        return any(start <= time < end for start, end in self.calibration_spans or ())

    def flag_calibration(self, readings: Readings) -> Readings:
        """With those taken in calibration mode marked as such. A fault or an over-range is still what it is."""
        if not self.calibration_spans:
            return readings
        inside = np.searchsorted(np.ravel(self.calibration_spans), readings.times, side="right") % 2 == 1
        flagged = inside & (readings.qualities <= Quality.UNCERTAIN)
        return replace(readings, qualities=np.where(flagged, np.uint8(Quality.CALIBRATION), readings.qualities))

    @property
    def last_quality_word(self) -> str:
        return "" if self.last_quality is None else Quality(self.last_quality).word

    @property
    def last_level(self) -> str:
        """The worst level that its latest value reaches, whatever its quality."""
        return "" if self.last_value is None else self.limits.level_at(self.last_value)

    @property
    def needs(self) -> str:
        """What an engineer must settle before this sensor's lack of alarms means anything."""
        if self.is_retired:
            return ""
        if self.kind == UNKNOWN:
            return "Kind unknown"
        if KINDS[self.kind].default_limits and not self.limits.levels:
            return "No limits"
        if self.limits.levels and not self.limits_confirmed:
            return "Limits unconfirmed"
        return "History not re-evaluated" if self.history_outdated else ""


class SensorChange(models.Model):
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="changes")
    by = models.CharField(max_length=200)  # a name, since a command's user may have no account
    made_at = models.DateTimeField(auto_now_add=True)
    reason = models.TextField(blank=True)
    fields = models.JSONField()  # name: [before, after]
    since = models.BigIntegerField(null=True)  # from when its limits hold; none if they did not change

    class Meta:
        ordering = ["-id"]

    @property
    def is_for_all_history(self) -> bool:
        return self.since == EARLIEST

    @property
    def dated(self) -> int | None:
        return None if self.is_for_all_history else self.since

    @property
    def made_time(self) -> int:
        return to_ms(self.made_at)


class Placement(models.Model):
    """Where a sensor is from one time until its next placement. Of two with one time, the later made holds."""

    class Action(models.TextChoices):
        PLACED = "placed"  # where it had always been
        MOVED = "moved"
        REPLACED = "replaced"  # another instrument took over
        RETIRED = "retired"

    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="placements")
    action = models.CharField(max_length=10, choices=Action)
    since = models.BigIntegerField()
    place = models.CharField(max_length=200, blank=True)
    airway = models.CharField(max_length=100, blank=True)
    position = models.FloatField(null=True)  # along the airway, rising in the direction of the air
    by = models.CharField(max_length=200)
    made_at = models.DateTimeField(auto_now_add=True)
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["-since", "-id"]

    @property
    def order(self) -> tuple[float, int]:
        return self.position or 0, self.sensor_id


class Calibration(models.Model):
    """A spell of calibration mode or, with no length, a calibration that was only written down."""

    class Outcome(models.TextChoices):
        PASSED = "passed"
        ADJUSTED = "adjusted"
        FAILED = "failed"
        ABANDONED = "abandoned", "Not carried out"

    NOT_DONE = (Outcome.FAILED, Outcome.ABANDONED)

    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="calibrations", db_index=False)
    start_time = models.BigIntegerField()
    end_time = models.BigIntegerField()  # as planned, until it is over
    is_over = models.BooleanField(default=False)
    started_by = models.CharField(max_length=200)
    ended_by = models.CharField(max_length=200, blank=True)  # blank: its time ran out
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    test_gas = models.FloatField(null=True)  # these two are in the sensor's unit
    reading = models.FloatField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["-start_time", "-id"]
        indexes = [
            models.Index(fields=["sensor", "end_time"]),
            models.Index(fields=["end_time"], condition=models.Q(is_over=False), name="running_calibrations"),
        ]

    @property
    def seconds(self) -> float:
        return (self.end_time - self.start_time) / 1000
