"""Every page, endpoint and command, on a simulated mine of 500 sensors and on a tenth of it.

python -m benchmarks.large_mine FOLDER [--only PATTERN]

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
from typing import TYPE_CHECKING, Any, NamedTuple
from unittest.mock import patch

import django
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks.servers import Installation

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

    with transaction.atomic(), connection.execute_wrapper(count):
        began, worked = time.perf_counter(), time.process_time()
        response = work.run()
        size = len(response.getvalue()) if hasattr(response, "getvalue") else 0
        wall, cpu = (round(1000 * seconds) for seconds in (time.perf_counter() - began, time.process_time() - worked))
        transaction.set_rollback(True)
    is_download = "attachment" in getattr(response, "headers", {}).get("Content-Disposition", "")
    return Cost(wall, cpu, len(queries), size // 1000, getattr(response, "status_code", 0), is_download)


@contextmanager
def opened(home: Path, districts: int) -> Iterator[Any]:
    """The mine in this data folder, with the clock stopped at its newest reading."""
    os.environ.update(MINESAFETY_HOME=str(home), DJANGO_SETTINGS_MODULE="minesafety.settings")
    django.setup()
    from apps.sites.models import Site

    with patch("django.utils.timezone.now", return_value=NOW):
        if not (home / "built").exists():
            from benchmarks.large_mine_data import build

            call_command("migrate", verbosity=0)
            build("mine", districts, DAYS, lambda step: print(f"Built: {home.name}, {step}", file=sys.stderr))
            (home / "built").touch()
        yield Site.objects.get(slug="mine")


def measure(home: Path, districts: int, only: str) -> dict[tuple[str, str], Cost]:
    """The second run of each that is quick, since the first also loads its code and templates."""
    with opened(home, districts) as site:
        import minesafety.wsgi  # noqa: F401 (which sets the process up as the server's is)
        from benchmarks import large_mine_work as asked

        found = {}
        for work in chain(asked.requests(site), asked.changes(site), asked.commands(site), asked.routines(site)):
            if re.search(only, f"{work.kind} {work.name}") and (cost := cost_of(work)).status != 405:
                is_quick = cost.cpu_ms < 1000 * REPEATED_BELOW or work.kind in ("page", "routine")
                found["download" if cost.is_download else work.kind, work.name] = cost_of(work) if is_quick else cost
        return found


def start_ups(home: Path, only: str) -> Iterator[tuple[str, int, int]]:
    """Of a real process, which loads the command and prints its help."""
    with opened(home, DISTRICTS[home.name]):
        from benchmarks.large_mine_work import own_commands

    for name in (name for name in own_commands() if re.search(only, f"start-up {name}")):
        began, worked = time.perf_counter(), sum(os.times()[2:4])
        Installation(home).run(name, "--help")
        cpu = sum(os.times()[2:4]) - worked
        yield name, round(1000 * (time.perf_counter() - began)), round(1000 * cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the kind and name, such as '^page alarm'")
    options, table = parser.parse_args(), csv.writer(sys.stdout, lineterminator="\n")
    os.environ.update(DATABASE_URL="", REDIS_URL="")
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as pool:
        both = [pool.submit(measure, options.folder / name, count, options.only) for name, count in DISTRICTS.items()]
        tenth, whole = (each.result() for each in both)
    table.writerow(["kind", "name", *Cost._fields[:5], *(f"tenth_{name}" for name in Cost._fields[:3])])
    for key in sorted(whole, key=lambda key: (key[0], -whole[key].cpu_ms)):
        table.writerow([*key, *whole[key][:5], *tenth.get(key, ())[:3]])
    for row in sorted(start_ups(options.folder / "whole", options.only), key=lambda row: -row[2]):
        table.writerow(["start-up", *row])


if __name__ == "__main__":
    main()
