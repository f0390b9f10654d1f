"""The vectorised rules against the same rules written one reading at a time."""

import math
from itertools import groupby, pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.alarms.exceedances import SETTLE, find, stretches
from apps.sensors.limits import Limits, hazard, sign_of
from apps.sensors.readings import EARLIEST, LATEST, Quality, Readings
from apps.sensors.timeline import Timeline

STEP = SETTLE // 3
some_limits = st.sampled_from(
    [
        Limits(0.8, 1.0, cutoff=1.5, restore=0.8),
        Limits(alarm=1.0, cutoff=1.0, restore=1.0, exclusive=True),
        Limits(alarm=0.75, falling=True, opposite=1.5, reversal=True),
        Limits(),
    ]
)
reading = st.tuples(
    st.integers(0, 24).map(lambda step: step * STEP),
    st.sampled_from([-0.3, 0.1, 0.75, 0.78, 0.8, 0.85, 0.95, 0.95, 1.0, 1.4, 1.7, math.nan]),
    st.sampled_from([Quality.GOOD] * 10 + list(Quality)),
)


def one_at_a_time(readings, timeline, rule, level):
    """Start, end, cleared and the time beyond the limit, of each measured exceedance."""
    found, run, within_since, beyond_since = [], None, None, None
    rows = zip(readings.times.tolist(), hazard(readings, sign_of(rule)), readings.measured, strict=True)
    for time, moment in groupby((row for row in rows if row[2] and not math.isnan(row[1])), key=lambda row: row[0]):
        danger, trigger = max(row[1] for row in moment), timeline.at(time).triggers.get((rule, level))
        if trigger and danger >= trigger.trip:
            found += [run := [time, time, None, 0]] if run is None else []
            run[3] += 0 if beyond_since is None else time - beyond_since
            run[1], beyond_since, within_since = time, time, None
        elif run:
            run[3] += 0 if beyond_since is None else time - beyond_since
            beyond_since = None
            is_within = not trigger or danger < trigger.within
            within_since = (time if within_since is None else within_since) if is_within else None
            if is_within and (not trigger or danger < trigger.release or time - within_since >= SETTLE):
                run[2], run = time, None
    return [tuple(run) for run in found]


@settings(max_examples=150)
@given(st.lists(reading, min_size=1, max_size=30), some_limits, some_limits, st.lists(st.integers(0, 24), max_size=4))
def test_any_division_into_pieces_gives_what_the_plain_rules_give(rows, before, after, cuts):
    readings = Readings.of(*zip(*rows, strict=True)).in_order()
    timeline = Timeline((EARLIEST, 12 * STEP), (before, after))
    edges = [EARLIEST, *sorted(np.multiply(cuts, STEP)), LATEST]
    pieces = [piece for edge in pairwise(edges) if len(piece := readings.between(*edge))]
    found = [run for part in stretches(pieces, timeline.triggers, LATEST) for run in find(part, timeline.triggers)]
    assert sorted(found, key=str) == sorted(find(readings, timeline.triggers), key=str)
    for rule, level in before.triggers | after.triggers:
        assert [
            (r.start_time, r.end_time, r.cleared_time, (r.returned_time or r.end_time) - r.start_time - r.dips_ms)
            for r in found
            if r.point == (rule, level, "measured")
        ] == one_at_a_time(readings, timeline, rule, level)
