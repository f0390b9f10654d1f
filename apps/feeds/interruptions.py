"""Noticing that the server was down, or that its clock was changed, from the time of the watchdog's last look."""

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.urls import reverse

from apps.alarms.alerts import clear_alert, raise_alert
from apps.alarms.upkeep import follow_clock_back
from apps.feeds.heartbeats import EVERY_SECONDS, WATCHDOG, beat
from apps.feeds.models import Heartbeat, Outage
from apps.sensors.readings import from_ms
from apps.sites.locks import lock
from apps.sites.models import Site
from apps.sites.templatetags.mine import duration

DOWN_AFTER = 30_000  # ms without a look


@transaction.atomic
def note_interruption(sites: QuerySet[Site], now: int, is_first_look: bool) -> bool:
    """Says whether there was one after which sensors need time to be heard again."""
    last = Heartbeat.objects.filter(part=WATCHDOG).values_list("time", flat=True).first()
    if last is None:
        return False
    if now - last > (0 if is_first_look else DOWN_AFTER):
        Outage.objects.create(start_time=last, end_time=now)
        beat(WATCHDOG, now)
    if abs(now - last) <= DOWN_AFTER:
        return False
    for site in sites:
        lock(site)
        if now > last:
            _end_holds(site, last + 2000 * EVERY_SECONDS)  # it may have heard readings until its next look was due
        if not site.is_simulated:
            _report(site, last, now)
    if now < last:
        follow_clock_back(last - now)
        beat(WATCHDOG, now)
    return True


def last_return(now: int) -> int:
    """The end of the latest long outage. One that is dated later is from before the clock was set back."""
    outages = Outage.objects.filter(end_time__gt=F("start_time") + DOWN_AFTER, end_time__lte=now)
    return outages.aggregate(end=Max("end_time", default=0))["end"]


def _end_holds(site: Site, time: int) -> None:
    """A change-only sensor may have changed unheard, so its value is unknown until it reports again."""
    held = list(site.sensors.exclude(hold_seconds=None).exclude(fed_by=None))
    for sensor in held:
        sensor.unwatched_times = sorted([*(sensor.unwatched_times or ()), time])
    site.sensors.bulk_update(held, ["unwatched_times"], batch_size=200)


def _report(site: Site, last: int, now: int) -> None:
    """It has ended already, but waits for an answer."""
    then, present = (site.iso(from_ms(time // 1000 * 1000)) for time in (last, now))
    if now > last:
        title = f"The server was down for {duration((now - last) / 1000)}"
        detail = f"Nothing was watched from {then} to {present}, unless the server's clock was put forward."
    else:
        title = f"The server's clock was set back by {duration((last - now) / 1000)}"
        detail = f"From {then} to {present}. Readings dated over five minutes ahead of it are refused."
    key, url = f"interruption:{last}", reverse("feeds", args=[site.slug])
    raise_alert(site, key, title, kind="system", level="warning", time=min(last, now), detail=detail, url=url)
    clear_alert(site, key, now)
