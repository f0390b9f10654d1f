"""Tables laid out for a reader of paper, rearranged so that each row holds all that is known of its readings."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apps.datasets.layouts.labels import kind_of
from apps.datasets.tables.header import cell_type
from apps.datasets.tables.spellings import spelling_in
from apps.datasets.tables.table import Batch, Numeric, Table, stated_in
from apps.datasets.tables.units import is_unit
from apps.datasets.tables.words import role_of
from apps.sensors.kinds import UNKNOWN

DATE = re.compile(r"(?<!\d)\d{1,4}[-/.年]\w{1,9}[-/.月]\d{1,4}日?")
Facts = dict[str, str]  # by the heading of the column that each will fill


def rearranged(table: Table) -> Table:
    return _with_titles_as_columns(_with_times_as_rows(table))


def _with_times_as_rows(table: Table) -> Table:
    """For a row for each sensor and a column for each time."""
    times = [at for at, heading in enumerate(table.headings) if cell_type(heading) == "time"]
    others = [at for at in range(len(table.headings)) if at not in times and _is_about_sensor(table, at)]
    if len(times) < 2 or not others:
        return table

    def read() -> Iterator[Batch]:
        for batch in table.batches():
            each = np.tile(np.arange(len(batch)), len(times))
            moments = pa.array([table.headings[at] for at in times]).take(np.repeat(np.arange(len(times)), len(batch)))
            values = pa.concat_arrays([batch.columns[at] for at in times])
            columns = [*(batch.columns[at].take(each) for at in others), moments, values]
            yield replace(batch, rows=batch.rows[each], columns=columns).take(_rows_where(pc.not_equal(values, "")))

    headings = [table.headings[at] for at in others] + ["Time", "Value"]
    return replace(table, headings=headings, read=read, units=[], numeric=Numeric())


def _is_about_sensor(table: Table, at: int) -> bool:
    role = role_of(table.headings[at])
    return role in ("tag", "name", "kind", "unit", "time") or (not role and at == 0)


def _with_titles_as_columns(table: Table) -> Table:
    """For a date, tag or unit that stands above the rows that it speaks of, perhaps anew for each block of them."""
    if not any(map(any, table.titles)) or not table.headings:
        return table
    first = _wanted(table, _facts(table.titles))
    if not first:
        return table

    def read() -> Iterator[Batch]:
        facts = dict(first)
        for batch in table.batches():
            starts, blocks = [], [facts]
            for position, cells in _title_rows(batch):
                if found := _facts([cells]):
                    starts.append(position)
                    blocks.append(facts := _updated(facts, found))
            block = np.searchsorted(starts, np.arange(len(batch)))
            added = [pa.array([each[name] for each in blocks]).take(block) for name in first]
            kept = np.delete(np.arange(len(batch)), starts)
            yield replace(batch, columns=batch.columns + added).take(kept)

    return replace(table, headings=[*table.headings, *first], read=read, numeric=Numeric())


def _updated(facts: Facts, found: Facts) -> Facts:
    """What was said of one sensor does not carry over to the next."""
    is_next = found.get("Tag", facts.get("Tag")) != facts.get("Tag")
    return facts | (dict.fromkeys(["Name", "Kind", "Unit"], "") if is_next else {}) | found


def _wanted(table: Table, facts: Facts) -> Facts:
    """Those that the table's own columns leave open."""
    roles = set(map(role_of, table.headings))
    cells = {cell for row in table.sample.take(np.arange(min(len(table.sample), 3))).cells() for cell in row}
    spellings = [spelling for cell in cells if cell_type(cell) == "time" and (spelling := spelling_in(cell))]
    is_undated = bool(spellings) and not any(spelling.has_date for spelling in spellings) and "year" not in roles
    wanted = {"Date"} if is_undated and "Date" in facts else set()
    if roles & {"value", "max", "mean", "min"} and not roles & {"tag", "name"}:
        later = [_facts([cells]) for _, cells in _title_rows(table.sample)]
        # A bare line such as "Methane report" is a tag only if another block has one like it.
        if table.titled("tag") or ("Tag" in facts and {each.get("Tag") for each in later} - {None, facts["Tag"]}):
            wanted |= {"Tag", "Name"} | {name for name in ("Kind", "Unit") if name.lower() not in roles}
    return {name: facts.get(name, "") for name in sorted(wanted)}


def _title_rows(batch: Batch) -> Iterator[tuple[int, list[str]]]:
    """The rows that start with a word or a date, and hold no time of day."""
    worded = _rows_where(pc.match_substring_regex(batch.columns[0], r"^\s*([^\s\d]|\d+[-/.年][^:]*$)"))
    for position, cells in zip(worded.tolist(), batch.take(worded).cells(), strict=True):
        if not any(cell_type(cell) == "time" and ":" in cell for cell in cells):
            yield position, cells


def _facts(rows: list[list[str]]) -> Facts:
    cells = [cell for row in rows for cell in row if cell]
    facts = {name: stated_in(rows, name.lower()) for name in ("Tag", "Name", "Kind", "Unit")}
    if not facts["Tag"] and cells and [cells[-1]] in ([cell for cell in row if cell] for row in rows):
        bare = cells[-1]
        if not re.search("[:：=]", bare) and (kind_of(bare) != UNKNOWN or re.fullmatch(r"[A-Z]{1,4}[-_]?\d+", bare)):
            facts["Tag"] = bare
    facts["Unit"] = facts["Unit"] if is_unit(facts["Unit"]) else ""
    # Only a date that is called so, or stands alone: another may be the day on which the report was printed.
    dates = DATE.findall(stated_in(rows, "time") or (cells[0] if len(cells) == 1 and DATE.fullmatch(cells[0]) else ""))
    facts["Date"] = dates[0] if len(set(dates)) == 1 else ""
    return {name: value for name, value in facts.items() if value}


def _rows_where(mask: pa.Array) -> np.ndarray:
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False))
