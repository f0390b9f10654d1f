"""Watching a folder by looking at it, which works on network shares too. Nothing in it is changed or moved."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import BinaryIO, NamedTuple

from django.db import Error

from apps.datasets.tables.files import naming
from apps.datasets.tables.table import NotData
from apps.feeds.batches import note_problem, note_refusals
from apps.feeds.folder.contents import store_text
from apps.feeds.folder.places import check_folder
from apps.feeds.folder.portions import MOST_BYTES, Portion, digest, next_portion
from apps.feeds.models import Feed, WatchedFile
from apps.feeds.rows import printable
from minesafety.refusal import Refusal
from minesafety.unavailable import why_unavailable

logger = logging.getLogger(__name__)
SUFFIXES = (".csv", ".tsv", ".txt")
PAUSE_SECONDS, LOCKED_SECONDS, REMINDER_SECONDS = 0.5, 60, 120
TURN_SECONDS = 1.0  # after which it looks for newer files before going on with old ones


class Stamp(NamedTuple):
    modified: int
    size: int


def watch(feed: Feed, stop: Event) -> None:
    """Until it is stopped, or the folder cannot be listed."""
    watcher = Watcher(feed)
    while not stop.is_set():
        if watcher.look():
            stop.wait(max(PAUSE_SECONDS, 4 * watcher.listing_seconds))


class Watcher:
    def __init__(self, feed: Feed) -> None:
        self.feed, self.folder, self.listing_seconds = feed, Path(feed.folder), 0.0
        self._records = {record.name: record for record in feed.files.all()}
        self._still: dict[str, tuple[Stamp, float]] = {}  # by name: how the file has been, and since when
        self._growing: set[str] = set()
        self._refused_at = time.monotonic()
        self._hindrance = ""  # what the last look met

    def look(self) -> bool:
        """Reads what is new, newest first. Says whether it came to every file."""
        stamps = self._list()
        note_problem(self.feed, self._hindrance)
        self._hindrance = ""
        # A share that is not mounted looks empty, and its files must not all be read again when it returns.
        for name in self._records.keys() - stamps.keys() if stamps else ():
            self._forget(name)
        deadline = time.monotonic() + TURN_SECONDS
        for stamp, name in sorted(((stamp, name) for name, stamp in stamps.items()), reverse=True):
            record = self._records.get(name) or self._records.setdefault(name, WatchedFile(feed=self.feed, name=name))
            if not record.is_done or stamp != (record.modified, record.size):
                if time.monotonic() > deadline:
                    return False
                self._visit(record, stamp)
        return True

    def _list(self) -> dict[str, Stamp]:
        started, stamps = time.monotonic(), {}
        try:
            check_folder(self.feed.site, self.folder)
            with os.scandir(self.folder) as entries:
                for entry in filter(_is_wanted, entries):
                    with suppress(FileNotFoundError):
                        # Windows lists a file that is open for writing with an outdated size.
                        status = os.lstat(entry.path)
                        stamps[entry.name] = Stamp(status.st_mtime_ns, status.st_size)
        except OSError as error:
            raise Refusal(f"Cannot read the folder: {error.strerror}.") from None
        self.listing_seconds = time.monotonic() - started
        return stamps

    def _forget(self, name: str) -> None:
        WatchedFile.objects.filter(pk=self._records.pop(name).pk).delete()
        self._still.pop(name, None)
        self._growing.discard(name)

    def _visit(self, record: WatchedFile, stamp: Stamp) -> None:
        path, before = self.folder / record.name, _progress(record)
        if self._still.get(record.name, (None,))[0] != stamp:
            self._still[record.name] = stamp, time.monotonic()
        try:
            with path.open("rb") as file:
                if not os.path.samestat(os.fstat(file.fileno()), path.lstat()):
                    return  # a link has just taken its place
                self._read(file, record, stamp)
        except OSError as error:
            if reason := why_unavailable(error):
                self._hindrance = f"{reason} The files will be read once there is room."
            elif isinstance(error, FileNotFoundError):
                return
            elif self._still_for(record) > LOCKED_SECONDS:  # Windows locks a file while it is written
                self._refuse(record, f"{record.name}: Cannot read it: {error.strerror}.")
        if _progress(record) != before:
            record.save()

    def _still_for(self, record: WatchedFile) -> float:
        return time.monotonic() - self._still[record.name][1]

    def _read(self, file: BinaryIO, record: WatchedFile, stamp: Stamp) -> None:
        if stamp != (record.modified, record.size):
            if record.offset and stamp.size > record.size and digest(file, record.offset) == record.digest:
                self._growing.add(record.name)
            else:
                record.offset, record.header = 0, b""
                self._growing.discard(record.name)
            record.modified, record.size, record.is_done = *stamp, False
        try:
            with naming(record.name):
                portion = next_portion(file, record, self._still_for(record), record.name in self._growing)
        except Refusal as refusal:
            record.is_done = True
            if not isinstance(refusal, NotData):  # as a monitoring system's other upload files are
                self._refuse(record, str(refusal))
            return
        if portion.text.strip():
            self._store(record, portion)
        if record.header:
            record.offset, record.digest = portion.end, digest(file, portion.end)
        record.is_done = portion.is_last or (not record.header and stamp.size > MOST_BYTES and portion.end > 0)

    def _store(self, record: WatchedFile, portion: Portion) -> None:
        text = bytes(record.header) + portion.text
        name = f"{record.name} (its added rows)" if record.header else record.name
        try:
            header_lines = store_text(self.feed, name, text)
        except (Error, OSError):
            raise
        except Refusal as refusal:
            # A log starts with its header alone, and a table that is still being written may yet explain itself.
            is_begun = b"~" in text or len(text.strip().splitlines()) > 1
            if is_begun and (portion.is_last or record.header or record.size > MOST_BYTES):
                self._refuse(record, str(refusal))
        except Exception as error:  # one odd file must not stop the rest
            logger.exception("Reading %s failed", record.name)
            self._refuse(record, f"{record.name}: It cannot be read ({type(error).__name__}).")
        else:
            record.problem = record.problem if record.header else ""
            if not record.header and portion.end:
                # A table with no header still needs a sign that its start has been read.
                record.header = b"".join(text.splitlines(True)[:header_lines]) or b"\n"

    def _refuse(self, record: WatchedFile, problem: str) -> None:
        """Again now and then, or the alarm would end while a growing file is still being refused."""
        if printable(problem) != record.problem or time.monotonic() - self._refused_at > REMINDER_SECONDS:
            record.problem, self._refused_at = printable(problem), time.monotonic()
            note_refusals(self.feed, [problem])


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    name = entry.name
    is_named_well = name.lower().endswith(SUFFIXES) and not name.startswith((".", "~")) and name.isprintable()
    return is_named_well and entry.is_file(follow_symlinks=False)


def _progress(record: WatchedFile) -> tuple[object, ...]:
    return record.modified, record.size, record.offset, record.is_done, record.problem
