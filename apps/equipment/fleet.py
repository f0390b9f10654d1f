"""Which machine needs attention first, and why. Four queries, whatever the size of the fleet."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from apps.alarms.alerts import open_keys
from apps.alarms.models import Alarm
from apps.equipment import alerts
from apps.equipment.findings import EDGE_OF_NORMAL, HIGH_RISK, Findings
from apps.equipment.models import Machine, Score
from apps.equipment.reviews import changes_since_normals
from apps.equipment.wording import reasons
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from apps.training.reviews import in_words
from minesafety.refusal import Refusal

ADVISORY, ATTENTION = "advisory", "attention"
NOTABLE_RISK, NOTABLE_HEALTH = 0.1, 75
LONGEST_HORIZON = 100_000  # hours
# Each state's words and level, in the order in which they are tested. Only the last is ever called healthy.
STATES = {
    "retired": ("Retired", ""),
    "failed": ("Failed, not yet repaired", ADVISORY),
    "stopped_unexpectedly": ("Stopped", ADVISORY),
    "at_limit": ("A sensor is at its limit", ADVISORY),
    "high_risk": ("High risk", ADVISORY),
    "abnormal": ("Unlike its normal", ADVISORY),
    "waiting": ("Waiting to be scored", ATTENTION),
    "error": ("Could not be scored", ATTENTION),
    "no_data": ("No data", ATTENTION),
    "stale": ("No recent data", ATTENTION),
    "incomplete": ("A sensor is not reporting", ATTENTION),
    "unwatched": ("A sensor has no normal", ATTENTION),
    "review": ("Its normal is up for review", ATTENTION),
    "stopped": ("Stopped", ""),
    "learning": ("Learning its normal", ATTENTION),
    "normal": ("Normal", ""),
}
RANKS = {ADVISORY: 0, ATTENTION: 1, "": 2}


@dataclass
class Standing:
    """A machine as it is now."""

    machine: Machine
    score: Score | None
    now: int
    within: float | None  # the horizon that was asked for, in running hours
    opened: set[str]  # the keys of open alerts
    is_at_limit: bool
    review: str  # what has happened to its sensors since its normal began

    @cached_property
    def found(self) -> Findings:
        return Findings.from_json(self.score.findings) if self.score else Findings()

    @property
    def time(self) -> int | None:
        return self.score.seen_time if self.score else None

    @property
    def is_current(self) -> bool:
        return self.score is not None and self.score.stale_time is not None and self.now < self.score.stale_time

    @cached_property
    def state(self) -> str:
        machine, found = self.machine, self.found
        holds = {
            "retired": machine.is_retired,
            "failed": machine.failed_time is not None,
            "stopped_unexpectedly": machine.stop_matters and (found.is_stopped or self._alerts(alerts.STOPPED)),
            "at_limit": self.is_at_limit,
            "high_risk": (found.risk or 0) >= HIGH_RISK or self._alerts(alerts.RISK),
            "abnormal": (found.health is not None and found.health < EDGE_OF_NORMAL) or self._alerts(alerts.HEALTH),
            "waiting": self.score is None,
            "error": bool(found.error),
            "no_data": self.time is None,
            "stale": not self.is_current,
            "incomplete": bool(found.missing),
            "unwatched": bool(found.unlearnt),
            "review": bool(self.review),
            "stopped": found.is_stopped,
            "learning": found.health is None and found.risk is None,
        }
        return next((state for state, is_so in holds.items() if is_so), "normal")

    @property
    def words(self) -> str:
        is_past = self.state in ("stopped_unexpectedly", "high_risk", "abnormal") and not self.is_current
        return STATES[self.state][0] + " when last seen" * is_past

    @property
    def level(self) -> str:
        return STATES[self.state][1]

    @property
    def is_doubtful(self) -> bool:
        """Whether its figures rest on old or incomplete data."""
        return not self.is_current or bool(self.found.missing)

    @property
    def is_past(self) -> bool:
        """Whether its health is that of an earlier time."""
        return not self.is_current or self.found.health_time != self.time

    @property
    def shows_figures(self) -> bool:
        """At a glance, an old good score would pass for a present one. An old bad one is still worth seeing."""
        return self.is_current or self.level == ADVISORY

    @cached_property
    def risk(self) -> float | None:
        return self.found.risk_within(self.within)

    @property
    def horizon(self) -> float | None:
        return self.found.horizon and (self.within or self.found.horizon)

    @property
    def likely_fault(self) -> str:
        """Something is always likeliest, so it is named only once there is a risk to speak of."""
        named = [fault for fault in self.found.faults if fault != "normal"]
        return named[0] if named and self._is_at_risk else ""

    @property
    def drivers(self) -> list[dict[str, Any]]:
        """Named before there is an alert, as soon as either score has moved."""
        found, health = self.found, 100 if self.found.health is None else self.found.health
        if self._is_at_risk and self.state != "abnormal" and found.model_drivers:
            return found.model_drivers
        return found.health_drivers if health < NOTABLE_HEALTH or self.level == ADVISORY else []

    @property
    def _is_at_risk(self) -> bool:
        return self.state == "high_risk" or max(self.risk or 0, self.found.risk or 0) >= NOTABLE_RISK

    @property
    def why(self) -> str:
        return f"{self._cause} {self.review}.".strip() if self.review else self._cause

    @property
    def _cause(self) -> str:
        found = self.found
        if self.state in ("high_risk", "abnormal", "at_limit", "normal"):
            return reasons(self.drivers)
        if self.state == "learning" and found.hours_to_learn:
            return f"It needs {max(found.hours_to_learn, 0.1):.1f} more running hours."
        if self.state == "unwatched":
            return f"Too little came from {', '.join(found.unlearnt)} while it was learning. Log a new normal."
        return f"Nothing from: {', '.join(found.missing)}." if self.state == "incomplete" else found.error

    @property
    def rank(self) -> tuple[Any, ...]:
        health = 100 if self.found.health is None else self.found.health
        place = list(STATES).index(self.state) if self.level == ADVISORY else 0
        # A machine with no model has no risk to go by, so it is placed by its health, on the same scale.
        concern = max(self.risk or 0, self.found.risk or 0 if self.risk is None else 0, 1 - health / EDGE_OF_NORMAL)
        return self.machine.is_retired, RANKS[self.level], place, -round(concern, 2), health, self.machine.name

    def _alerts(self, topic: str) -> bool:
        return alerts.key_of(self.machine, topic) in self.opened


def standings(site: Site, within: float | None = None, only: int | None = None) -> list[Standing]:
    """The most pressing first."""
    machines = site.machines.select_related("score").defer("score__recent", "score__basis")
    if not (listed := list(machines if only is None else machines.filter(pk=only))):
        return []
    now, opened = now_ms(), open_keys(site, alerts.KIND)
    exceedances = Alarm.objects.current().open().filter(sensor__machine_channels__machine__site=site)
    at_limit = set(exceedances.order_by().values_list("sensor__machine_channels__machine", flat=True))
    changes = changes_since_normals(site)
    reviews = {one.pk: "" if one.is_retired else in_words(changes[one.pk]) for one in listed}
    found = [
        Standing(one, getattr(one, "score", None), now, within, opened, one.pk in at_limit, reviews[one.pk])
        for one in listed
    ]
    return sorted(found, key=lambda standing: standing.rank)


def horizon_from(text: str | None) -> float | None:
    if not text:
        return None
    try:
        if 0 < (value := float(text)) <= LONGEST_HORIZON:
            return value
    except ValueError:
        pass
    raise Refusal(f"The time within which to fail is a number above 0 and at most {LONGEST_HORIZON:,}.")
