"""Feeding a sensor minute by minute, and reading the register back."""

from apps.alarms.ingest import ingest
from apps.alarms.models import Alarm
from apps.sensors.readings import Quality
from tests.history import MINUTE, START, each_minute


def at(minute):
    return START + round(minute * MINUTE)


def feed(sensor, values, first=0, qualities=Quality.GOOD):
    ingest(sensor.site, {sensor.tag: each_minute(values, qualities, first)})
    sensor.refresh_from_db()


def entries(*names, **filters):
    """These fields of the register, oldest first, with times in minutes."""
    rows = Alarm.objects.current().filter(**filters).order_by("start_time", "rule", "limit", "level", "basis")
    return [
        tuple(value and (value - START) / MINUTE if name.endswith("_time") else value for name, value in row.items())
        for row in rows.values(*names)
    ]
