"""What a report rests on, as digests by topic and sensor. Comparing two sets tells what later data has changed.

Only what happened within the period counts: an alarm that ends after it, or a sensor that is added later, is no change.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import Any

from apps.reports.models import Kind
from apps.reports.report import Report, digest
from apps.reports.stints import with_figures
from apps.sensors import store

Evidence = dict[str, dict[str, str]]
MOST_NAMED = 4
RETENTION = "retention"  # by sensor: up to when its readings had been deleted
COVERAGE = "faulty readings or age limits"
FROM_READINGS = ("readings", COVERAGE, "limits or places", RETENTION)


def records(report: Report) -> Evidence:
    """All but the readings, and quick to work out."""
    if report.kind == Kind.MODEL:
        return {}

    def within(time: int | None) -> int | None:
        """An incident report tells of its event to the end."""
        return time if time is not None and (time < report.end or report.kind == Kind.INCIDENT) else None

    answer = ("acknowledged_at", "cause", "action")
    alarms = report.alarms.values_list("sensor__tag", "start_time", "level", "cleared_time", "peak", "limit", *answer)
    alerts = report.alerts.values_list("sensor__tag", "start_time", "key", "cleared_time", *answer)
    calibrations = report.calibrations.values_list(
        "sensor__tag", "start_time", "end_time", "outcome", "reading", "note"
    )
    stints = [one for one in report.stints if one.sensor.first_time is not None and one.sensor.first_time < report.end]
    topics: dict[str, Iterable[Sequence[Any]]] = {
        "exceedances": [(*row[:3], within(row[3]) and row[3:5], row[5]) for row in alarms],
        "other alarms": [(*row[:3], within(row[3])) for row in alerts],
        "acknowledgements, causes or actions": [(*row[:3], *row[-3:]) for row in (*alarms, *alerts) if any(row[-3:])],
        "limits or places": [(one.sensor.tag, one.start, one.place, one.limits.describe()) for one in stints],
        "calibrations": calibrations,
        "hand-held readings": report.hand_readings.values_list("sensor__tag", "time", "value", "struck_out"),
        "server downtime": [("", start, within(end)) for start, end in report.outages],
    }
    return {topic: _by_sensor(rows) for topic, rows in topics.items()}


def readings(report: Report) -> Evidence:
    """Durations are left out, since the first reading after the period may move them by a step."""
    found = [stint.figures for stint in with_figures(report.stints)]
    rows = [
        (one.sensor.tag, one.count, one.peak and astuple(one.peak), one.mean and f"{one.mean:.3g}")
        for one in found
        if one.count
    ]
    coverage = [
        (one.sensor.tag, one.unmeasured, one.sensor.hold_seconds)
        for one in found
        if one.unmeasured or (one.sensor.hold_seconds and one.covered)
    ]
    # The reading that stood at the start counts too.
    pruned = [one for one in report.sensors if one.is_pruned_at(report.start - store.holds_for(one, one.last_step))]
    return {
        "readings": _by_sensor(rows),
        COVERAGE: _by_sensor(coverage),
        RETENTION: {one.tag: str(one.pruned_until) for one in pruned},
    }


def stamp(report: Report, its_records: Evidence) -> str:
    """It changes whenever the evidence may have, and takes no reading to work out."""
    versions = [(sensor.pk, sensor.version) for sensor in report.sensors]
    return digest([its_records, versions, store.extent(report.sensors, report.start, report.end)])


def differences(then: Evidence, now: Evidence) -> list[str]:
    """In words. A topic that a later release adds says nothing of an older report."""
    found = []
    # Deleting old readings makes no report wrong, and a revision could only say less.
    pruned = {tag for tag, _ in now.get(RETENTION, {}).items() - then.get(RETENTION, {}).items()}
    for topic, old in sorted(then.items()):
        new = now.get(topic, old)
        if topic in FROM_READINGS:
            old, new = ({tag: each[tag] for tag in each.keys() - pruned} for each in (old, new))
        if tags := sorted(tag for tag in old.keys() | new.keys() if old.get(tag) != new.get(tag)):
            named = ", ".join(filter(None, tags[:MOST_NAMED]))
            more = f" and {len(tags) - MOST_NAMED:,} more" * (len(tags) > MOST_NAMED)
            found.append(f"{topic} of {named}{more}" if named else topic)
    return found


def _by_sensor(rows: Iterable[Sequence[Any]]) -> dict[str, str]:
    grouped = defaultdict(list)
    for tag, *facts in rows:
        grouped[tag or ""].append(facts)
    return {tag: digest(facts)[:12] for tag, facts in grouped.items()}
