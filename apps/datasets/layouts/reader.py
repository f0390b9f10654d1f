"""A whole file as sensors to register and readings to store."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from apps.datasets.layouts.clock import zone_in
from apps.datasets.layouts.columns import FIGURES, find_columns
from apps.datasets.layouts.layout import Layout, find_layout
from apps.datasets.layouts.mapping import Known, Mapping
from apps.datasets.layouts.printed import rearranged
from apps.datasets.layouts.register import Entry, is_register, read_register, unused_headings
from apps.datasets.layouts.report import Piece, Report
from apps.datasets.layouts.roster import Roster
from apps.datasets.layouts.table_reader import TableReader
from apps.datasets.tables.files import Contents, naming, open_tables
from apps.datasets.tables.table import NotData, Table
from apps.datasets.tables.zones import find_zone
from apps.sensors.kinds import KINDS
from minesafety.ahead import ahead
from minesafety.epoch import DAY
from minesafety.refusal import Refusal

PREVIEW_READINGS, PREVIEW_TABLES = 400_000, 20


class FileReader:
    def __init__(self, contents: Contents, name: str, mapping: Mapping, site_zone: str) -> None:
        self.name, self.mapping = name, mapping
        self.zone = find_zone(mapping.timezone or site_zone)
        self.report = Report()
        self.register: list[Entry] = []
        self.tables: list[Table] = []
        self._passed_over = list(contents.passed_over)
        for given in contents.tables:
            with naming(given.name):
                table = rearranged(given)
                if is_register(table):
                    self.register += read_register(table, mapping.decimal)
                    if unused := unused_headings(table):
                        self.report.note(f"Columns of the register left out: {', '.join(unused[:10])}.")
                else:
                    self.tables.append(table)

    def pieces(self, known: dict[str, Known], first_rows_only: bool = False) -> Iterator[Piece]:
        """A refusal may come at any point, even after the last piece, so store nothing for good until the end."""
        roster = Roster(known, self.mapping, self.report.sensors)
        done, size = 0, sum(table.size for table in self.tables)
        for table in self.tables:
            with naming(table.name):
                if layout := self._layout(table, known):
                    reader = TableReader(table, layout, roster, self.zone, self.report)
                    self.report.tables.append(reader.about)
                    for batch in ahead(table.batches()):
                        self.report.progress = (done + batch.progress * table.size) / max(size, 1)
                        yield from map(self.report.count, reader.read(batch))
                        if first_rows_only and batch.progress < 1 and self.report.readings > PREVIEW_READINGS:
                            self.report.is_partial = True
                            break
                    yield from map(self.report.count, reader.finish())
            done += table.size
            if first_rows_only and len(self.report.tables) == PREVIEW_TABLES and table is not self.tables[-1]:
                self.report.is_partial = True
                break
        self._conclude()

    def _layout(self, table: Table, known: dict[str, Known]) -> Layout | None:
        try:
            with naming(table.name):
                columns = find_columns(table, self.mapping, known)
                self.report.columns = self.report.columns or [column.about(table) for column in columns]
                layout = find_layout(table, columns, self.mapping)
        except NotData as reason:
            self._passed_over.append(reason)
            return None
        for clock in layout.clocks:
            clock.zone = clock.zone or zone_in(table.titled("zone"))
            clock.settle_order(table, self.mapping.date_order)
        if not self.report.tables:
            self.report.columns = [column.about(table) for column in columns]
        table.numeric.columns = [column.at for column in columns if column.role in FIGURES]
        table.numeric.decimal = layout.decimal
        return layout

    def _conclude(self) -> None:
        self.report.check()
        if not self.report.readings and not self.register:
            if self._passed_over and not self.report.tables:
                raise self._passed_over[-1]
            raise Refusal(f"{self.name}: There are no readings: every value is blank.")
        if (self.report.last_time or 0) > time.time() * 1000 + DAY:
            self.report.note("Some readings are dated in the future. Check the date order and the logger's clock.")
        for entry in self.register:
            if entry.odd_kind:
                self.report.note(f"{entry.where}: “{entry.odd_kind}” is not one of the kinds: {', '.join(KINDS)}.")
        for reason in self._passed_over:
            self.report.note(f"Left out {reason}")


@contextmanager
def open_file(path: Path, mapping: Mapping, site_zone: str = "UTC", name: str = "") -> Iterator[FileReader]:
    with open_tables(path, name, mapping.encoding) as contents:
        yield FileReader(contents, name or path.name, mapping, site_zone)
