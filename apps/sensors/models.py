from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.sensors.kinds import KINDS, UNKNOWN
from apps.sensors.limits import Limits
from apps.sensors.readings import Quality
from apps.sites.models import Site

LONGEST_TAG = 200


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
    limits_confirmed = models.BooleanField(default=False)
    hold_seconds = models.PositiveIntegerField("a value holds for (seconds)", null=True, blank=True)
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

    objects = PublishedSensors()
    with_staged = models.Manager()  # noqa: DJ012 (ruff takes it for a field)

    class Meta:
        ordering = ["tag"]
        constraints = [models.UniqueConstraint(fields=["site", "tag"], name="one_sensor_per_tag")]

    def __str__(self) -> str:
        return f"{self.tag} {self.name}".strip()

    def get_absolute_url(self) -> str:
        return reverse("sensor", args=[self.site.slug, self.pk])

    @property
    def limits(self) -> Limits:
        return Limits(self.warning, self.alarm, self.falling)

    @property
    def last_quality_word(self) -> str:
        return "" if self.last_quality is None else Quality(self.last_quality).word

    @property
    def needs(self) -> str:
        """What an engineer must settle before this sensor's lack of alarms means anything."""
        if self.kind == UNKNOWN:
            return "Kind unknown"
        if KINDS[self.kind].default_limits and not self.limits.levels:
            return "No limits"
        if self.limits.levels and not self.limits_confirmed:
            return "Limits unconfirmed"
        return "History not re-evaluated" if self.history_outdated else ""


class SensorChange(models.Model):
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="changes")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)
    fields = models.JSONField()  # name: [before, after]

    class Meta:
        ordering = ["-id"]


class Source(models.Model):
    """One delivery of readings, such as a file, which is shown or hidden as a whole. All feeds share a live one."""

    class State(models.TextChoices):
        STAGED = "staged"
        VISIBLE = "visible"
        WITHDRAWN = "withdrawn"

    site = models.ForeignKey(Site, models.CASCADE, related_name="sources")
    name = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.STAGED)
    is_live = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["site"], condition=models.Q(is_live=True), name="one_live_source_per_site")
        ]


class Chunk(models.Model):
    """A run of one sensor's readings from one source, as they arrived. Only `apps.sensors.store` touches it."""

    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="chunks", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="chunks")
    first_time = models.BigIntegerField()
    last_time = models.BigIntegerField()
    count = models.IntegerField()
    step = models.BigIntegerField(null=True)  # the median milliseconds between its readings
    unit = models.CharField(max_length=30, blank=True)  # blank: none was stated, so it is the sensor's
    format = models.PositiveSmallIntegerField()
    outline_width = models.BigIntegerField()
    # The blobs come last, because SQLite reads a row's columns in order.
    outline = models.BinaryField()
    parquet = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["sensor", "last_time"])]
