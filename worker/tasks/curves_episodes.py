"""Level one over one period of a site's readings: find its episodes, and bring the stored ones into line."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Q

from apps.anomalies.annotations import annotate_alarms
from apps.anomalies.models import Episode, Episodes, Origin
from apps.anomalies.points import METHANE_HEIGHT, packed
from apps.anomalies.sets import mark_changed, own_set
from apps.anomalies.thresholds import threshold_of
from apps.anomalies.traces import in_standard_unit, measured_points, peak_of, read_each_with_held, shown_points
from apps.datasets.models import Dataset
from apps.sensors.models import Sensor
from apps.sensors.placements import Whereabouts
from apps.sites.models import Site
from minesafety.epoch import DAY
from worker.ml.curves import neighbours
from worker.ml.curves.curve import Curve
from worker.ml.curves.episodes import MOST_MARGIN, Span, cut, exceedances
from worker.ml.curves.stuck import cell_means, stuck_spans

REACH = 1000 * max(MOST_MARGIN, neighbours.ROUND_SECONDS)  # a reading can change an episode this far away
WITHDRAWN = {"is_withdrawn": True}
SAME_PEAK = {"rel_tol": 0.1, "abs_tol": 0.05}  # % CH4: another export of the same readings may round them


class Search:
    reach = REACH

    def __init__(self, site: Site, sensors: list[Sensor], start: int, end: int) -> None:
        self.site, self.sensors, self.searched = site, sensors, sensors
        self.start, self.end = start - self.reach, end + self.reach
        self.changed = False

    def run(self) -> None:
        stored = list(self._stored())
        # Whole episodes are read, but one that has run for days is closed and another takes over from it.
        self.first = max(min([self.start, *(each.start_time for each in stored)]), self.start - DAY)
        self.last = min(max([self.end, *(each.end_time for each in stored)]), self.end + DAY)
        stored += self._earlier()
        self.readings = read_each_with_held(self.sensors, self._read_from(), self.last + REACH)
        self.measured = {each: Curve(*measured_points(each, self.readings[each])) for each in self.sensors}
        self.likest = self._likest()
        places, by_id = Whereabouts(self.site), {sensor.pk: sensor for sensor in self.sensors}
        for sensor in self.searched:
            recorded = places.neighbours(sensor.pk, (self.start + self.end) // 2).nearest_first
            ids = dict.fromkeys([*(other.pk for other in recorded), *self.likest.get(sensor.pk, ())])
            near = [by_id[pk] for pk in ids if pk in by_id][: neighbours.NEIGHBOURS]
            self._search(sensor, near, [episode for episode in stored if episode.sensor_id == sensor.pk])
        alarms = self.site.alarms.filter(sensor__in=self.searched, end_time__gte=self.start, start_time__lte=self.end)
        for sensor_id in set(alarms.order_by().values_list("sensor", flat=True)):
            annotate_alarms(sensor_id, self.start, self.end)
        if self.changed:
            mark_changed(self.dataset)

    @cached_property
    def dataset(self) -> Dataset:
        return own_set(self.site)

    @cached_property
    def airs(self) -> dict[Sensor, Curve]:
        sensors = list(self.site.sensors.filter(kind="air_speed"))
        start = min(self._read_from(), self.first - 1000 * neighbours.AIR_HISTORY_SECONDS)
        found = read_each_with_held(sensors, start, self.last + REACH)
        return {each: Curve(*measured_points(each, found[each])) for each in sensors}

    @cached_property
    def means(self) -> dict[Sensor, Curve]:
        return {sensor: cell_means(curve) for sensor, curve in self.measured.items()}

    def _stored(self) -> Episodes:
        return Episode.objects.filter(sensor__site=self.site).during(self.start, self.end).defer("blob")

    def _earlier(self) -> Episodes:
        """People's episodes among the readings before the search. No later one may grow back over them."""
        settled = Episode.objects.filter(~Q(label="") | Q(origin=Origin.DRAWN), sensor__in=self.searched)
        return settled.filter(end_time__gte=self._read_from(), end_time__lt=self.start).defer("blob")

    def _read_from(self) -> int:
        """With the day before, which shows how the sensors usually move together."""
        return self.first - DAY

    def _likest(self) -> dict[int, list[int]]:
        ids, rows = [sensor.pk for sensor in self.sensors], neighbours.closest(list(self.means.values()))
        return {pk: [ids[row] for row in others] for pk, others in zip(ids, rows, strict=True)}

    def _stuck(self, sensor: Sensor, near: list[Sensor]) -> list[Span]:
        return stuck_spans(self.means[sensor], [self.means[other] for other in near])

    def _search(self, sensor: Sensor, near: list[Sensor], stored: list[Episode]) -> None:
        curve = Curve(*shown_points(sensor, self.readings[sensor]))
        threshold = in_standard_unit(sensor, threshold_of(sensor))
        within = [each for each in stored if self.first <= each.start_time and each.end_time <= self.last]
        within = [each for each in within if not sensor.is_pruned_at(each.start_time)]
        loose = [each for each in within if not each.label and each.origin != Origin.DRAWN]
        gone = [each for each in within if each not in loose and not _still_there(each, curve)]
        fixed = [
            _span(each) for each in stored if each not in loose + gone and (each in within or not each.is_withdrawn)
        ]
        found = [(span, Origin.THRESHOLD) for span in exceedances(curve, threshold, fixed)]
        calm = self._stuck(sensor, near)
        taken = fixed + [span for span, _ in found]
        found += [(span, Origin.STUCK) for span in calm if not any(map(span.overlaps, taken))]
        for episode in (each for each in within if each not in loose):
            fields = WITHDRAWN if episode in gone else self._fields(sensor, curve, _span(episode), near, snap=False)
            self._update(episode, fields)
        for span, origin in found:
            earlier = next((each for each in loose if each.origin == origin and span.overlaps(_span(each))), None)
            if earlier:
                loose.remove(earlier)
                self._update(earlier, self._fields(sensor, curve, span, near), label="")
            elif span.overlaps(Span(self.start / 1000, self.end / 1000)):
                fields = self._fields(sensor, curve, span, near)
                Episode.objects.create(dataset=self.dataset, sensor=sensor, origin=origin, **fields)
                self.changed = True
        for episode in loose:
            Episode.objects.filter(pk=episode.pk, stamp=episode.stamp).delete()  # unless labelled this very moment
            self.changed = True

    def _update(self, episode: Episode, fields: dict[str, Any], **unless_changed: Any) -> None:
        if any(getattr(episode, name) != value for name, value in fields.items() if name != "blob"):
            Episode.objects.filter(pk=episode.pk, origin=episode.origin, **unless_changed).filter(
                start_time=episode.start_time, end_time=episode.end_time
            ).update(**fields)
            self.changed = True

    def _fields(
        self, sensor: Sensor, curve: Curve, span: Span, near: list[Sensor], snap: bool = True
    ) -> dict[str, Any]:
        inside = curve.between(span.start, span.end)
        if not len(inside):
            return WITHDRAWN
        span = Span(inside.times[0], inside.times[-1]) if snap else span
        start, end, shape = round(1000 * span.start), round(1000 * span.end), cut(curve, span)
        return {
            "start_time": start,
            "end_time": end,
            "is_withdrawn": False,
            "peak": peak_of(self.readings[sensor], start, end),
            "evidence": self._evidence(sensor, curve, span, near),
            **packed(shape.times, shape.values, METHANE_HEIGHT),
        }

    def _evidence(self, sensor: Sensor, curve: Curve, span: Span, near: list[Sensor]) -> dict[str, Any]:
        heard, is_round = {}, neighbours.on_a_round(curve, span, [self.measured[other] for other in near])
        for other in self.sensors:
            if other == sensor or not (other in near or neighbours.may_have_risen(self.measured[other], span)):
                continue
            said = neighbours.witness(curve, span, self.measured[other], is_round)
            if said and (other in near or said.rise >= neighbours.UNMISTAKABLE_RISE):
                heard[other] = said
        heard = dict(sorted(heard.items(), key=lambda pair: (not pair[1].confirms, -pair[1].rise)))
        changes = {air.tag: neighbours.airflow_change(speeds, span) for air, speeds in self.airs.items()}
        after = curve.between(np.nextafter(span.end, np.inf), span.end + neighbours.TRAVEL_SECONDS)
        return {
            "neighbours": [other.pk for other in dict.fromkeys([*heard, *near])],
            "confirmed_by": [other.tag for other, said in heard.items() if said.confirms],
            "tested_too": [other.tag for other, said in heard.items() if said.tested_too],
            "quiet": [other.tag for other, said in heard.items() if not said.confirms and not said.tested_too],
            "airflow": {tag: change for tag, change in changes.items() if change},
            "may_hide_a_tail": neighbours.may_hide_a_tail(curve, span),
            "settled": bool(len(after) and curve.times[-1] >= span.end + neighbours.TRAVEL_SECONDS),
        }


def _still_there(episode: Episode, curve: Curve) -> bool:
    """Whether these are the readings that a person judged. A label must not pass to others that took their place."""
    span = _span(episode)
    then, now = (each.between(span.start, span.end).values for each in (Curve(*episode.points), curve))
    if not len(now) or not episode.label:
        return bool(len(now))
    return math.isclose(then.max(initial=0), now.max(), **SAME_PEAK)


def _span(episode: Episode) -> Span:
    return Span(episode.start_time / 1000, episode.end_time / 1000)
