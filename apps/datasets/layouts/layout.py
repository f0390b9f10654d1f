"""A table's layout as a list of series. A wide table has one for each sensor; a long one has one, split by its tags."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath

from apps.datasets.layouts.clock import Clock, clock_of, find_clock
from apps.datasets.layouts.columns import FIGURES, Column, kinds_share_tags
from apps.datasets.layouts.labels import Label, kind_of
from apps.datasets.layouts.mapping import Mapping
from apps.datasets.layouts.qualities import CODE_SYSTEMS, quality_of_flag, read_code, system_named_by
from apps.datasets.layouts.values import Form, read_cell
from apps.datasets.tables.numbers import find_decimal_mark
from apps.datasets.tables.table import NotData, Question, Table
from apps.datasets.tables.words import fold
from apps.sensors.kinds import UNKNOWN
from minesafety.refusal import Refusal


@dataclass
class Series:
    label: Label
    clock: Clock
    figures: dict[str, int] = field(default_factory=dict)  # value, max, mean or min: its column
    peak_clocks: dict[str, Clock] = field(default_factory=dict)  # max or min: when it occurred
    qualities: list[Column] = field(default_factory=list)
    unit: int | None = None

    def hazardous(self, falling: bool) -> list[str]:
        """Its figures, the one to store first. The others stand in where that is blank."""
        order = ("min", "value", "mean", "max") if falling else ("max", "value", "mean", "min")
        return [figure for figure in order if figure in self.figures]


@dataclass
class Layout:
    columns: list[Column]
    series: list[Series]
    tags: list[int]  # in a long table, the columns that together make a sensor's tag
    name: int | None
    kind: int | None
    decimal: str

    @property
    def clocks(self) -> list[Clock]:
        return list(dict.fromkeys(c for series in self.series for c in (series.clock, *series.peak_clocks.values())))

    @property
    def description(self) -> str:
        shape = "A row for each reading" if self.tags else "A column for each sensor"
        statistics = any(series.figures.keys() - {"value"} for series in self.series)
        return f"{shape}, with interval statistics" if statistics else shape


def find_layout(table: Table, columns: list[Column], mapping: Mapping) -> Layout:
    if not len(table.sample):
        for number, cells in table.sample.overfull.items():
            raise Refusal(f"Row {number} {too_many_cells(cells, table)}.")
        raise NotData("There are no readings: no rows follow the header.")
    clock = find_clock(table, columns)
    tags = _having(columns, "tag") + (_having(columns, "kind")[:1] if kinds_share_tags(columns) else [])
    series = _find_series(table, columns, clock, is_long=bool(tags))
    for role in ("quality", "unit", "max_time", "min_time"):
        for column in _having(columns, role):
            _attach(column, _owners(column, columns, series))
    for each in series:
        each.qualities = _usable_qualities(each.qualities, mapping)
    name, kind = (next((column.at for column in _having(columns, role)), None) for role in ("name", "kind"))
    if kind is None and tags:
        kind = next((column.at for column in columns if column.said == "kind"), None)
    samples = (cell for column in columns if column.role in FIGURES for cell in column.filled)
    decimal = mapping.decimal or find_decimal_mark(samples, table.separator)
    layout = Layout(columns, series, [column.at for column in tags], name, kind, decimal)
    _leave_out_unused_times(layout)
    return layout


def too_many_cells(cells: list[str], table: Table) -> str:
    hint = "; decimal commas need quotes or another separator" if table.separator == "," else ""
    return f"has {len(cells)} cells, but the header has {len(table.headings)}{hint}"


def code_system(column: Column, mapping: Mapping, code: str) -> str:
    if system := mapping.quality_codes or system_named_by(column.heading):
        return system
    message = (
        f"The column “{column.heading}” holds quality codes such as {code}, and 0 is good in some systems and bad in "
        "others. Which system wrote them?"
    )
    raise Question(message, "quality_codes", CODE_SYSTEMS)


def _having(columns: list[Column], *roles: str) -> list[Column]:
    return [column for column in columns if column.role in roles]


def _find_series(table: Table, columns: list[Column], clock: Clock, is_long: bool) -> list[Series]:
    figures = _sensor_columns(columns, is_long)
    if not figures:
        raise NotData("There are no readings: no column holds numbers.")
    clocks = _own_clocks(columns, figures)
    in_several_units = Counter(tag for tag, _ in {(c.label.tag, c.label.unit) for c in figures if c.label.unit})
    found: list[Series] = []
    for column in figures:
        label = column.label
        if not column.heading and column.at - 1 in {own.date for own in clocks.values()}:
            label = columns[column.at - 1].label  # the tag heads the pair of columns
        if label.tag and in_several_units[label.tag] > 1:
            label = label._replace(tag=f"{label.tag} ({label.unit})", whole=column.heading)
        if not label.tag and not is_long:
            label = _lone_label(table, column, figures)
        series = next((s for s in found if s.label.tag == label.tag and column.role not in s.figures), None)
        if series is None:
            found.append(series := Series(label, clocks.get(column.at, clock)))
        series.label = series.label if series.label.unit else label
        series.figures[column.role] = column.at
    _number_twins(found)
    if is_long and len(found) == 1:
        found[0].label = found[0].label._replace(tag="")
    return found


def _number_twins(found: list[Series]) -> None:
    """Two columns with one heading and the same times are two sensors."""
    seen: Counter[tuple[str, Clock]] = Counter()
    for series in (series for series in found if series.label.tag):
        seen[series.label.tag, series.clock] += 1
        if (number := seen[series.label.tag, series.clock]) > 1:
            tag = f"{series.label.tag} ({number})"
            series.label = series.label._replace(tag=tag, whole=tag)


def _sensor_columns(columns: list[Column], is_long: bool) -> list[Column]:
    figures = _having(columns, *FIGURES)
    tags = {column.label.tag for column in figures if column.label.role not in ("warning", "alarm")}
    has_own_value = is_long and any(column.heading and not column.label.tag for column in figures)
    for column in (column for column in columns if not column.chosen):
        label = column.label
        if column.role == "quality" and label.tag and label.tag not in tags and not column.said and not is_long:
            # "Fan status" is a sensor of its own, unless there is a column "Fan".
            column.role, column.label = "value", Label(label.whole, whole=label.whole, kind="state")
        elif column.role == "value" and label.tag and label.role in ("warning", "alarm", "time"):
            column.role = "ignore" if label.tag in tags or has_own_value else "value"
            column.label = label._replace(tag=label.whole)
        elif column.role in FIGURES and has_own_value and label.tag and label.kind == UNKNOWN:
            column.role = "ignore"
    return _having(columns, *FIGURES)


def _own_clocks(columns: list[Column], figures: list[Column]) -> dict[int, Clock]:
    """Trend exports give each sensor its own time column, just before its values."""
    before = [columns[column.at - 1] for column in figures if column.at]
    times = [column for column in before if column.role == "time" and column.spelling and column.spelling.has_date]
    if len(times) < 2:
        return {}
    clocks = {time.at: clock_of(time) for time in times}
    return {c.at: clocks[max((at for at in clocks if at < c.at), default=times[0].at)] for c in figures}


def _lone_label(table: Table, column: Column, figures: list[Column]) -> Label:
    """A column called "Value" takes its tag from a title such as "Sensor: T1", or else from its sheet or file."""
    if not column.heading and len(figures) > 1:
        if column.chosen:
            return Label(table.heading(column.at))
        message = f"Column {column.at + 1} holds numbers such as {column.filled[0]} but has no heading. What is it?"
        raise Question(message, "columns", {})
    tag = table.titled("tag") or PurePath(table.name.split(": ")[-1].removesuffix(".gz")).stem
    kind = column.label.kind if column.label.kind != UNKNOWN else kind_of(tag, column.label.unit)
    return column.label._replace(tag=tag, kind=kind, whole=tag)


def _owners(column: Column, columns: list[Column], series: list[Series]) -> list[Series]:
    """The series that a column of qualities, units or peak times speaks of."""
    if named := [each for each in series if column.label.tag and fold(each.label.tag) == fold(column.label.tag)]:
        return named
    before = [each for each in series if min(each.figures.values()) < column.at]
    alike = [other for other in columns if other.role == column.role and other.said == column.said]
    is_among_them = 0 < len(before) < len(series)
    return before[-1:] if before and (is_among_them or len(alike) >= len(series)) else series


def _attach(column: Column, owners: list[Series]) -> None:
    for series in owners:
        if column.role == "quality":
            series.qualities.append(column)
        elif column.role == "unit":
            series.unit = column.at
        else:
            series.peak_clocks[column.role.removesuffix("_time")] = clock_of(column)


def _usable_qualities(columns: list[Column], mapping: Mapping) -> list[Column]:
    """Codes that name their system make other codes needless. Any that are left must be explained."""
    coded = [column for column in columns if any(_is_code(cell, column) for cell in column.filled)]
    best = min(coded, key=lambda column: (not column.chosen, not system_named_by(column.heading)), default=None)
    for column in coded:
        column.role = "quality" if column is best else "ignore"
    if best:
        code_system(best, mapping, next(cell for cell in best.filled if read_code(cell) is not None))
    for column in columns:
        if column.filled and all(read_cell(cell).form == Form.UNREADABLE for cell in column.filled) and not column.said:
            column.role = "quality" if column.chosen else "ignore"
    return [column for column in columns if column.role == "quality"]


def _is_code(cell: str, column: Column) -> bool:
    return read_code(cell) is not None and quality_of_flag(cell, column.heading) is None


def _leave_out_unused_times(layout: Layout) -> None:
    used = {at for clock in layout.clocks for at in clock.columns}
    for column in layout.columns:
        if column.at not in used and column.role not in ("tag", "name", "kind", "unit", "quality", *FIGURES):
            column.role = "ignore"
