"""What a revision did to limits and to the register, in sentences."""

from collections import defaultdict

from apps.alarms.revisions import Draft
from apps.sensors.models import Sensor
from apps.sensors.readings import EARLIEST, from_ms

LISTED = 10


def limits_outcome(draft: Draft) -> list[str]:
    """Call within the commit that publishes the draft."""
    by_reach: dict[bool, list[Sensor]] = defaultdict(list)
    for sensor in draft.relimited:
        by_reach[sensor.timeline.starts[-1] == EARLIEST].append(sensor)
    sentences = []
    if by_reach[True]:
        sentences.append(f"The limits of {_tags(by_reach[True])} apply to all history.")
    if dated := by_reach[False]:
        starts = [sensor.timeline.starts[-1] // 1000 * 1000 for sensor in dated]
        first, last = (draft.row.site.iso(from_ms(time)) for time in (min(starts), max(starts)))
        when = first if first == last else f"times between {first} and {last}"
        sentences.append(
            f"The new limits of {_tags(dated)} hold after {when}. "
            "Readings until then, even if imported later, keep the former limits and their alarms."
        )
        if draft.dating.since is None:
            sentences.append(
                "If the former limits were a mistake, run import_sensors again with --correction (all history) "
                "or --since TIME, or mark the change as a correction when you edit the sensor."
            )
    if rejudged := [sensor for sensor in draft.relimited if sensor.history_outdated]:
        raised, superseded = (
            rows.filter(sensor__in=rejudged).count() for rows in (draft.row.raised, draft.row.superseded)
        )
        sentences.append(f"Stored readings were judged again. Alarms found: {raised:,}; superseded: {superseded:,}.")
    return sentences


def _tags(sensors: list[Sensor]) -> str:
    more = f" and {len(sensors) - LISTED:,} more" if len(sensors) > LISTED else ""
    return ", ".join(sensor.tag for sensor in sensors[:LISTED]) + more
