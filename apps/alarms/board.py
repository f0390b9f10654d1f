"""All that is open or unacknowledged at a site, worst first, in a bounded number of queries."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, Max, Q, QuerySet, Value, When

from apps.alarms.models import ADVISORY, RANKS, Alarm, Alert, Basis, Entry
from apps.sensors.readings import now_ms
from apps.sites.models import Site

OPEN = Q(cleared_time=None)
UNANSWERED = Q(acknowledged_at=None)
RANK = Case(*(When(level=level, then=rank) for level, rank in RANKS.items()), default=0)


@dataclass(frozen=True)
class Counts:
    total: int = 0  # the length of `standing`
    open: int = 0
    unacknowledged: int = 0  # calling for an answer, whether open or ended
    sounding: int = 0  # those of them above advisory level
    shelved: int = 0


def standing(site: Site, limit: int | None = None) -> list[Entry]:
    """Exceedances and alerts. Ended repeats of an alert are folded into its newest, whose `repeats` counts them."""
    entries: list[Entry] = [*_worst(_exceedances(site), limit), *_worst(_alerts(site), limit)]
    occurrences = dict(_unanswered_alerts(site).values_list("last", "count"))
    for entry in entries:
        entry.site = site
        entry.repeats = 0 if entry.is_exceedance else occurrences.get(entry.pk, 1) - 1
    return sorted(entries, key=_precedence)[:limit]


def counts(site: Site) -> Counts:
    """Two queries."""
    calling = UNANSWERED & Q(is_quiet=False)
    tests = {
        "total": Q(pk__isnull=False),
        "open": OPEN,
        "unacknowledged": calling,
        "sounding": calling & ~Q(level=ADVISORY),
        "shelved": _shelved(),
    }
    sums = {name: Count("pk", filter=test) for name, test in tests.items()}
    exceedances, alerts = (rows.aggregate(**sums) for rows in (_exceedances(site), _alerts(site)))
    return Counts(**{name: exceedances[name] + alerts[name] for name in tests})


def _exceedances(site: Site) -> QuerySet[Any]:
    # Each half has its own index, where one test with an OR would read the site's whole register.
    still_open = Alarm.objects.filter(OPEN, sensor__in=site.sensors.values("pk")).order_by().values("pk")
    unanswered = Alarm.objects.filter(UNANSWERED, site=site, is_historical=False).order_by().values("pk")
    quiet = Q(is_historical=True) | Q(basis=Basis.CALIBRATION) | (_shelved() & ~Q(sensor__kind="methane"))
    rows = Alarm.objects.current().filter(pk__in=still_open.union(unanswered, all=True))
    return rows.annotate(is_quiet=_whether(quiet))


def _alerts(site: Site) -> QuerySet[Any]:
    still_open = Alert.objects.filter(OPEN, site=site).order_by().values("pk")
    rows = Alert.objects.filter(pk__in=still_open.union(_unanswered_alerts(site).values("last"), all=True))
    return rows.annotate(is_quiet=_whether(_shelved()))


def _unanswered_alerts(site: Site) -> QuerySet[Any, Any]:
    points = Alert.objects.filter(UNANSWERED, site=site).order_by().values("key", "level")
    return points.annotate(last=Max("pk"), count=Count("pk"))


def _shelved() -> Q:
    return Q(shelved_until__gt=now_ms())


def _whether(test: Q) -> Case:
    return Case(When(test, then=Value(True)), default=Value(False))


def _worst(rows: QuerySet[Any], limit: int | None) -> QuerySet[Any]:
    advisory, ended, answered = map(_whether, (Q(level=ADVISORY), ~OPEN, ~UNANSWERED))
    order = ("is_quiet", advisory, ended, RANK.desc(), answered, "-start_time", "-pk")
    return rows.select_related("sensor", "acknowledged_by").order_by(*order)[:limit]


def _precedence(entry: Any) -> tuple[Any, ...]:
    """As `_worst` has it, and at one level gas before the rest."""
    group = entry.is_quiet, entry.level == ADVISORY, not entry.is_open
    return *group, -entry.rank, not entry.is_exceedance, entry.acknowledged_at is not None, -entry.start_time
