"""Putting readings into a site, for tests."""

import numpy as np

from apps.alarms.revisions import revise
from apps.sensors.readings import Quality, Readings
from apps.sensors.register import change_sensor, new_sensor

START = 1_773_475_200_000  # 2026-03-14 08:00 UTC
MINUTE = 60_000


def add_sensor(site, tag="T1", kind="methane", warning=0.8, alarm=1.0, **fields):
    sensor = new_sensor(site, tag)
    sensor.save()
    change_sensor(sensor, None, kind=kind, warning=warning, alarm=alarm, **fields)
    return sensor


def each_minute(values, qualities=Quality.GOOD, first=0):
    return Readings.of(START + MINUTE * (first + np.arange(len(values))), values, qualities)


def upload(sensor, readings, unit=""):
    """Returns the new source."""
    with revise(sensor.site, "Import") as draft:
        source = draft.source("readings.csv")
        draft.add(source, sensor, readings, unit)
    sensor.refresh_from_db()
    return source
