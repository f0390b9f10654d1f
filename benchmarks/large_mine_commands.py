"""Every command whose work depends on the size of the mine, with arguments that it accepts."""

import io
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

from django.core.management import CommandError, call_command, get_commands

from apps.sites.models import Site
from benchmarks.large_mine_readings import DAY, HOUR, MINUTE
from benchmarks.large_mine_work import TAG, Work, ago

SERVERS = {"feeds", "scheduler", "serve", "watchdog", "web", "work"}
# Each has a benchmark of its own, or costs what its file or its model does.
TIMED_ELSEWHERE = {"backup", "compare_forecasts", "load_demo", "restore", "train"}
OF_A_FILE = {"classify_curves", "detect_fire", "export_model", "export_pictures", "export_unreadable", "predict_faults"}
OF_A_FILE |= {"import_curves", "import_model", "import_pictures", "import_runs"}
OF_ONE_ROW = {"create_site", "migrate", "reset_password", "revoke_token", "send_test_message", "unlock"}
WITHOUT_A_SITE = {"activate_model", "list_presets", "status"}


def own_commands() -> list[str]:
    return sorted(name for name, app in get_commands().items() if app.startswith(("apps.", "worker")))


def commands(site: Site, scratch: Path) -> Iterator[Work]:
    """A command that is not named in this file is run with the site alone."""
    arguments = _arguments(site, scratch)

    def run(name: str) -> None:
        _quietly(name, *arguments.get(name, []), *([] if name in WITHOUT_A_SITE else ["--site", site.slug]))

    for name in sorted(set(own_commands()) - SERVERS - TIMED_ELSEWHERE - OF_A_FILE - OF_ONE_ROW):
        work = Work("command", name, partial(run, name))
        yield work._replace(prepare=partial(run, "withdraw_import")) if name == "undo_import" else work
    forget = partial(site.fire_zones.filter(pk=site.fire_zones.all()[0].pk).update, calm_weeks={})
    yield Work("command", "export_fire_events with a new zone", partial(run, "export_fire_events"), forget)


def _arguments(site: Site, scratch: Path) -> dict[str, list[object]]:
    def file(name: str, *lines: str) -> Path:
        (scratch / name).write_text("\n".join(lines), "utf-8")
        return scratch / name

    one, why, hour, day = ["--sensor", TAG], ["--reason", "Simulated"], ago(site, HOUR), ago(site, DAY)
    tags, imported = list(site.sensors.values_list("tag", flat=True)), site.imports.order_by("-size")[0].pk
    minutes = (f"{ago(site, 400 * DAY - step * MINUTE)}{',0.3' * len(tags)}" for step in range(60))
    return {
        **{name: ["--from", hour] for name in ("backtest", "backtest_warnings", "export_readings")},
        **{name: ["--from", day] for name in ("data_quality", "export_heating")},
        **{name: [*one, *why] for name in ("replace_sensor", "retire_sensor")},
        **{name: [imported, *why] for name in ("undo_import", "withdraw_import")},
        "activate_model": [site.modelversions.earliest("pk").pk, "--undo"],
        "add_feed": ["--folder", scratch],
        "calibrate": ["start", *one],
        "camera_token": [site.cameras.all()[0].name],
        "change_site": ["--name", "Simulated mine"],
        "fire_zone": ["Simulated zone", "--sensors", "D01-CO08"],
        "hand_reading": [*one, "--value", "0.3"],
        "import_gas_samples": [file("samples.csv", "point,time,O2 %,CO ppm", f"Tube 1,{hour},20,2")],
        "import_labels": [file("labels.csv", "sensor,start,end,label", f"{TAG},{day},{ago(site, DAY - HOUR)},normal")],
        "import_machines": [file("machines.csv", "machine,kind,place,sensor", "Fan,fan,Shaft,D01-CUR01")],
        "import_maintenance": [file("log.csv", "machine,time,event", f"Pump 1.1,{day},repair")],
        "import_readings": [file("readings.csv", ",".join(["time", *tags]), *minutes)],
        "import_sensors": [file("sensors.csv", "tag,name", *(f"{tag},Renamed" for tag in tags)), *why],
        "move_sensor": [*one, "--place", "Elsewhere", *why],
        "prune": ["readings", "--before", ago(site, 300 * DAY)],
        "reevaluate": [*one],
        "remove_feed": [site.feeds.all()[0].pk],
        "replay": ["--from", hour, "--wait"],
        "report": ["--kind", "daily", "--out", scratch / "report.xlsx"],
        "reread_import": [imported, "--timezone", "UTC", *why],
        "sampling_point": ["Simulated point", "--co", "D01-CO08"],
        "set_limits": [*one, "--warning", "0.7", *why],
    }


def _quietly(name: str, *arguments: object) -> None:
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            call_command(name, *map(str, arguments))
    except CommandError as refusal:
        if name != "status":  # which fails while no server runs
            print(f"Refused, so its time may mean nothing: {name}: {refusal}", file=sys.stderr)
