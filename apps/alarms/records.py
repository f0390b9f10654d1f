"""Choosing alerts and lines of the event log, and writing them as CSV."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import F, Q, QuerySet

from apps.alarms.models import Alert, AlertKind, AlertLevel, Event
from apps.sensors.readings import EARLIEST, LATEST, from_ms
from apps.sensors.selection import period
from apps.sites.models import Site
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines

ALERT_STATES = {"open": Q(cleared_time=None), "unacknowledged": Q(acknowledged_at=None)}
ALERT_COLUMNS = "id,kind,level,title,sensor,start,end,state,acknowledged_by,cause,action"
LOG_COLUMNS = "id,time,event,user,alarm,alert,sensor,text"


def chosen_alerts(site: Site, options: Mapping[str, Any]) -> QuerySet[Alert]:
    """By `kind`, `level`, `sensor`, `state`, `from` and `to`, newest first."""
    start, end = period(site, options)
    alerts = site.alerts.filter(Q(cleared_time=None) | Q(cleared_time__gte=start), start_time__lt=end)
    alerts = alerts.filter(**_choice(options, "kind", AlertKind.values), **_choice(options, "level", AlertLevel.values))
    if state := _choice(options, "state", list(ALERT_STATES)):
        alerts = alerts.filter(ALERT_STATES[state["state"]])
    if tag := _tag(options):
        alerts = alerts.filter(sensor__tag=tag)
    return alerts.prefetch_related("sensor", "acknowledged_by")


def chosen_events(site: Site, options: Mapping[str, Any]) -> QuerySet[Event]:
    """By `kind`, `sensor`, `from` and `to`, newest first."""
    start, end = period(site, options)
    events = site.alarm_events.filter(**_choice(options, "kind", Event.Kind.values))
    if (start, end) != (EARLIEST, LATEST):  # or they could not be counted from an index alone
        events = events.filter(time__gte=start, time__lt=end)
    if tag := _tag(options):
        # Each half has its own index, where one test with an OR would read the site's whole log.
        sensor = site.sensors.filter(tag=tag).values("pk")
        ids = Event.objects.order_by().values("pk")
        halves = ids.filter(alarm__sensor__in=sensor), ids.filter(alert__sensor__in=sensor)
        events = events.filter(pk__in=halves[0].union(halves[1], all=True))
    return events.order_by("-pk").prefetch_related("user", "alarm__sensor", "alert__sensor")


def alerts_csv(site: Site, alerts: QuerySet[Alert]) -> Iterator[str]:
    """Oldest first."""
    sensors = site.sensors.in_bulk()

    def row(alert: Any) -> tuple[Any, ...]:
        alert.sensor = sensors.get(alert.sensor_id)
        return (
            *(alert.pk, alert.kind, alert.level, alert.title, alert.sensor and alert.sensor.tag),
            *(_iso(site, alert.start_time), _iso(site, alert.cleared_time), alert.state.value),
            *(alert.username, alert.cause, alert.action),
        )

    named = alerts.prefetch_related(None).annotate(username=F("acknowledged_by__username"))
    return csv_lines(ALERT_COLUMNS.split(","), map(row, named.reverse().iterator()))


def events_csv(site: Site, events: QuerySet[Event]) -> Iterator[str]:
    """Oldest first."""
    names = (
        "pk",
        "time",
        "text",
        "alarm__sensor__tag",
        "alert__sensor__tag",
        "kind",
        "user__username",
        "alarm",
        "alert",
    )
    rows = (
        (pk, _iso(site, time), *rest, tag or other_tag, text)
        for pk, time, text, tag, other_tag, *rest in events.prefetch_related(None)
        .reverse()
        .values_list(*names)
        .iterator()
    )
    return csv_lines(LOG_COLUMNS.split(","), rows)


def _choice(options: Mapping[str, Any], name: str, known: list[str]) -> dict[str, str]:
    value = (options.get(name) or "").lower()
    if value not in ("", *known):
        raise Refusal(f"“{value[:40]}” is not a {name}. Use one of: {', '.join(known)}.")
    return {name: value} if value else {}


def _tag(options: Mapping[str, Any]) -> str:
    return options.get("sensor") or ""


def _iso(site: Site, time: int | None) -> str | None:
    return None if time is None else site.iso(from_ms(time))
