"""Times `import_readings` on a simulated methane export, beside Arrow's bare conversion of the same file to Parquet.

python -m benchmarks.imports [--rows N] [--database sqlite postgresql] [--layout wide european long] [--runs N]
"""

import argparse
import csv
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from benchmarks import servers

TAGS = [f"MM{number}" for number in range(201, 229)]
START = np.datetime64("2026-01-13T00:00:00")
BLOCK_ROWS = 250_000
COLUMNS = ["database", "layout", "readings", "alarms", "seconds", "cpu_seconds", "million_per_second"]
COLUMNS += ["bare_seconds", "times_bare", "bytes_per_reading", "peak_mb", "longest_wait_seconds"]


def simulated_block(first_row: int, rows: int) -> pa.Table:
    """1 Hz methane to two decimals: a slow swell, sensor noise, and a 20 s excursion about every 20 minutes."""
    random, seconds = np.random.default_rng(first_row), np.arange(first_row, first_row + rows)
    columns: dict[str, np.ndarray] = {"time": START + seconds}
    for number, tag in enumerate(TAGS):
        excursions = (random.random(rows) < 1 / 1200) * random.uniform(0.5, 1.5, rows)
        swell = 0.35 + 0.15 * np.sin(seconds / (900 + 40 * number))
        columns[tag] = np.round(
            swell + random.normal(0, 0.01, rows) + np.convolve(excursions, np.hanning(20))[:rows], 2
        )
    return pa.table(columns)


def laid_out(block: pa.Table, layout: str) -> pa.Table:
    if layout == "european":
        texts = [pc.replace_substring(block[tag].cast(pa.string()), ".", ",") for tag in TAGS]
        return pa.table([pc.strftime(block["time"], "%d.%m.%Y %H:%M:%S"), *texts], block.column_names)
    if layout == "long":
        tags = pa.DictionaryArray.from_arrays(np.tile(np.arange(len(TAGS)), len(block)), TAGS)
        values = np.stack([block[tag].to_numpy() for tag in TAGS], axis=1).ravel()
        return pa.table({"time": np.repeat(block["time"].to_numpy(), len(TAGS)), "tag": tags, "value": values})
    return block


def separator(layout: str) -> str:
    return ";" if layout == "european" else ","


def write_export(path: Path, rows: int, layout: str) -> None:
    with path.open("wb") as file:
        for first in range(0, rows, BLOCK_ROWS):
            block = laid_out(simulated_block(first, min(BLOCK_ROWS, rows - first)), layout)
            options = {"include_header": not first, "delimiter": separator(layout), "quoting_style": "none"}
            pyarrow.csv.write_csv(block, file, pyarrow.csv.WriteOptions(**options))


def bare_conversion(path: Path, layout: str) -> float:
    """Seconds for Arrow alone, on all cores and already loaded, to stream the file into Parquet."""
    began = time.perf_counter()
    reader = pyarrow.csv.open_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=8 * 2**20),
        pyarrow.csv.ParseOptions(delimiter=separator(layout)),
        pyarrow.csv.ConvertOptions(
            decimal_point="," if layout == "european" else ".",
            timestamp_parsers=["%d.%m.%Y %H:%M:%S"] if layout == "european" else None,
        ),
    )
    with pyarrow.parquet.ParquetWriter(path.with_suffix(".parquet"), reader.schema, compression="zstd") as writer:
        for batch in reader:
            writer.write_batch(batch)
    return time.perf_counter() - began


def connect(installation: servers.Installation) -> Any:
    if url := installation.variables.get("DATABASE_URL"):
        return psycopg.connect(url, autocommit=True)
    return sqlite3.connect(installation.home / "minesafety.sqlite3", timeout=60, isolation_level=None)


def stored_bytes(installation: servers.Installation) -> int:
    with closing(connect(installation)) as database:
        if isinstance(database, sqlite3.Connection):
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            size = 0
        else:
            size = database.execute("SELECT pg_database_size(current_database())").fetchone()[0]
    return size + sum(path.stat().st_size for path in installation.home.rglob("*") if path.is_file())


@contextmanager
def other_writer(installation: servers.Installation) -> Iterator[list[float]]:
    """Writes to the site's row, which a feed locks too, ten times a second. Yields how long each write took."""
    waits, stop = [0.0], threading.Event()

    def write() -> None:
        with closing(connect(installation)) as database:
            while not stop.wait(0.1):
                began = time.perf_counter()
                database.execute("UPDATE sites_site SET name = name")
                waits.append(time.perf_counter() - began)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield waits
    finally:
        stop.set()
        thread.join()


def timed_import(installation: servers.Installation, path: Path) -> tuple[float, float, int]:
    """The whole command's seconds, processor seconds and peak memory, from starting Python to its exit."""
    began, peak, processor = time.perf_counter(), 0, 0.0
    process = installation.start("import_readings", path, "--site", "bench", stderr=subprocess.DEVNULL)
    watched = psutil.Process(process.pid)
    while process.poll() is None:
        peak, processor = max(peak, watched.memory_info().rss), sum(watched.cpu_times()[:2])
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"The import ended with status {process.returncode}.")
    return time.perf_counter() - began, processor, peak


def measure(path: Path, rows: int, layout: str, database: str) -> list[object]:
    with tempfile.TemporaryDirectory() as home, servers.postgres() if database != "sqlite" else nullcontext("") as url:
        installation = servers.Installation(Path(home), {"DATABASE_URL": url} if url else {})
        installation.run("migrate")
        register = path.with_name("sensors.csv")
        register.write_text("tag,kind,unit,warning,alarm\n" + "".join(f"{tag},methane,%,1.0,1.5\n" for tag in TAGS))
        installation.run("import_sensors", register, "--site", "bench")
        empty, bare = stored_bytes(installation), bare_conversion(path, layout)
        with other_writer(installation) as waits:
            seconds, processor, peak = timed_import(installation, path)
        size, readings = stored_bytes(installation) - empty, rows * len(TAGS)
        with closing(connect(installation)) as connection:
            stored = connection.execute("SELECT sum(count) FROM sensors_chunk").fetchone()[0]
            alarms = connection.execute("SELECT count(*) FROM alarms_alarm").fetchone()[0]
    assert stored == readings
    figures = [seconds, processor, readings / seconds / 1e6, bare, seconds / bare, size / readings]
    return [database, layout, readings, alarms, *(f"{x:.2f}" for x in figures), peak // 2**20, f"{max(waits):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help=f"each of {len(TAGS)} sensors")
    parser.add_argument("--database", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    parser.add_argument("--layout", nargs="+", choices=["wide", "european", "long"], default=["wide"])
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(COLUMNS)
    for layout in options.layout:
        with tempfile.TemporaryDirectory() as folder:
            write_export(path := Path(folder, "export.csv"), options.rows, layout)
            for database in options.database * options.runs:
                table.writerow(measure(path, options.rows, layout, database))
                sys.stdout.flush()


if __name__ == "__main__":
    main()
