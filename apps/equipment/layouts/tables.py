"""Tables of units run to failure, and tables with a label column. C-MAPSS and SKAB are two of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from apps.datasets.tables.plain import PlainTable
from apps.datasets.tables.table import Table, groups
from apps.equipment.layouts.columns import Columns
from apps.equipment.layouts.runs import FAULT, MOST_UNITS, NORMAL, Runs, Unit, cmapss_signals
from minesafety.refusal import Refusal

CMAPSS_WIDTH = 26
SKAB_SIGNALS = {"Accelerometer1RMS", "Accelerometer2RMS", "Thermocouple", "Volume Flow RateRMS"}


@dataclass(frozen=True)
class Reading:
    """What a file cannot say for itself."""

    timezone: str = "UTC"
    date_order: str = ""
    needs_outcomes: bool = True  # False for a file that is only to be scored


def read_table(table: Table, name: str, how: Reading) -> Runs:
    """`name` is that of the one unit in a table with no column for units."""
    is_cmapss = not any(table.headings)
    plain = PlainTable(table)
    if is_cmapss:
        _name_cmapss_columns(plain)
    columns = Columns(plain)
    roles, notes = columns.roles, []
    if words := [column for column in columns.others if columns.is_words(column)]:
        notes.append(f"Left out, as they hold no numbers: {', '.join(table.headings[at] for at in words)[:200]}.")
    if columns.unread:
        notes.append(f"Left out, as they are not signals: {', '.join(columns.unread)[:200]}.")
    numeric = [column for column in columns.others if column not in words]
    signals = [table.headings[column] for column in numeric]
    layout = "cmapss" if is_cmapss else "skab" if set(signals) >= SKAB_SIGNALS else _layout(table, roles, how)
    if not signals or len(set(signals)) < len(signals):
        raise Refusal(f"{table.name}: It needs a column of numbers for each signal, and no two with one name.")
    series = _series(columns, how) | {"values": np.column_stack([columns.numbers(at) for at in numeric]).astype("f4")}
    if layout == "skab" and "labels" not in series:
        series["labels"] = np.full(len(plain), NORMAL)  # anomaly-free.csv
    units = [_unit(label, rows, series, columns) for label, rows in _rows_by_unit(columns, name).items()]
    if (
        layout == "labelled"
        and {"unit", "cycle"} <= roles.keys()
        and ("life" in roles or _label_failures(units, table))
    ):
        layout = "runs"
    if layout == "cmapss":
        notes.append("The engines of C-MAPSS and PHM08 are simulated.")
    if layout in ("runs", "cmapss"):
        units = [_run_to_failure(unit, states_life="life" in roles) for unit in units]
    return Runs(layout, signals, units, notes)


def _name_cmapss_columns(plain: PlainTable) -> None:
    table, cells = plain.table, plain.batch.spread().cells()
    width = max(at + 1 for row in cells for at, cell in enumerate(row) if cell)
    if width != CMAPSS_WIDTH:
        raise Refusal(
            f"{table.name}: It has no header, and {width} columns where C-MAPSS has {CMAPSS_WIDTH}. "
            "Add a header such as unit,cycle,vibration,temperature."
        )
    table.headings = ["unit", "cycle", *cmapss_signals(), *table.headings[CMAPSS_WIDTH:]]


def _layout(table: Table, roles: dict[str, int], how: Reading) -> str:
    if "label" in roles:
        return "labelled"
    if {"unit", "cycle"} <= roles.keys() or not how.needs_outcomes:
        return "runs"
    raise Refusal(
        f"{table.name}: It needs the columns unit and cycle, for units run to failure, or else a column label. "
        f"Its columns are: {', '.join(filter(None, table.headings))[:200]}."
    )


def _series(columns: Columns, how: Reading) -> dict[str, np.ndarray]:
    roles, series = columns.roles, {}
    if "cycle" in roles:
        series["cycles"] = columns.numbers(roles["cycle"])
        if (unfit := ~(series["cycles"] >= 0)).any():
            raise columns.refusal(unfit, roles["cycle"], "is not a number of cycles")
    if "time" in roles:
        series["times"] = columns.times(how.timezone, how.date_order)
    if "label" in roles:
        series["labels"] = columns.labels(roles["label"])
    if "life" in roles:
        series["lives"] = columns.numbers(roles["life"])
    return series


def _rows_by_unit(columns: Columns, name: str) -> dict[str, np.ndarray]:
    if (column := columns.roles.get("unit")) is None:
        return {name: np.arange(len(columns.plain))}
    texts = columns.texts(column)
    if (blank := texts == "").any():
        raise columns.refusal(blank, column, "is empty: every row must name its unit")
    codes: dict[str, int] = {}
    # A spreadsheet or pandas may have written unit 1 as 1.0.
    numbered = np.array([codes.setdefault(text.removesuffix(".0")[:200], len(codes)) for text in texts.tolist()])
    if len(codes) > MOST_UNITS:
        raise Refusal(f"{columns.plain.table.name} has {len(codes):,} units, and the limit is {MOST_UNITS:,}.")
    return dict(zip(codes, groups(numbered), strict=True))


def _unit(name: str, rows: np.ndarray, series: dict[str, np.ndarray], columns: Columns) -> Unit:
    if (order := series.get("cycles", series.get("times"))) is not None:
        rows = rows[np.argsort(order[rows], kind="stable")]
    if "cycles" in series:
        rows = _without_repeats(name, rows, series, columns)
    fields: dict[str, Any] = {key: cells[rows] for key, cells in series.items()}
    life_left = float(fields.pop("lives", [np.nan])[-1])
    return Unit(name, life_left=life_left if life_left >= 0 else None, **fields)


def _without_repeats(name: str, rows: np.ndarray, series: dict[str, np.ndarray], columns: Columns) -> np.ndarray:
    repeats = np.flatnonzero(np.diff(series["cycles"][rows]) == 0) + 1
    for at in repeats:
        if not np.array_equal(series["values"][rows[at - 1]], series["values"][rows[at]], equal_nan=True):
            faulty = np.arange(len(columns.plain)) == rows[at]
            raise columns.refusal(faulty, columns.roles["cycle"], f"comes twice for unit {name}, with other values")
    return np.delete(rows, repeats)


def _said(unit: Unit) -> list[str]:
    return [] if unit.labels is None else list(filter(None, unit.labels.tolist()))


def _label_failures(units: list[Unit], table: Table) -> bool:
    """Whether the labels say what each unit failed of, or mark the row at which it did, rather than give its states."""
    labels = list(map(_said, units))
    mixed = {unit.name: sorted(set(own)) for unit, own in zip(units, labels, strict=True) if len(set(own)) > 1}
    name_faults = 2 * len(mixed) <= len(units) and not any(NORMAL in own for own in labels)
    if name_faults and mixed:
        name, (first, second, *_) = next(iter(mixed.items()))
        raise Refusal(f"{table.name}: Unit {name} fails of both “{first}” and “{second}”. Give each unit one fault.")
    mark_ends = all(set(own[:-1]) == {NORMAL} for own in labels) and any(own[-1] != NORMAL for own in labels)
    return name_faults or mark_ends


def _run_to_failure(unit: Unit, states_life: bool) -> Unit:
    last = (_said(unit) or [""])[-1]
    life_left = unit.life_left if states_life else None if last == NORMAL else 0
    return replace(unit, labels=None, life_left=life_left, fault="" if last in (NORMAL, FAULT) else last)
