"""All that can be asked of a mine, found from the URL table and the settings."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple, cast
from unittest.mock import Mock

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.anomalies.sets import own_set
from apps.feeds.watchdog import Watchdog
from apps.forecasts import packs
from apps.forecasts.models import Forecast, Pack
from apps.jobs.models import Job
from apps.jobs.upkeep import sweep
from apps.sensors import store
from apps.sensors.readings import from_ms, now_ms
from apps.sites.models import Site
from benchmarks.large_mine_readings import HOUR, MINUTE, feed
from benchmarks.routes import routes

TAG = "D01-MET01"
# Beside each URL as it stands, these are asked with the filters and periods that cost most.
HARDER = {
    "alarms": ["page=last", f"sensor={TAG}", "level=alarm", "state=unacknowledged", "state=superseded"],
    "api-alarms": ["page_size=1000", f"sensor={TAG}"],
    "alerts": ["page=last", f"sensor={TAG}"],
    "alarm-log": ["page=last", f"sensor={TAG}", "kind=cause"],
    "alarm-statistics": ["from=2000-01-01"],
    "alarm-statistics-chart": ["from=2000-01-01"],
    "reports": ["kind=shift", "kind=monthly", "kind=register"],
    "episodes": ["state=labelled&page=last", "state=waiting"],
    "sensors": ["q=station+7"],
}
# The minutes of calm readings that come before each round of the routines. Some look back every ten minutes.
ROUNDS = {"at start": 1, "with nothing new": 0, "after a minute": 1, "after ten minutes": 10}


class Work(NamedTuple):
    kind: str
    name: str
    run: Callable[[], Any]  # returns a response, if it is a request
    prepare: Callable[[], object] = tuple  # not timed


def requests(site: Site) -> Iterator[Work]:
    """Every GET. A URL that takes none answers 405."""
    client = _client(site)
    six = "&".join(f"sensor=D01-MET0{number}" for number in range(1, 7))
    needed = {"chart": six, "readings-csv": f"from={ago(site, HOUR)}", "api-readings-csv": f"from={ago(site, HOUR)}"}
    needed["version-compare"] = "&".join(f"version={pk}" for pk in site.modelversions.values_list("pk", flat=True))
    for route in routes():
        if route.is_within_site:
            url = route.url(site, route.ids(site))
        elif "<" not in route.pattern:
            url = reverse(route.name)
        else:
            continue  # a secret link
        kind = "endpoint" if route.pattern.startswith("api/") else "page"
        yield Work(kind, route.name, partial(client.get, url, QUERY_STRING=needed.get(route.name, "")))
        for query in HARDER.get(route.name, []):
            yield Work(kind, f"{route.name}?{query}", partial(client.get, f"{url}?{query}"))


def changes(site: Site) -> Iterator[Work]:
    """What people and feeds do all day."""
    client, root, curves = _client(site), f"/api/v1/sites/{site.slug}", own_set(site)
    episode, time = curves.episodes.waiting()[0], from_ms(now_ms() + MINUTE).isoformat()
    bodies = {
        "readings/": [{"sensor": each.tag, "time": time, "value": each.last_value} for each in site.sensors.all()],
        f"alarms/{site.alarms.open()[0].pk}/acknowledge/": {"cause": "Simulated"},
        f"curve-sets/{curves.pk}/labels/": {"label": "normal", "episodes": [{"id": episode.pk, "stamp": 0}]},
        "handover/": {"note": "Simulated"},
        "hand-held/": {"sensor": TAG, "value": 0.3},
    }
    for path, body in bodies.items():
        name = "/".join(part for part in path.split("/") if part and not part.isdecimal())
        yield Work("change", name, partial(client.post, f"{root}/{path}", body, "application/json"))


def routines(site: Site, is_wanted: Callable[[Work], bool]) -> Iterator[Work]:
    """What the server repeats by itself, in rounds, each of which follows the last."""
    watchdog = Watchdog()
    calls: dict[str, Callable[[], Any]] = {
        name: partial(import_string(name), Job()) for name in settings.RECURRING_JOBS
    }
    calls |= {name: import_string(name) for name in settings.WATCHDOG_LOOPS}
    calls |= {"the watchdog's round": lambda: watchdog.look(now_ms()), "the job sweep": sweep}
    calls = {name: call for name, call in calls.items() if is_wanted(Work("routine", name, call))}
    for kind, minutes in ROUNDS.items() if calls else ():
        for _ in range(minutes):
            cast(Mock, timezone.now).return_value += timedelta(minutes=1)
            feed(site, now_ms())
            store.tidy()
        for name, call in calls.items():
            yield Work(f"routine {kind}", name, call)


def forecast_bytes() -> dict[str, float]:
    """With its indexes, from the pages that SQLite has in use."""

    def used() -> int:
        with connection.cursor() as cursor:
            names = ("page_size", "page_count", "freelist_count")
            size, count, free = (cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
        return size * (count - free)

    count, as_rows = Forecast.objects.count(), used()
    cast(Mock, timezone.now).return_value += timedelta(days=packs.LOOSE_DAYS + 1)
    while Forecast.objects.filter(is_scored=True).exists():
        packs.pack_old(Job())
    packed = used()
    Pack.objects.all().delete()
    return {"as a row": (as_rows - used()) / count, "packed": (packed - used()) / count}


def _client(site: Site) -> Client:
    client = Client(headers={"Host": "localhost"}, raise_request_exception=False)
    client.force_login(User.objects.get(username=site.slug))
    return client


def ago(site: Site, ms: int) -> str:
    return from_ms(now_ms() - ms).astimezone(site.zone).strftime("%Y-%m-%dT%H:%M")
