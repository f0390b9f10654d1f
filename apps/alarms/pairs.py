"""Two consecutive CO sensors in warning together make an alarm, on the downwind one (30 CFR 75.351(c)(7)).

It is a function of the register and of the placements, so it too is the same in whatever order readings came.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from django.db.models import Q

from apps.alarms.evaluation import Difference, in_register_unit, registered
from apps.alarms.exceedances import Exceedance
from apps.alarms.models import Alarm, Basis, Level, Rule
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sensors.placements import Whereabouts
from apps.sensors.readings import EARLIEST, LATEST
from apps.sensors.timeline import Period, clipped

Span = tuple[int, int]


def has_pair_rule(sensor: Sensor) -> bool:
    return any(limits.consecutive for limits in sensor.timeline.limits)


def compare_pairs(site_id: int, first: int, also: Iterable[int] = ()) -> list[Difference]:
    """After a change from `first` on to the alarms, limits or places of a site's CO sensors.

    `also` are the ids of sensors that may have been taken for CO sensors until now.
    """
    sensors = {sensor.pk: sensor for sensor in Sensor.objects.filter(Q(kind="co") | Q(pk__in=also), site=site_id)}
    in_force = Alarm.objects.current().filter(sensor__in=list(sensors)).during(first - 1, LATEST)
    paired = in_force.filter(rule=Rule.CONSECUTIVE)
    holders = set(paired.values_list("sensor", flat=True))
    spans: dict[int, list[Span]] = defaultdict(list)
    if any(map(has_pair_rule, sensors.values())):
        alerts = in_force.filter(rule=Rule.HIGH, basis=Basis.MEASURED)
        for sensor_id, start, cleared in alerts.values_list("sensor", "start_time", "cleared_time"):
            spans[sensor_id].append((start, LATEST if cleared is None else cleared))
    found: dict[int, list[Exceedance]] = defaultdict(list)
    if len(spans) > 1:
        places, outermost = Whereabouts(site_id), {pk: _outermost(own) for pk, own in spans.items()}
        for pk in (pk for pk in spans if sensors[pk].kind == "co"):
            for start, end, upwind in _partners(places, sensors[pk]):
                shared = _overlaps(outermost[pk], outermost.get(upwind.pk, []), (start, end))
                entries = (_entry(sensors[pk], upwind, *span) for span in shared if span[2] >= first)
                # One whose readings have been deleted is in the register already, with its peak.
                found[pk] += (e for e in entries if e.peak is not None or not sensors[pk].is_pruned_at(e.cleared_time))
    return [
        Difference.between(sensors[pk], found[pk], registered(paired.filter(sensor=pk)) if pk in holders else {})
        for pk in holders | {pk for pk in found if found[pk]}
    ]


def _partners(places: Whereabouts, sensor: Sensor) -> list[Period[Sensor]]:
    """The next CO sensor upwind, for as long as either of the two had the rule."""
    changes: list[tuple[int, Sensor | None]] = []
    for start, end, near in places.neighbour_periods(sensor.pk, EARLIEST, LATEST):
        upwind = next((other for other in near.upwind if other.kind == "co"), None)
        timelines = [sensor.timeline, upwind.timeline] if upwind else []
        for time in sorted({start, *(time for each in timelines for time in each.starts if start < time < end)}):
            changes.append((time, upwind if any(each.at(time).consecutive for each in timelines) else None))
    return [(start, end, upwind) for start, end, upwind in clipped(changes, EARLIEST, LATEST) if upwind]


def _outermost(spans: Iterable[Span]) -> list[Span]:
    """Without the alarms that lie within warnings."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[1] > kept[-1][1]:
            kept.append(span)
    return kept


def _overlaps(own: list[Span], others: list[Span], within: Span) -> Iterator[tuple[int, int, int]]:
    """Of two sorted lists: the start of one's own span, and the start and end of what it shares with another."""
    starts, ends = np.array(others, np.int64).reshape(-1, 2).T
    for began, ended in own:
        for other in others[np.searchsorted(ends, began, side="right") : np.searchsorted(starts, ended)]:
            start, end = max(began, other[0], within[0]), min(ended, other[1], within[1])
            if start < end:
                yield began, start, end


def _entry(sensor: Sensor, upwind: Sensor, began: int, start: int, end: int) -> Exceedance:
    """The peak is the downwind sensor's, from the reading that stood when the second of them rose."""
    readings = store.read(sensor, began, end)
    readings = readings[readings.measured & ~np.isnan(readings.values)]
    standing = readings.times[: np.searchsorted(readings.times, start, side="right")].max(initial=began)
    readings = readings.between(standing, end)
    limit = min(sensor.timeline.at(began).levels.values(), default=0.0)
    top = int(readings.values.argmax()) if len(readings) else None
    peak, peak_time = (None, start) if top is None else (float(readings.values[top]), int(readings.times[top]))
    cleared, last = None if end == LATEST else end, int(readings.times.max(initial=start))
    facts = (start, last, cleared, cleared, 0, peak, max(peak_time, start), False, limit, upwind.tag)
    return in_register_unit(sensor, [Exceedance(Rule.CONSECUTIVE.value, Level.ALARM.value, "measured", *facts)])[0]
