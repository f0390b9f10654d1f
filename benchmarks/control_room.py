"""Sustained intake, and the time from a reading to its stored alarm and to the wall display, on a busy server.

python -m benchmarks.control_room [--seconds N] [--database sqlite postgresql] [--rate N] [--most-scans N]
"""

import argparse
import csv
import math
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.busy_mine import MOST_SCANS, SENSORS, SITE, Exceedance, Mine, Sender, serving

# Notes when each sensor's tile turns to alarm.
WATCH = """() => {
  window.shown = {};
  let before = [];
  new MutationObserver(() => {
    const tags = [...document.querySelectorAll(".board .card.alarm b")].map((tag) => tag.textContent);
    for (const tag of tags) if (!before.includes(tag)) (shown[tag] ??= []).push(Date.now() / 1000);
    before = tags;
  }).observe(document.getElementById("frame"), { childList: true });
}"""
COUNT = """
from apps.sensors import store
from apps.sensors.models import Sensor
print(sum(len(store.read(sensor, {since})) for sensor in Sensor.objects.filter(site__slug="{site}")))
"""
LAST_FRAMES_SECONDS = 5


@contextmanager
def wall_display(mine: Mine) -> Iterator[Page]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(mine.api.json(f"sites/{SITE}/displays/", {"name": "Benchmark"})["link"])
        page.wait_for_selector(".board")
        page.evaluate(WATCH)
        yield page


def measure(database: str, options: argparse.Namespace) -> dict[str, Any]:
    with serving(database) as mine, wall_display(mine) as page:
        web = mine.server.part("web")
        with mine.training(), mine.importing(options.import_rows) as imports:
            with mine.sending(options.rate, options.most_scans) as sender:
                cpu = sum(web.cpu_times()[:2])
                time.sleep(options.seconds)
            cpu = sum(web.cpu_times()[:2]) - cpu
            time.sleep(LAST_FRAMES_SECONDS)
        shown = page.evaluate("shown")
        check_stored(mine, sender)
    to_alarm = [one.stored_at - one.time for one in sender.exceedances]
    to_screen = [seconds_to_screen(one, shown) for one in sender.exceedances]
    elapsed = sender.ended - sender.began
    return {
        "database": database,
        "seconds": round(elapsed),
        "readings_per_second": round((len(sender.delays) - 1) * len(SENSORS) / elapsed),
        "alarms": len(to_alarm),
        **percentiles("alarm", to_alarm),
        **percentiles("screen", to_screen),
        "never_shown": to_screen.count(math.inf),
        **percentiles("scan", sender.delays),
        "longest_scan_s": round(max(sender.delays), 3),
        "scans_per_batch": round(len(sender.delays) / sender.batches, 2),
        "web_cpu_ms_per_scan": round(1000 * cpu / len(sender.delays), 1),
        "imports": len(imports),
    }


def seconds_to_screen(exceedance: Exceedance, shown: dict[str, list[float]]) -> float:
    delays = (moment - exceedance.time for moment in shown.get(exceedance.tag, ()))
    return min((delay for delay in delays if 0 <= delay < 600), default=math.inf)


def percentiles(name: str, seconds: list[float]) -> dict[str, float]:
    return {f"{name}_p{rank}_s": round(np.percentile(seconds, rank, method="higher"), 3) for rank in (50, 99)}


def check_stored(mine: Mine, sender: Sender) -> None:
    """Every acknowledged reading can be read back, and every exceedance is in the register."""
    since = int(sender.began) * 1000
    stored = int(mine.installation.run("shell", "--no-imports", "-c", COUNT.format(since=since, site=SITE)).stdout)
    options = ["--site", SITE, "--from", datetime.fromtimestamp(since / 1000, UTC).isoformat()]
    rows = csv.DictReader(mine.installation.run("export_alarms", *options).stdout.splitlines())
    alarms = sorted(row["sensor"] for row in rows if row["level"] == "alarm")
    if stored != len(sender.delays) * len(SENSORS) or alarms != sorted(one.tag for one in sender.exceedances):
        sent = f"{len(sender.delays)} scans and {len(sender.exceedances)} exceedances"
        raise RuntimeError(f"{stored} readings and {len(alarms)} alarms are stored, after {sent}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--database", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    parser.add_argument("--rate", type=float, default=11_000, help="readings offered each second")
    parser.add_argument("--most-scans", type=int, default=MOST_SCANS, help="that the sender puts in one batch")
    parser.add_argument("--import-rows", type=int, default=500_000, help="of 28 readings each, in each imported file")
    options, table = parser.parse_args(), csv.writer(sys.stdout, lineterminator="\n")
    for number, database in enumerate(options.database):
        figures = measure(database, options)
        table.writerows([list(figures), list(figures.values())][bool(number) :])
        sys.stdout.flush()


if __name__ == "__main__":
    main()
