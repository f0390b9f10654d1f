"""All that can be asked of a mine, found from the URL table, the commands and the settings."""

import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command, get_commands
from django.test import Client
from django.urls import reverse
from django.utils.module_loading import import_string

from apps.anomalies.sets import own_set
from apps.jobs.models import Job
from apps.sensors.readings import from_ms, now_ms
from apps.sites.models import Site
from benchmarks.large_mine_readings import DAY, HOUR, MINUTE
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


class Work(NamedTuple):
    kind: str
    name: str
    run: Callable[[], Any]  # returns a response, if it is a request


def requests(site: Site) -> Iterator[Work]:
    """Every GET. A URL that takes none answers 405."""
    client = _client(site)
    six = "&".join(f"sensor=D01-MET0{number}" for number in range(1, 7))
    needed = {"chart": six, "readings-csv": f"from={_ago(site, HOUR)}", "api-readings-csv": f"from={_ago(site, HOUR)}"}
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


def own_commands() -> list[str]:
    return sorted(name for name, app in get_commands().items() if app.startswith(("apps.", "worker")))


def commands(site: Site) -> Iterator[Work]:
    """Those whose work depends on the mine. The others read a file, train, backtest or serve."""
    one, hour = ["--sensor", TAG], ["--from", _ago(site, HOUR)]
    why = ["--reason", "Simulated"]
    arguments: dict[str, list[str]] = {name: [] for name in own_commands() if name.startswith(("export_", "list_"))} | {
        **{name: [] for name in ("alarm_statistics", "forecast", "review_models", "create_token", "create_display")},
        **dict.fromkeys(("replace_sensor", "retire_sensor"), one + why),
        "reevaluate": one,
        "export_readings": hour,
        **{name: ["--from", _ago(site, DAY)] for name in ("data_quality", "export_heating")},
        "report": ["--kind", "daily", "--out", f"{tempfile.gettempdir()}/large-mine-report.xlsx"],
        "move_sensor": [*one, "--place", "Elsewhere", *why],
        "set_limits": [*one, "--warning", "0.7", *why],
        "calibrate": ["start", *one],
        "hand_reading": [*one, "--value", "0.3"],
    }
    del arguments["export_fire_events"]  # it would first judge each zone's year, which the builder leaves undone
    for name in sorted(arguments.keys() - {"export_model", "export_pictures", "export_unreadable", "list_presets"}):
        yield Work("command", name, partial(_quietly, name, *arguments[name], "--site", site.slug))


def routines(site: Site) -> Iterator[Work]:
    """What the server repeats by itself, when nothing has changed since the last time."""
    for name in settings.RECURRING_JOBS:
        yield Work("routine", name, partial(import_string(name), Job()))
    for name in settings.WATCHDOG_LOOPS:
        yield Work("routine", name, import_string(name))


def _client(site: Site) -> Client:
    client = Client(headers={"Host": "localhost"}, raise_request_exception=False)
    client.force_login(User.objects.get(username=site.slug))
    return client


def _ago(site: Site, ms: int) -> str:
    return from_ms(now_ms() - ms).astimezone(site.zone).strftime("%Y-%m-%dT%H:%M")


def _quietly(*arguments: str) -> None:
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            call_command(*arguments)
    except CommandError as refusal:
        print(f"Refused, so its time means nothing: {arguments[0]}: {refusal}", file=sys.stderr)
