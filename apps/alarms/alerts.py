"""The one way to raise and end an alarm that is not a measured exceedance."""

from django.db import transaction

from apps.alarms import lifecycle
from apps.alarms.models import RANKS, Alert, AlertKind, AlertLevel, Event
from apps.sensors.models import Sensor
from apps.sites.models import Site


def raise_alert(
    site: Site,
    key: str,
    title: str,
    *,
    kind: str,
    level: str,
    time: int,
    sensor: Sensor | None = None,
    url: str = "",
    detail: str = "",
    notify: bool = True,
) -> Alert:
    """While `key` is open this only rewords it, unless the level is higher: that needs a new acknowledgement.

    The level never falls, and a call that changes nothing writes nothing.
    """
    words = {"title": title, "detail": detail, "url": url, "level": AlertLevel(level).value}
    opened = Alert.objects.filter(site=site, key=key, cleared_time=None)
    if (alert := opened.first()) and not _is_changed_by(alert, words):
        return alert
    fixed = {"kind": AlertKind(kind).value, "start_time": time, "sensor": sensor, "notifies": notify}
    with transaction.atomic():
        alert, is_new = opened.select_for_update().get_or_create(site=site, key=key, defaults=words | fixed)
        if is_new:
            lifecycle.announce([alert], Event.Kind.RAISED)
        elif _is_changed_by(alert, words):
            rose = RANKS[level] > alert.rank
            opened.update(**words, notifies=notify if rose else alert.notifies)
            alert.refresh_from_db()
            if rose:
                lifecycle.call_again(alert, Event.Kind.ROSE)
    return alert


def clear_alert(site: Site, key: str, time: int) -> Alert | None:
    """It stays on the board until it has been acknowledged. Nothing happens if `key` is not open."""
    opened = Alert.objects.filter(site=site, key=key, cleared_time=None)
    if not opened.exists():
        return None
    with transaction.atomic():
        if alert := opened.select_for_update().first():
            alert.site, alert.cleared_time = site, max(time, alert.start_time)
            alert.save(update_fields=["cleared_time"])
            lifecycle.ending(alert).save()
    return alert


def open_keys(site: Site, *kinds: str) -> set[str]:
    """So that a caller who watches many conditions raises and clears only those that have changed."""
    return set(Alert.objects.filter(site=site, kind__in=kinds, cleared_time=None).values_list("key", flat=True))


def _is_changed_by(alert: Alert, words: dict[str, str]) -> bool:
    return RANKS[words["level"]] >= alert.rank and any(getattr(alert, name) != words[name] for name in words)
