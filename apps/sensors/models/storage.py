"""The tables that hold readings."""

from django.db import models

from apps.sensors.models.register import Sensor
from apps.sites.models import Site

GROWING_CHUNK = 32_768  # readings: a live chunk with fewer is merged with those that follow it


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
        indexes = [
            models.Index(fields=["sensor", "last_time"]),
            models.Index(
                fields=["source", "sensor", "unit"], condition=models.Q(count__lt=GROWING_CHUNK), name="growing_chunks"
            ),
        ]


class Tail(models.Model):
    """One live batch of many sensors, for the seconds until it becomes chunks. Only `apps.sensors.store` touches it."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    first_time = models.BigIntegerField()
    last_time = models.BigIntegerField()
    count = models.IntegerField()
    format = models.PositiveSmallIntegerField()
    sensors = models.BinaryField()
    records = models.BinaryField()
