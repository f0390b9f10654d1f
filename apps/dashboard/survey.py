"""How each of a site's sensors stands.

Each query comes back as one row. SQLite gives up the interpreter lock at every row, and while readings pour in
it would take milliseconds to get it back.
"""

import json
from collections import defaultdict
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import F, JSONField, TextField
from django.db.models.base import ModelState
from django.db.models.functions import Cast

from apps.alarms.models import Alarm
from apps.anomalies.models import Origin
from apps.anomalies.searches import SEARCH_EVERY
from apps.anomalies.sets import episodes_of
from apps.dashboard.conditions import ALERT_DOUBTS, Condition, condition
from apps.feeds.delays import feed_delays
from apps.sensors.models import Sensor
from apps.sites.models import Site
from minesafety.bulk import as_json

SEARCH_DELAY = 3 * SEARCH_EVERY  # by which the search for episodes may trail the readings
FIELDS = [field.attname for field in Sensor._meta.concrete_fields if not isinstance(field, JSONField)]


class OpenAlert(NamedTuple):
    sensor_id: int | None
    kind: str
    level: str
    title: str


def open_alerts(site: Site) -> list[OpenAlert]:
    rows = as_json(site.alerts.filter(cleared_time=None).order_by(), list(OpenAlert._fields))
    return [OpenAlert(*row) for row in json.loads(rows)]


def conditions(site: Site, alerts: list[OpenAlert], now: int, is_live: bool) -> dict[int, Condition]:
    """By id, in the order of the tags. A retired sensor is left out, unless it is in alarm."""
    sensors = site.sensors.order_by().annotate(unwatched=Cast("unwatched_times", TextField()))
    rows = sorted(json.loads(as_json(sensors, [*FIELDS, "unwatched"])), key=itemgetter(FIELDS.index("tag")))
    standing = defaultdict(set)
    alarms = Alarm.objects.current().open().filter(sensor__site=site).order_by()
    for sensor_id, level, basis in json.loads(as_json(alarms, ["sensor_id", "level", "basis"])):
        standing[sensor_id].add((level, basis))
    delays = feed_delays(site)
    found = {
        sensor.pk: condition(sensor, standing.get(sensor.pk, ()), now, is_live, delays[sensor.fed_by])
        for sensor in map(_sensor, rows)
        if not sensor.is_retired or sensor.pk in standing
    }
    for alert in alerts:
        if alert.sensor_id in found and (doubt := ALERT_DOUBTS.get(alert.kind) or _other_doubt(alert)):
            found[alert.sensor_id].add_doubt(doubt)
    for sensor_id in _stuck(site) & found.keys() if is_live else ():
        found[sensor_id].add_doubt("May be stuck")
    return found


def _sensor(row: list[Any]) -> Sensor:
    """Filled in as unpickling would, since a model's constructor would take half of the wall display's time."""
    sensor = Sensor.__new__(Sensor)
    # Any other JSON field would be fetched when it was asked for, by a query for each sensor.
    unwatched = row[-1] and json.loads(row[-1])
    sensor.__dict__.update(zip(FIELDS, row[:-1], strict=True), unwatched_times=unwatched, _state=ModelState())
    return sensor


def _other_doubt(alert: OpenAlert) -> str:
    """Such as a hand-held reading that found gas where the sensor finds none."""
    return "See its alarm" if alert.kind == "rule" else ""


def _stuck(site: Site) -> set[int]:
    """The sensors that are flat while their neighbours move, unless an engineer has found another cause."""
    episodes = episodes_of(site).filter(origin=Origin.STUCK, label__in=["", "stuck_sensor"])
    return set(episodes.filter(end_time__gte=F("sensor__last_time") - SEARCH_DELAY).values_list("sensor", flat=True))
