"""Backing up and restoring a simulated mine, and ten times as much, while live readings arrive."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from benchmarks.in_process import scratch_django
from benchmarks.servers import Installation, postgres

MB = 2**20
FORECASTS, FILES, FILE_BYTES = 50_000, 100, 200_000  # at the usual size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="also restore into PostgreSQL, and back that up")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10], help="in rising order")
    options = parser.parse_args()
    print("size,step,file_mb,seconds,cpu_seconds,peak_mb,slowest_batch_ms", flush=True)
    with scratch_django():
        mine = Mine()
        for size in options.sizes:
            mine.grow_to(size)
            with ExitStack() as stack:
                scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                file = scratch / "backup.zip"
                steps = [
                    ("backup of SQLite", Installation(settings.HOME), "backup", mine.feed),
                    ("restore into SQLite", Installation(scratch / "embedded"), "restore", None),
                ]
                if options.postgres:
                    scaled = Installation(scratch / "scaled", {"DATABASE_URL": stack.enter_context(postgres())})
                    steps += [("restore into PostgreSQL", scaled, "restore", None)]
                    steps += [("backup of PostgreSQL", scaled, "backup", None)]
                for name, installation, command, meanwhile in steps:
                    figures = measure(installation.start(command, file, stderr=subprocess.DEVNULL), meanwhile)
                    print(f"{size},{name},{file.stat().st_size / MB:.0f},{figures}", flush=True)


def measure(process: subprocess.Popen[Any], meanwhile: Callable[[], None] | None) -> str:
    began, watched, peak, processor, slowest = time.perf_counter(), psutil.Process(process.pid), 0, 0.0, 0.0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak, processor = max(peak, watched.memory_info().rss), sum(watched.cpu_times()[:2])
        if meanwhile:
            sent = time.perf_counter()
            meanwhile()
            slowest = max(slowest, time.perf_counter() - sent)
        time.sleep(0.25)
    if process.returncode:
        raise RuntimeError(f"{process.args!r} ended with status {process.returncode}.")
    batch = f"{1000 * slowest:.0f}" if meanwhile else ""
    return f"{time.perf_counter() - began:.1f},{processor:.1f},{peak / MB:.0f},{batch}"


class Mine:
    """A year of 50 sensors. It grows by copies of its rows, which a backup does not compress against each other."""

    def __init__(self) -> None:
        from apps.alarms.models import Alarm
        from apps.sensors.models import Chunk
        from apps.sites.sites import create_site
        from apps.training.models import ModelVersion
        from benchmarks.large_mine_readings import add_readings

        self.site, self.size = create_site("Simulated", is_simulated=True), 0
        self.elsewhere = create_site("Live", is_simulated=True)
        add_readings(self.site, 1, 365)
        self.version = ModelVersion.objects.create(site=self.site, task="forecast", beats_baseline=False)
        self.originals = {model: model.objects.order_by("-pk")[0].pk for model in (Chunk, Alarm)}
        self.feed()

    def grow_to(self, size: int) -> None:
        from apps.forecasts.models import Forecast
        from minesafety.bulk import insert_rows

        sensors = list(self.site.sensors.values_list("pk", flat=True))
        names = ("sensor_id", "version_id", "origin", "is_scored", "start", "forecast", "low", "high", "peak", "actual")
        for copy in range(self.size, size):
            for model, last in self.originals.items() if copy else ():
                table, fields = model._meta.db_table, model._meta.fields[1:]
                columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
                with connection.cursor() as cursor:
                    cursor.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {table} WHERE id <= {last}")
            figures = np.random.default_rng(copy).uniform(0.2, 0.5, (FORECASTS, 6)).tolist()
            rows = [(sensors[copy % len(sensors)], self.version.pk, n, True, *own) for n, own in enumerate(figures)]
            insert_rows(Forecast, names, rows)
            for number in range(FILES):
                default_storage.save(f"pictures/{copy}/{number}", ContentFile(os.urandom(FILE_BYTES)))
        self.size = size

    def feed(self) -> None:
        from apps.alarms.ingest import ingest
        from apps.sensors.readings import Readings, now_ms

        ingest(self.elsewhere, {f"T{number}": Readings.of([now_ms()], [0.3]) for number in range(50)})


if __name__ == "__main__":
    main()
