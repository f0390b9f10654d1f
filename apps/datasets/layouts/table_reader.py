"""Turns one table's batches into each sensor's readings."""

from collections.abc import Iterator
from datetime import tzinfo

import numpy as np
import pyarrow as pa

from apps.datasets.layouts.clock import Clock, Times
from apps.datasets.layouts.columns import Column
from apps.datasets.layouts.labels import Label, kind_of, unit_within
from apps.datasets.layouts.layout import Layout, Series, code_system, too_many_cells
from apps.datasets.layouts.qualities import combine, quality_of_code, quality_of_flag, quality_of_word, read_code
from apps.datasets.layouts.repeated_hour import RepeatedHour
from apps.datasets.layouts.report import Found, Piece, Report, Unreadable
from apps.datasets.layouts.roster import Roster
from apps.datasets.layouts.rows import MARKER, is_furniture
from apps.datasets.layouts.values import Form, Values, read_values
from apps.datasets.tables.table import Batch, Table, as_text, distinct, groups, texts_of
from apps.datasets.tables.units import read_unit
from apps.datasets.tables.words import clean
from apps.sensors.kinds import UNKNOWN
from apps.sensors.readings import Quality, Readings

# In these units 9999 may be a true reading, so it keeps its number, and is registered as suspect if over a limit.
FINE_UNITS = ("ppm", "Pa", "µg/m3", "kPa", "mA")
FOOTER_ROWS = 8
Rows = np.ndarray | slice


class TableReader:
    def __init__(self, table: Table, layout: Layout, roster: Roster, zone: tzinfo, report: Report) -> None:
        self.table, self.layout, self.roster, self.zone, self.report = table, layout, roster, zone, report
        self.repeated_hour = RepeatedHour()
        self.about = {
            "name": table.name,
            "layout": layout.description,
            "encoding": table.encoding,
            "decimal": layout.decimal,
            "date_order": layout.clocks[0].order,
            "zone": layout.clocks[0].zone or str(zone),
        }
        # What has been parsed of the present batch, since several series may share a column.
        self._times: dict[Clock, Times] = {}
        self._values: dict[int, Values] = {}
        self._qualities: dict[int, np.ndarray] = {}

    def read(self, batch: Batch) -> Iterator[Piece]:
        self._times = {clock: clock.read(batch, self.zone) for clock in self.layout.clocks}
        self._values, self._qualities = {}, {}
        self.report.rows += len(batch) + len(batch.overfull)
        for number, cells in batch.overfull.items():
            self._refuse(number, None, self.table.separator.join(cells), too_many_cells(cells, self.table))
        main = self._times[self.layout.clocks[0]]
        if main.alternative is not main.ms:
            self.repeated_hour.watch(main.ms[main.valid])
        self.about["zone"] = "stated in the file" if main.stated else self.about["zone"]
        untagged = np.zeros(len(batch), bool)
        for series in self.layout.series:
            for rows, words in self._split(batch, series) if len(batch) else ():
                if self.layout.tags and not words["tag"]:
                    untagged[rows] = True
                elif not MARKER.match(words["tag"]):
                    yield from self._read_sensor(batch, series, rows, words)
        self._sort_out(batch, untagged)

    def finish(self) -> Iterator[Piece]:
        yield from self.repeated_hour.release()
        if self.repeated_hour.was_unclear:
            self.report.note(
                "The clocks went back and the order of the rows does not show which pass of the repeated hour some "
                "readings belong to. The first reading of each time was put in the first pass."
            )

    def _split(self, batch: Batch, series: Series) -> Iterator[tuple[Rows, dict[str, str]]]:
        """The rows that share a tag, kind and unit, with those words."""
        layout = self.layout
        keys = [at for at in (*layout.tags, layout.kind, series.unit) if at is not None]
        if not keys:
            yield slice(None), dict.fromkeys(("tag", "name", "kind", "unit"), "")
            return
        codes = distinct(as_text(batch.columns[keys[0]]))[1]
        for at in keys[1:]:
            texts, which = distinct(as_text(batch.columns[at]))
            codes = codes.astype(np.int64) * len(texts) + which
        parts = groups(codes)
        firsts = pa.array([rows[0] for rows in parts], pa.int64())
        named = {"name": layout.name, "kind": layout.kind, "unit": series.unit}
        cells = {at: texts_of(batch.columns[at].take(firsts)) for at in (*keys, layout.name) if at is not None}
        for number, rows in enumerate(parts):
            words = {role: "" if at is None else cells[at][number] for role, at in named.items()}
            yield rows, words | {"tag": " ".join(filter(None, (cells[at][number] for at in layout.tags)))}

    def _sensor(self, batch: Batch, series: Series, rows: Rows, words: dict[str, str]) -> Found:
        label = series.label
        tag = f"{words['tag']} {label.tag}".strip()
        if tag in self.roster.found:
            return self.roster.found[tag]
        unit = _unit(series, words)
        # Places are named after all sorts of things, so one is the last resort.
        clues = (words["kind"], label.kind, f"{tag} {unit}", words["name"])
        kind = next((kind for clue in clues if (kind := kind_of(clue, unit)) != UNKNOWN), kind_of("", unit))
        forms = self._column(batch, next(iter(series.figures.values()))).forms[rows]
        is_switch = Form.SWITCH in forms and Form.NUMBER not in forms
        whole = "" if words["tag"] else label.whole
        return self.roster.sensor(Label(tag, "", unit, kind, whole), words["name"], is_switch)

    def _read_sensor(self, batch: Batch, series: Series, rows: Rows, words: dict[str, str]) -> Iterator[Piece]:
        clock = self._times[series.clock]
        if not clock.valid.all():
            rows = np.arange(len(batch))[rows][clock.valid[rows]]
            if not len(rows):
                return
        sensor = self._sensor(batch, series, rows, words)
        unit = _unit(series, words)
        figures = series.hazardous(sensor.falling)
        sensor.of_statistics |= len(figures) > 1
        if figures != ["value"]:
            self.report.note(f"Of each interval, the {_explain(figures[0], sensor.falling)}.")
        for figure in figures:
            yield from self._read_figure(batch, series, figure, rows, sensor, unit, figure == figures[-1])
            if figure != figures[-1]:
                rows = np.arange(len(batch))[rows][
                    self._column(batch, series.figures[figure]).forms[rows] == Form.BLANK
                ]
                if not len(rows):
                    return

    def _read_figure(
        self, batch: Batch, series: Series, figure: str, rows: Rows, sensor: Found, unit: str, is_last: bool
    ) -> Iterator[Piece]:
        at = series.figures[figure]
        cells = self._column(batch, at)
        values, qualities, forms = cells.values[rows], cells.qualities[rows], cells.forms[rows]
        keep = np.ones(len(values), bool)
        if forms.any():
            values, qualities = self._settle_words(values, qualities, forms, sensor, unit)
            # In a wide table a blank cell is no reading at all. A long table has a row for it, so it is a failed one.
            keep = (forms != Form.BLANK) | (is_last and bool(self.layout.tags) and not series.label.tag)
            for position in np.arange(len(batch))[rows][forms == Form.UNREADABLE]:
                self._refuse(batch.rows[position], at, batch.columns[at][position].as_py(), "is not a number")
        for column in series.qualities:
            stated = self._stated_qualities(batch, column)[rows]
            qualities = combine(qualities, stated)
            keep |= is_last & (stated != Quality.GOOD)
        times, alternative = self._times_of(series, figure, rows)
        readings = Readings(times, values, qualities)
        for code, cell_unit in enumerate(cells.unit_names):
            mine = keep & (cells.units[rows] == code) if len(cells.unit_names) > 1 else keep
            # A bare % after a number only repeats the heading's %LEL.
            own = unit if not cell_unit or (cell_unit, unit) == ("%", "%LEL") else cell_unit
            piece = Piece(sensor, self.roster.unit(sensor, own), readings)
            yield from self._emit(piece, mine, alternative, batch.rows, rows)

    def _settle_words(
        self, values: np.ndarray, qualities: np.ndarray, forms: np.ndarray, sensor: Found, unit: str
    ) -> tuple[np.ndarray, np.ndarray]:
        switch, sentinel = forms == Form.SWITCH, forms == Form.SENTINEL
        if sensor.kind in ("state", "smoke"):
            return values, np.where(switch, Quality.GOOD, np.where(sentinel, Quality.BAD, qualities)).astype(np.uint8)
        unit = self.roster.unit(sensor, unit) or sensor.usual_unit
        no_number = switch if unit in FINE_UNITS else switch | sentinel
        failed = (switch | sentinel) & (qualities == Quality.GOOD)
        return np.where(no_number, np.nan, values), np.where(failed, Quality.BAD, qualities).astype(np.uint8)

    def _times_of(self, series: Series, figure: str, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        start = self._times[series.clock]
        if figure not in series.peak_clocks:
            ms = start.ms[rows]
            return ms, ms if start.alternative is start.ms else start.alternative[rows]
        peak = self._times[series.peak_clocks[figure]]
        ms = np.where(peak.valid[rows], peak.ms[rows], start.ms[rows])
        return ms, np.where(peak.valid[rows], peak.alternative[rows], start.alternative[rows])

    def _emit(
        self, piece: Piece, keep: np.ndarray, alternative: np.ndarray, numbers: np.ndarray, rows: Rows
    ) -> Iterator[Piece]:
        times = piece.readings.times
        if alternative is not times and (alternative != times).any():
            if (keep & (alternative < times)).any():
                self.report.note(
                    f"Some times do not exist in {self.zone}, because the clocks went forward. They were read as "
                    "winter time. If the logger ignores summer time, read the file again with a zone such as UTC+1."
                )
            if (twice := keep & (alternative > times)).any():
                self.repeated_hour.hold(
                    piece._replace(readings=piece.readings[twice]), numbers[rows][twice], alternative[twice]
                )
                keep = keep & ~twice
        if keep.any():
            piece.sensor.unit = piece.sensor.unit or piece.unit
            yield piece if keep.all() else piece._replace(readings=piece.readings[keep])

    def _column(self, batch: Batch, at: int) -> Values:
        if at not in self._values:
            self._values[at] = read_values(batch.columns[at], self.layout.decimal)
        return self._values[at]

    def _stated_qualities(self, batch: Batch, column: Column) -> np.ndarray:
        if column.at not in self._qualities:
            texts, which = distinct(as_text(batch.columns[column.at]))
            found = [self._quality(clean(text), column) for text in texts.to_pylist()]
            self._qualities[column.at] = np.array(found, np.uint8)[which]
        return self._qualities[column.at]

    def _quality(self, text: str, column: Column) -> Quality:
        if (flagged := quality_of_flag(text, column.heading)) is not None:
            return flagged
        if (code := read_code(text)) is not None:
            return quality_of_code(code, code_system(column, self.roster.mapping, text))
        quality = quality_of_word(text) if text.strip("-–") else Quality.GOOD
        # A word that we do not know still alarms, but does not pass for good.
        return Quality.UNCERTAIN if quality is None else quality

    def _sort_out(self, batch: Batch, untagged: np.ndarray) -> None:
        """Lists the rows that have readings but no time or tag."""
        for clock in dict.fromkeys(series.clock for series in self.layout.series):
            valid = self._times[clock].valid
            positions = np.flatnonzero(~valid | untagged)
            if not len(positions):
                continue
            figures = [at for series in self.layout.series if series.clock is clock for at in series.figures.values()]
            end = int(np.flatnonzero(valid).max(initial=-1)) if batch.progress >= 1 else len(batch)
            for position, cells in zip(positions.tolist(), batch.take(positions).cells(), strict=True):
                row, time = int(batch.rows[position]), " ".join(filter(None, (cells[at] for at in clock.columns)))
                if is_furniture(
                    row, cells, self.table, figures, time, is_last=len(batch) - FOOTER_ROWS <= end + 1 <= position
                ):
                    self.report.passed_over.add((self.table.name, row))
                elif valid[position]:
                    self._refuse(row, self.layout.tags[0], "", "names no sensor")
                else:
                    self._refuse(row, clock.columns[0], time, "is not a date and time")

    def _refuse(self, row: int, column: int | None, value: str, reason: str) -> None:
        heading = "" if column is None else self.table.heading(column)
        self.report.refuse(Unreadable(self.table.name, int(row), heading, value[:500], reason))


def _unit(series: Series, words: dict[str, str]) -> str:
    return read_unit(words["unit"]) or series.label.unit or unit_within(f"{words['tag']} {words['kind']}")


def _explain(figure: str, falling: bool) -> str:
    word = {"max": "maximum", "min": "minimum"}.get(figure, figure)
    if figure == ("min" if falling else "max"):
        return f"{word} is stored for sensors that alarm on {'low' if falling else 'high'} values"
    return (
        f"{word} is stored where the file has no {'minimum' if falling else 'maximum'}, so brief peaks may be missing"
    )
