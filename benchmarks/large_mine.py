"""Every page, endpoint and command, on a simulated mine of 500 sensors and on a tenth of it.

python -m benchmarks.large_mine FOLDER [--only PATTERN] [--mine tenth]

The mines are built in FOLDER, unless they are there already. Whatever is timed is then rolled back.
"""

import argparse
import csv
import os
import re
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple
from unittest.mock import patch

import django
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks.servers import Installation
from minesafety.cli import collect_garbage_rarely

if TYPE_CHECKING:
    from benchmarks.large_mine_work import Work

DISTRICTS, DAYS = {"tenth": 1, "whole": 10}, 365
NOW = datetime(2026, 12, 31, 15, tzinfo=UTC)  # 23:00 at the mine, so that its day and its month are nearly full
REPEATED_BELOW = 1  # seconds


class Cost(NamedTuple):
    wall_ms: int
    cpu_ms: int
    queries: int
    kilobytes: int
    status: int  # of the response, if there is one
    is_download: bool


def cost_of(work: "Work") -> Cost:
    queries = []

    def count(execute: Any, sql: str, *arguments: Any) -> Any:
        queries.append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(count):
        began, worked = time.perf_counter(), time.process_time()
        response = work.run()
        size = len(response.getvalue()) if hasattr(response, "getvalue") else 0
        wall, cpu = (round(1000 * seconds) for seconds in (time.perf_counter() - began, time.process_time() - worked))
    is_download = "attachment" in getattr(response, "headers", {}).get("Content-Disposition", "")
    return Cost(wall, cpu, len(queries), size // 1000, getattr(response, "status_code", 0), is_download)


@contextmanager
def rolled_back() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def show(*row: object) -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerow(row)
    sys.stdout.flush()


@contextmanager
def opened(home: Path, districts: int) -> Iterator[Any]:
    """The mine in this data folder, with the clock stopped at its newest reading."""
    os.environ.update(MINESAFETY_HOME=str(home), DJANGO_SETTINGS_MODULE="minesafety.settings")
    collect_garbage_rarely()
    django.setup()
    from apps.sites.models import Site

    with patch("django.utils.timezone.now", return_value=NOW):
        if not (home / "built").exists():
            from benchmarks.large_mine_data import build

            call_command("migrate", verbosity=0)
            build("mine", districts, DAYS, lambda step: print(f"Built: {home.name}, {step}", file=sys.stderr))
            (home / "built").touch()
        yield Site.objects.get(slug="mine")


def measure(home: Path, only: str) -> None:
    with opened(home, DISTRICTS[home.name]) as site, TemporaryDirectory() as scratch:
        import minesafety.wsgi  # noqa: F401 (which sets the process up as the server's is)
        from benchmarks import large_mine_work as asked
        from benchmarks.large_mine_commands import commands

        def is_wanted(work: "Work") -> bool:
            return bool(re.search(only, f"{work.kind} {work.name}"))

        for work in filter(is_wanted, chain(asked.requests(site), asked.changes(site), commands(site, Path(scratch)))):
            for _ in range(2):  # the first run also loads its code and templates
                with rolled_back():
                    work.prepare()
                    cost = cost_of(work)
                if cost.status == 405 or (cost.cpu_ms >= 1000 * REPEATED_BELOW and work.kind != "page"):
                    break
            if cost.status != 405:
                show(home.name, "download" if cost.is_download else work.kind, work.name, *cost[:5])
        with rolled_back():
            for work in asked.routines(site, is_wanted):
                show(home.name, work.kind, work.name, *cost_of(work)[:3])


def measure_start_ups(home: Path, only: str) -> None:
    """Of a real process, which loads the command and prints its help."""
    with opened(home, DISTRICTS[home.name]):
        from benchmarks.large_mine_commands import own_commands

    for name in (name for name in own_commands() if re.search(only, f"start-up {name}")):
        began, worked = time.perf_counter(), sum(os.times()[2:4])
        Installation(home).run(name, "--help")
        cpu = sum(os.times()[2:4]) - worked
        show(home.name, "start-up", name, round(1000 * (time.perf_counter() - began)), round(1000 * cpu))


def measure_forecast_bytes(home: Path, only: str) -> None:
    if re.search(only, "bytes of a forecast"):
        with opened(home, DISTRICTS[home.name]), rolled_back():
            from benchmarks.large_mine_work import forecast_bytes

            for name, size in forecast_bytes().items():
                show(home.name, "bytes of a forecast", f"{name}: {size:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the kind and name, such as '^page alarm'")
    parser.add_argument("--mine", choices=DISTRICTS, help="one of the two alone")
    options = parser.parse_args()
    os.environ.update(DATABASE_URL="", REDIS_URL="")
    show("mine", "kind", "name", *Cost._fields[:5])
    parts = [(measure, "whole"), (measure, "tenth"), (measure_forecast_bytes, "tenth"), (measure_start_ups, "tenth")]
    wanted = [(part, name) for part, name in parts if options.mine in (None, name)]
    with ProcessPoolExecutor(1 if options.mine else 2, get_context("spawn"), max_tasks_per_child=1) as pool:
        for each in [pool.submit(part, options.folder / name, options.only) for part, name in wanted]:
            each.result()


if __name__ == "__main__":
    main()
