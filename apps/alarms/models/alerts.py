from typing import Any

from django.db import models
from django.urls import reverse

from apps.alarms.models.entries import Entry, lifecycle_indexes
from apps.sensors.models import Sensor
from apps.sites.models import Site


class AlertKind(models.TextChoices):
    SILENT = "silent", "Silent sensor"
    FAULTY = "faulty", "Faulty sensor"
    OVER_RANGE = "over_range", "Sensor over range"
    FEED = "feed", "Lost feed"
    SYSTEM = "system", "Server fault"
    FIRE = "fire"
    EQUIPMENT = "equipment"
    HEATING = "heating"
    RULE = "rule", "Combined rule"


class AlertLevel(models.TextChoices):
    ADVISORY = "advisory"
    WARNING = "warning"
    ALARM = "alarm"


class Alert(Entry):
    """An alarm that is not a measured exceedance. Times are milliseconds since 1970."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="alerts", db_index=False)
    key = models.TextField()  # names the condition, for whoever raises and clears it
    kind = models.CharField(max_length=12, choices=AlertKind)
    level = models.CharField(max_length=12, choices=AlertLevel)  # the highest so far
    title = models.TextField()
    detail = models.TextField(blank=True)
    url = models.TextField(blank=True)  # the page that shows the evidence
    sensor = models.ForeignKey(Sensor, models.CASCADE, null=True, related_name="alerts")
    start_time = models.BigIntegerField()
    cleared_time = models.BigIntegerField(null=True)
    notifies = models.BooleanField(default=True)

    noun = "alert"
    is_historical = False

    class Meta:
        ordering = ["-start_time", "-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "key"], condition=models.Q(cleared_time=None), name="one_open_alert"
            )
        ]
        indexes = [
            models.Index(fields=["site", "start_time", "cleared_time"]),
            models.Index(fields=["site"], condition=models.Q(acknowledged_at=None), name="unanswered_alerts"),
            *lifecycle_indexes("alert"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("alert", args=[self.site.slug, self.pk])

    @property
    def point(self) -> dict[str, Any]:
        return {"site_id": self.site_id, "key": self.key, "level": self.level}

    @property
    def subject(self) -> str:
        return self.kind

    @property
    def may_leave_service(self) -> bool:
        """Only what tells of one instrument or machine that awaits repair. Never gas, fire or a whole feed."""
        is_of_an_instrument = self.kind in (AlertKind.SILENT, AlertKind.FAULTY) and self.sensor_id is not None
        return is_of_an_instrument or self.kind == AlertKind.EQUIPMENT

    @property
    def is_statutory_methane(self) -> bool:
        """Over range is a reading of gas. Silence and faults are not."""
        return self.kind in (AlertKind.OVER_RANGE, AlertKind.RULE) and super().is_statutory_methane
