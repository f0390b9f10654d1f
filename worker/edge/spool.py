"""Sightings wait on disk until the server has them. Each has a key, by which the server knows a repeat."""

import json
import logging
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from minesafety.formats import check_format
from minesafety.refusal import Refusal

logger = logging.getLogger(__name__)
FORMAT = 1
MOST_PICTURES = 1000  # about 100 MB; later sightings wait without theirs


def write_durably(path: Path, content: bytes) -> None:
    """A power cut leaves the whole file or none of it."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self._unwritten: dict[Path, dict[str, Any]] = {}
        self._stamp = 0

    def __len__(self) -> int:
        return len(self._paths())

    def add(self, sighting: dict[str, Any]) -> None:
        key = uuid.uuid4().hex
        sighting = sighting | {"format": FORMAT, "key": key} | ({"picture": ""} if len(self) >= MOST_PICTURES else {})
        self._stamp = max(time.time_ns(), self._stamp + 1)  # Windows' clock stands still for 16 ms at a time
        path = self.folder / f"{self._stamp:020}-{key}.json"
        try:
            write_durably(path, json.dumps(sighting).encode())
        except OSError as error:
            logger.error("A sighting cannot be written to disk, so it waits in memory: %s", error)
            self._unwritten[path] = sighting

    def waiting(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Oldest first."""
        for path in self._paths():
            try:
                sighting = self._unwritten.get(path) or json.loads(path.read_bytes())
                check_format(sighting["format"], FORMAT, "It")
            except (ValueError, KeyError, TypeError):
                self.set_aside(path, "The file is damaged.")
            except Refusal as refusal:
                self.set_aside(path, str(refusal))
            else:
                yield path, sighting

    def remove(self, path: Path) -> None:
        self._unwritten.pop(path, None)
        path.unlink(missing_ok=True)

    def set_aside(self, path: Path, reason: str) -> None:
        """It is kept, but no longer holds up those behind it."""
        logger.error("The sighting %s cannot be delivered. %s", path.name, reason)
        if self._unwritten.pop(path, None) is None:
            path.replace(path.with_suffix(".refused"))

    def _paths(self) -> list[Path]:
        return sorted([*self.folder.glob("*.json"), *self._unwritten])
