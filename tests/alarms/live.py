"""Raising live alarms and moving the clock, for the tests of what follows an alarm."""

from datetime import timedelta

from django.utils import timezone

from apps.alarms.alerts import raise_alert
from apps.alarms.ingest import ingest
from tests.history import START, each_minute

API, PAGES = "/api/v1/sites/test-mine", "/sites/test-mine"


def feed(sensor, values, first=0, **options):
    ingest(sensor.site, {sensor.tag: each_minute(values, first=first, **options)})


def alert(site, key="fan", level="warning", title="Main fan vibrates", kind="equipment", time=START, **options):
    return raise_alert(site, key, title, kind=kind, level=level, time=time, **options)


def logged(entry):
    return list(entry.events.values_list("kind", flat=True))


def skip(monkeypatch, **span):
    now = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(**span))
