"""What exceedances and alerts share: one lifecycle, after ISA-18.2. Times are milliseconds since 1970."""

from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models

from apps.sensors.readings import LATEST, now_ms

ADVISORY = "advisory"
RANKS = {ADVISORY: 0, "warning": 1, "alarm": 2, "cutoff": 3}


class State(models.TextChoices):
    UNACKNOWLEDGED = "unacknowledged"
    ACKNOWLEDGED = "acknowledged"
    RETURNED = "returned", "Ended, unacknowledged"
    SHELVED = "shelved"
    SUPPRESSED = "suppressed", "Quiet: calibration"
    OUT_OF_SERVICE = "out_of_service", "Out of service"
    HISTORICAL = "historical"
    NORMAL = "normal", "Ended"


class Entry(models.Model):
    """An exceedance or an alert, and what people have done about it."""

    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    cause = models.TextField(blank=True, db_default="")
    action = models.TextField(blank=True, db_default="")
    shelved_until = models.BigIntegerField(null=True)  # LATEST while it is out of service
    waiting_since = models.BigIntegerField(null=True)  # for an answer; none when nobody is left to call
    escalations = models.PositiveSmallIntegerField(db_default=0)

    noun: str  # "alarm" or "alert", as in URLs and in the log's columns
    plan = ""  # set by `plans.attach_plans`
    repeats = 0  # set by the board: earlier occurrences that this one stands for

    if TYPE_CHECKING:  # each kind of entry has these, as fields or as properties
        site: Any
        site_id: Any
        sensor: Any
        sensor_id: Any
        level: Any
        title: Any
        start_time: Any
        cleared_time: Any
        is_historical: Any
        events: Any
        get_level_display: Any
        get_absolute_url: Any

    class Meta:
        abstract = True

    @property
    def point(self) -> dict[str, Any]:
        """The fields that its repeats share. ISA-18.2 calls this the alarm, and each row an occurrence."""
        raise NotImplementedError

    @property
    def subject(self) -> str:
        """What an action plan is written for: a kind of sensor, or a kind of alert."""
        raise NotImplementedError

    @property
    def is_statutory_methane(self) -> bool:
        return self.sensor_id is not None and self.sensor.is_statutory

    @property
    def may_leave_service(self) -> bool:
        return False

    @property
    def is_suppressed(self) -> bool:
        return False

    @property
    def is_exceedance(self) -> bool:
        return self.noun == "alarm"

    @property
    def ref(self) -> str:
        """Names it in a form, with the level that the person saw."""
        return f"{self.noun}-{self.pk}-{self.level}"

    @property
    def rank(self) -> int:
        return RANKS[self.level]

    @property
    def is_open(self) -> bool:
        return self.cleared_time is None

    @property
    def seconds(self) -> float | None:
        """Until it was seen to end."""
        return None if self.cleared_time is None else (self.cleared_time - self.start_time) / 1000

    @property
    def is_shelved(self) -> bool:
        # The clock is read here, so that a shelf ends on time even if the watchdog has died.
        return self.shelved_until is not None and self.shelved_until > now_ms() and not self.is_statutory_methane

    @property
    def is_out_of_service(self) -> bool:
        return self.shelved_until == LATEST

    @property
    def shelf_end(self) -> int | None:
        return None if self.is_out_of_service else self.shelved_until

    @property
    def state(self) -> State:
        if not self.is_open and self.acknowledged_at:
            return State.NORMAL
        if self.is_historical:
            return State.HISTORICAL
        if self.is_shelved:
            return State.OUT_OF_SERVICE if self.is_out_of_service else State.SHELVED
        if self.acknowledged_at:
            is_retired = self.sensor_id is not None and self.sensor.is_retired
            return State.OUT_OF_SERVICE if is_retired else State.ACKNOWLEDGED
        if self.is_suppressed:
            return State.SUPPRESSED
        return State.UNACKNOWLEDGED if self.is_open else State.RETURNED

    @property
    def needs_answer(self) -> bool:
        return self.state in (State.UNACKNOWLEDGED, State.RETURNED)

    @property
    def sounds(self) -> bool:
        return self.needs_answer and self.level != ADVISORY


def lifecycle_indexes(noun: str) -> list[models.Index]:
    """The watchdog asks these two questions every few seconds."""
    return [
        models.Index(
            fields=["waiting_since"], condition=models.Q(waiting_since__isnull=False), name=f"waiting_{noun}s"
        ),
        models.Index(
            fields=["shelved_until"], condition=models.Q(shelved_until__isnull=False), name=f"shelved_{noun}s"
        ),
    ]
