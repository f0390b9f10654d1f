"""The wall display with 20 viewers, and a month's report for 100 sensors, on a busy server. All data is simulated.

python -m benchmarks.wall_and_report [--seconds N] [--step SECONDS] [--database sqlite postgresql] [--idle]
"""

import argparse
import csv
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from benchmarks.busy_mine import SENSORS, SITE, Mine, serving
from benchmarks.imports import TAGS

VIEWERS, REPORTS = 20, 5
REPORTED = [tag for tag, _ in SENSORS[len(TAGS) : len(TAGS) + 100]]
MONTH, MONTH_START, MONTH_SECONDS = "2026-10-01", 1_790_812_800_000, 31 * 86_400
LOAD_MONTH = "from benchmarks.wall_and_report import load_month; load_month({step})"


def load_month(step: int) -> None:
    """Runs in the installation's shell. Each sensor has cutting cycles, noise and three exceedances."""
    from apps.alarms.revisions import revise
    from apps.sensors.readings import Readings
    from apps.sites.sites import get_site

    seconds, random = np.arange(0, MONTH_SECONDS, step), np.random.default_rng(0)
    with revise(get_site(SITE), "Benchmark") as draft:
        source = draft.source("month")
        for tag in REPORTED:
            values = 0.3 + 0.1 * np.sin(seconds / 900) + random.normal(0, 0.02, len(seconds))
            values[random.integers(len(seconds) - 1, size=3)] = 1.2
            draft.add(source, draft.sensor(tag), Readings.of(MONTH_START + 1000 * seconds, values.round(2)))


def watch(link: str, seconds: int, offset: float) -> list[float]:
    """One viewer, who asks each second as the page does. The seconds from each request to the end of its answer."""
    address, began, taken = urlsplit(link), time.monotonic() + offset, []
    connection = HTTPConnection(address.netloc)
    for turn in range(seconds):
        time.sleep(max(began + turn - time.monotonic(), 0))
        asked = time.perf_counter()
        connection.request("GET", f"{address.path}now/")
        response = connection.getresponse()
        is_whole = b"1,000 sensors" in response.read()
        taken.append(time.perf_counter() - asked if is_whole else float("inf"))
    return taken


def report_seconds(mine: Mine) -> float:
    """From asking for it to holding its PDF. The job also makes the spreadsheet."""
    began, site = time.perf_counter(), f"sites/{SITE}"
    stored = mine.api.json(f"{site}/reports/", {"kind": "monthly", "from": MONTH, "sensor": REPORTED})
    while (job := mine.api.json(f"{site}/jobs/{stored['job']['id']}/"))["state"] in ("queued", "running"):
        time.sleep(0.1)
    if job["state"] != "done" or not mine.api.call(f"{site}/reports/{stored['id']}/report.pdf").startswith(b"%PDF"):
        raise RuntimeError(f"The report was not made: {job}")
    return time.perf_counter() - began


def measure(database: str, options: argparse.Namespace) -> dict[str, Any]:
    with serving(database) as mine, ExitStack() as load:
        mine.installation.run("shell", "--no-imports", "-c", LOAD_MONTH.format(step=options.step))
        link = mine.api.json(f"sites/{SITE}/displays/", {"name": "Benchmark"})["link"]
        if not options.idle:
            load.enter_context(mine.training())
            load.enter_context(mine.importing(options.import_rows))
        load.enter_context(mine.sending(options.rate))
        alone = watch(link, 12, 0)[2:]
        with ThreadPoolExecutor(VIEWERS) as viewers:
            each = viewers.map(lambda viewer: watch(link, options.seconds, viewer / VIEWERS), range(VIEWERS))
            taken = 1000 * np.concatenate(list(each))
        reports = [report_seconds(mine) for _ in range(REPORTS)]
    return {
        "database": database,
        "wall_requests": len(taken),
        **{f"wall_p{rank}_ms": np.percentile(taken, rank, method="higher").round(1) for rank in (50, 95, 99)},
        "lone_viewer_median_ms": round(1000 * statistics.median(alone), 1),
        "report_readings": len(REPORTED) * MONTH_SECONDS // options.step,
        "first_report_s": round(reports[0], 2),
        "median_report_s": round(statistics.median(reports), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="for which the viewers watch")
    parser.add_argument("--step", type=int, default=10, help="the seconds between the month's readings")
    parser.add_argument("--database", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    parser.add_argument("--rate", type=float, default=10_000, help="live readings each second")
    parser.add_argument("--import-rows", type=int, default=500_000, help="of 28 readings each, in each imported file")
    parser.add_argument("--idle", action="store_true", help="with no training job and no import")
    options, table = parser.parse_args(), csv.writer(sys.stdout, lineterminator="\n")
    for number, database in enumerate(options.database):
        figures = measure(database, options)
        table.writerows([list(figures), list(figures.values())][bool(number) :])
        sys.stdout.flush()


if __name__ == "__main__":
    main()
