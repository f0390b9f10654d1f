from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.heating.indices import INDICES, Conditions
from apps.sensors.models import Sensor
from apps.sites.models import Site

# What a point may take from a sensor, and the kind of sensor that gives it.
SENSOR_KINDS = {"o2": "o2", "co2": "co2", "ch4": "methane", "co": "co", "h2": "h2", "air_speed": "air_speed"}


def _sensor(label: str) -> Any:
    return models.ForeignKey(Sensor, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=label)


def usual_limits() -> dict[str, list[float | None]]:
    return {name: list(index.limits) for name, index in INDICES.items()}


class SamplingPoint(models.Model):
    """A place whose air is analysed, by sensors or from samples or both."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="sampling_points")
    name = models.CharField(max_length=100)
    o2 = _sensor("O₂ sensor")
    co2 = _sensor("CO₂ sensor")
    ch4 = _sensor("CH₄ sensor")
    co = _sensor("CO sensor")
    h2 = _sensor("H₂ sensor")
    air_speed = _sensor("air speed sensor")
    area = models.FloatField(
        "airway's cross-section (m²)", null=True, blank=True, help_text="For the air speed sensor."
    )
    airflow = models.FloatField(
        "surveyed airflow (m³/s)", null=True, blank=True, help_text="Where no sensor or sample gives one."
    )
    intake_co = models.FloatField("CO in the intake (ppm)", default=0)
    intake_co2 = models.FloatField("CO₂ in the intake (%)", default=0)
    n2_excludes_argon = models.BooleanField("samples give true N₂, without argon", default=False)
    nitrogen_periods = models.JSONField(default=list, blank=True)  # [start, end or null]
    is_sealed = models.BooleanField("behind seals, where a fuel-rich mixture is expected", default=False)
    is_retired = models.BooleanField("retired, so that it raises no alerts", default=False)
    limits = models.JSONField(default=usual_limits)  # index: [warning, alarm]
    limits_confirmed = models.BooleanField(default=False)
    looked_back_at = models.BigIntegerField(default=0)  # when a whole day was last checked for late readings

    class Meta:
        ordering = ["is_retired", "name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_sampling_point_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("heating-point", args=[self.site.slug, self.pk])

    @property
    def sensors(self) -> dict[str, Sensor]:
        return {name: sensor for name in SENSOR_KINDS if (sensor := getattr(self, name))}

    @property
    def conditions(self) -> Conditions:
        return Conditions(self.intake_co, self.intake_co2, self.n2_excludes_argon, self.nitrogen_periods)

    def levels(self, index: str) -> dict[str, float]:
        """The limits that are set, mildest first. A value at or above one exceeds it."""
        both = zip(("warning", "alarm"), self.limits.get(index, INDICES[index].limits), strict=True)
        return {level: limit for level, limit in both if limit is not None}


class PointChange(models.Model):
    point = models.ForeignKey(SamplingPoint, models.CASCADE, related_name="changes")
    by = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True)
    fields = models.JSONField()  # in words: [before, after]

    class Meta:
        ordering = ["-id"]


class Sample(models.Model):
    """One analysis, in the units of `gases.UNITS`. It is never changed: a wrong one is withdrawn."""

    point = models.ForeignKey(SamplingPoint, models.CASCADE, related_name="samples", db_index=False)
    time = models.BigIntegerField()
    o2 = models.FloatField(null=True, blank=True)
    co2 = models.FloatField(null=True, blank=True)
    ch4 = models.FloatField(null=True, blank=True)
    co = models.FloatField(null=True, blank=True)
    h2 = models.FloatField(null=True, blank=True)
    n2 = models.FloatField(null=True, blank=True)
    airflow = models.FloatField(null=True, blank=True)
    over_range = models.CharField(max_length=40, blank=True)  # the gases given as "more than", with spaces between
    note = models.TextField(blank=True)
    file = models.TextField(blank=True)  # blank: typed in
    added_by = models.CharField(max_length=200)
    added_at = models.BigIntegerField()  # the same for all of one file
    withdrawn_at = models.BigIntegerField(null=True)
    withdrawn_by = models.CharField(max_length=200, blank=True)
    withdrawn_why = models.TextField(blank=True)

    class Meta:
        ordering = ["-time", "-id"]
        indexes = [models.Index(fields=["point", "time"])]
