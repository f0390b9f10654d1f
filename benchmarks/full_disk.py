"""A file system that really fills, at seeded random moments of the work in `benchmarks.survival`, and then an audit.

python -m benchmarks.full_disk FOLDER [--rounds N] [--database sqlite postgresql] [--seed N]

FOLDER must be a small file system of its own, such as `mount -t tmpfs -o size=400m tmpfs FOLDER` makes.
"""

import argparse
import errno
import random
import shutil
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from urllib.parse import urlsplit

from benchmarks.ordeal.audit import Finding
from benchmarks.ordeal.mine import PARTS, Mine, working_mine
from benchmarks.servers import is_listening
from benchmarks.survival import add_options, run

LARGEST_BYTES = 2**30  # so that a mistyped folder cannot fill a disk that is in use
FULL_SECONDS, BLOCK = 6, bytes(2**16)


def fill(mine: Mine, disk: Path) -> None:
    """Whatever room the server frees meanwhile is taken too."""
    with TemporaryFile(dir=disk, buffering=0) as ballast:
        deadline = time.monotonic() + FULL_SECONDS
        while time.monotonic() < deadline:
            try:
                ballast.write(BLOCK)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                time.sleep(0.05)
    if "DATABASE_URL" in mine.installation.variables:
        time.sleep(1)
        if not is_listening(urlsplit(mine.postgres.url).port or 0):
            print("PostgreSQL had shut down, and is started again", file=sys.stderr)
            mine.postgres.start()


def endure(disk: Path, database: str, rounds: int, dice: random.Random, stop: Event) -> tuple[int, dict[str, Finding]]:
    with working_mine(is_scaled=database == "postgresql", disk=disk) as mine:
        number = 0
        while number < rounds and not stop.is_set():
            number += 1
            activity, share, before = dice.choice(list(PARTS)), dice.random(), len(mine.crew.refusals)
            running = mine.round(activity, share, partial(fill, mine, disk))
            refused = len(mine.crew.refusals) - before
            print(database, number, activity, f"{share:.2f}", refused, " ".join(running), sep=",", file=sys.stderr)
        return number, mine.audit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_options(parser, rounds=15)
    options = parser.parse_args()
    if shutil.disk_usage(options.folder).total > LARGEST_BYTES:
        parser.error("The folder must lie on a file system of at most 1 GB, since that is going to be filled.")
    run(partial(endure, options.folder), options)


if __name__ == "__main__":
    main()
