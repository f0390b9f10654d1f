"""Between two searches, only the sensors that are over their thresholds have their episodes brought up to date."""

from collections.abc import Mapping

from apps.anomalies.arrivals import Period
from apps.anomalies.models import Episodes, Origin, Scan
from apps.anomalies.searches import SEARCH_EVERY
from apps.anomalies.sets import episodes_of
from apps.anomalies.thresholds import threshold_of
from apps.anomalies.traces import in_standard_unit, read_each_with_held, shown_points
from apps.sensors.models import Sensor
from apps.sensors.readings import Readings
from apps.sites.models import Site
from worker.ml.curves import neighbours
from worker.ml.curves.episodes import HOVER_SECONDS, Span
from worker.tasks.curves_episodes import REACH, Search

TRAVEL = 1000 * neighbours.TRAVEL_SECONDS


def glance(site: Site, sensors: list[Sensor], arrivals: Mapping[int, Period]) -> None:
    if not (fed := [sensor for sensor in sensors if sensor.pk in arrivals]):
        return
    start, end = min(arrivals[one.pk][0] for one in fed), max(arrivals[one.pk][1] for one in fed)
    # Until gas has had time to reach its neighbours, a sensor cannot be blamed.
    ripe = episodes_of(site).filter(end_time__range=(start - TRAVEL - SEARCH_EVERY, end - TRAVEL))
    settling = set(ripe.filter(evidence__settled=False).values_list("sensor", flat=True))
    readings = read_each_with_held(fed, start, end)
    if stirring := [one for one in fed if one.pk in settling or _is_over(one, readings[one], arrivals[one.pk])]:
        Glance(site, sensors, start, end, stirring).run()


def _is_over(sensor: Sensor, readings: Readings, period: Period) -> bool:
    new = readings.between(period[0] - 1000 * (sensor.hold_seconds or 0), period[1])
    threshold = in_standard_unit(sensor, threshold_of(sensor))
    return bool((shown_points(sensor, new)[1] >= threshold).any())


class Glance(Search):
    """It leaves out what takes a day of every sensor: which are stuck, and which move alike."""

    reach = 1000 * HOVER_SECONDS

    def __init__(self, site: Site, sensors: list[Sensor], start: int, end: int, searched: list[Sensor]) -> None:
        super().__init__(site, sensors, start, end)
        self.searched = searched

    def _stored(self) -> Episodes:
        return super()._stored().filter(sensor__in=self.searched).exclude(origin=Origin.STUCK, label="")

    def _read_from(self) -> int:
        return self.first - REACH - TRAVEL

    def _likest(self) -> dict[int, list[int]]:
        return {int(pk): others for pk, others in Scan.objects.get(site=self.site).likest.items()}

    def _stuck(self, sensor: Sensor, near: list[Sensor]) -> list[Span]:
        return []
