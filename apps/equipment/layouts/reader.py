"""Tells which layout some files are in, and reads them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from apps.datasets.tables.files import open_tables
from apps.equipment.layouts import published
from apps.equipment.layouts.media import is_media, read_media
from apps.equipment.layouts.members import Member, unpacked
from apps.equipment.layouts.runs import Runs, joined
from apps.equipment.layouts.tables import Reading, read_table
from minesafety.refusal import Refusal

TO_FAILURE = ("runs", "cmapss")


def read_runs(paths: Sequence[Path], how: Reading | None = None) -> Runs:
    """Files, folders and archives that together make one set."""
    how = how or Reading()
    with unpacked([*paths, *(other for path in paths for other in published.companions(path))]) as members:
        names = {member.file for member in members}
        if any(map(published.TEP_FILE.fullmatch, names)):
            return joined([published.read_tep(members)])
        if names & {published.SECOM_DATA, published.SECOM_LABELS}:
            return joined([published.read_secom(members, how.needs_outcomes)])
        if any(map(is_media, members)):
            return joined([read_media(members, how.needs_outcomes)])
        parts = list(_tables(members, how))
    if not parts:
        raise Refusal(f"{members[0].name} holds only the answers. Give it together with its test file.")
    if len({runs.layout in TO_FAILURE for _, runs in parts}) > 1:
        raise Refusal("Some of these tables are runs to failure, and others have labels. Import them apart.")
    return joined([_named_apart(runs, name) if len(parts) > 1 else runs for name, runs in parts])


def _tables(members: Sequence[Member], how: Reading) -> Iterator[tuple[str, Runs]]:
    for member in members:
        if published.LIVES_LEFT.fullmatch(member.file):
            continue
        with open_tables(member.path, member.name) as contents:
            table = max(contents.tables, key=lambda table: table.size)  # a workbook's other sheets are notes
            name = str(member.place.with_suffix(""))
            runs = read_table(table, name, how)
        yield name, published.with_true_lives(runs, member, members) if how.needs_outcomes else runs


def _named_apart(runs: Runs, file: str) -> Runs:
    """Every file has a unit 1."""
    units = [unit if unit.name == file else replace(unit, name=f"{file} {unit.name}") for unit in runs.units]
    return replace(runs, units=units)
