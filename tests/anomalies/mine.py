"""Readings with known causes, a minute apart."""

import csv
import io

import numpy as np
from django.core.management import call_command

from tests.history import add_sensor, each_minute, upload

BLOCK = np.array([1.9, 2.0, 2.0, 2.0])
ROOF_FALL = 2 * np.exp(-np.arange(80) / 10)


def background(minutes=1000, seed=0):
    return np.round(np.random.default_rng(seed).normal(0.15, 0.005, minutes), 2)


def load(site, **values_by_tag):
    """Returns the sources."""
    sensors = {tag: site.sensors.filter(tag=tag).first() or add_sensor(site, tag) for tag in values_by_tag}
    return [upload(sensors[tag], each_minute(values)) for tag, values in values_by_tag.items()]


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def seen(*episodes):
    return [{"id": episode.pk, "stamp": episode.stamp} for episode in episodes]
