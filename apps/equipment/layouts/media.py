"""Recordings and photos, with a `labels.csv` that has the columns file and label."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from apps.datasets.tables.plain import PlainTable, read_plain
from apps.equipment.layouts.columns import spelt_labels
from apps.equipment.layouts.members import Member
from apps.equipment.layouts.runs import Runs, Unit
from apps.equipment.sound import SOUND_SUFFIXES
from minesafety.images import PICTURE_SUFFIXES
from minesafety.refusal import Refusal

FILE_COLUMNS = ("file", "filename", "path", "image", "picture", "photo", "recording", "clip")
GROUP_COLUMNS = ("group", "configuration", "machine", "unit")


def is_media(member: Member) -> bool:
    return member.file.endswith(SOUND_SUFFIXES + PICTURE_SUFFIXES)


def read_media(members: Sequence[Member], needs_labels: bool) -> Runs:
    files = [member for member in members if is_media(member)]
    listing = next((member for member in members if member.place.stem.lower() == "labels"), None)
    if listing is None and needs_labels:
        raise Refusal("Recordings and photos need a labels.csv beside them, with the columns file and label.")
    if listing is None or not needs_labels:
        return Runs("media", [], [_unit(member) for member in files])
    table = read_plain(listing.path, ["label"], name=listing.name)
    labels = spelt_labels(table.texts("label").tolist())
    group_column = next(filter(table.has, GROUP_COLUMNS), None)
    groups = table.texts(group_column) if group_column else [""] * len(table)
    units: dict[Member, Unit] = {}
    for row, member in enumerate(_listed(table, files)):
        if not labels[row]:
            raise table.refusal(row, "label", "is empty")
        unit = _unit(member, labels[row], groups[row])
        if units.setdefault(member, unit).labels != unit.labels:
            raise table.refusal(row, "label", "differs from the label that an earlier row gives the same file")
    unlisted = len(files) - len(units)
    notes = [f"Left out, as {listing.place.name} does not list them: {unlisted:,} files."] if unlisted else []
    return Runs("media", [], list(units.values()), notes)


def _listed(table: PlainTable, files: Sequence[Member]) -> list[Member]:
    """The file that each row names, by any ending of its path that no other file shares."""
    column = next(filter(table.has, FILE_COLUMNS), FILE_COLUMNS[0])
    by_ending = defaultdict(list)
    for member in files:
        parts = str(member.place).lower().split("/")
        for start in range(len(parts)):
            by_ending["/".join(parts[start:])].append(member)
    listed = []
    for row, name in enumerate(table.texts(column).tolist()):
        found = by_ending[name.lower().replace("\\", "/").removeprefix("./")]
        if len(found) != 1:
            raise table.refusal(row, column, "fits several files" if found else "is not a recording or photo here")
        listed += found
    return listed


def _unit(member: Member, label: str = "", group: str = "") -> Unit:
    content, is_sound = member.path.read_bytes(), member.file.endswith(SOUND_SUFFIXES)
    sound, picture = (content, None) if is_sound else (None, content)
    labels = np.array([label]) if label else None
    return Unit(str(member.place), np.empty((1, 0), "f4"), labels=labels, group=group, sound=sound, picture=picture)
