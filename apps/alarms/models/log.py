from typing import Any, NoReturn

from django.conf import settings
from django.db import models

from apps.alarms.models.alerts import Alert
from apps.alarms.models.entries import Entry
from apps.alarms.models.exceedances import Alarm
from apps.sensors.readings import now_ms
from apps.sites.models import Site


def _refuse(*arguments: Any, **options: Any) -> NoReturn:
    raise TypeError("The event log is append-only.")


class Events(models.QuerySet["Event"]):
    def update(self, **changes: Any) -> NoReturn:
        _refuse()

    def delete(self) -> NoReturn:
        _refuse()


class Event(models.Model):
    """A line of the log. It is never changed, and goes only when its whole site does."""

    class Kind(models.TextChoices):
        RAISED = "raised"
        ROSE = "rose", "Level rose"
        CLEARED = "cleared", "Ended"
        ACKNOWLEDGED = "acknowledged"
        CAUSE = "cause"
        ACTION = "action", "Action taken"
        SHELVED = "shelved"
        UNSHELVED = "unshelved", "Back from the shelf"
        DISABLED = "disabled", "Taken out of service"
        RECALLED = "recalled", "Still beyond after calibration"
        ESCALATED = "escalated"
        SUPERSEDED = "superseded"
        CONTINUED = "continued"
        NOTIFIED = "notified"
        HANDOVER = "handover", "Shift handed over"
        SETTINGS = "settings", "Settings changed"
        TEST = "test", "Test message"
        PRUNED = "pruned", "Old data deleted"

    site = models.ForeignKey(Site, models.CASCADE, related_name="alarm_events", db_index=False)
    alarm = models.ForeignKey(Alarm, models.CASCADE, null=True, related_name="events")
    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="events")
    kind = models.CharField(max_length=12, choices=Kind)
    time = models.BigIntegerField(default=now_ms)  # when it was logged, in milliseconds since 1970
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    text = models.TextField(blank=True)

    objects = Events.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["site", "id"]), models.Index(fields=["site", "kind"])]

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            _refuse()
        super().save(**options)

    def delete(self, *arguments: Any, **options: Any) -> NoReturn:
        _refuse()

    @classmethod
    def about(cls, entry: Entry, kind: str, text: str = "", user: Any = None) -> "Event":
        """Not yet saved."""
        return cls(site_id=entry.site_id, kind=kind, text=text, user=user, **{entry.noun: entry})

    @property
    def entry(self) -> Entry | None:
        return self.alarm or self.alert
