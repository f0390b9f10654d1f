"""Curves to and from files with the columns `curve,time,value,label`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from django.db import transaction

from apps.anomalies.causes import folded, spellings
from apps.anomalies.labels import new_label, record
from apps.anomalies.models import Episode, Label, Origin
from apps.anomalies.points import highest_at_each_time, packed
from apps.anomalies.sets import mark_changed
from apps.datasets.models import Dataset
from apps.sensors import clock
from apps.sensors.readings import from_ms
from apps.training.runs import Person
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines

if TYPE_CHECKING:
    from apps.datasets.tables.plain import PlainTable

MOST_CURVES, LARGEST_BYTES, LARGEST_NUMBER = 20_000, 256 * 2**20, 1e13
HEADER = ("curve", "time", "value", "label", "labelled_by", "labelled_at")


@dataclass(frozen=True)
class Said:
    """A label as a file gives it. Its author and time may be blank."""

    label: str
    by: str
    at: datetime | None


@dataclass(frozen=True)
class FileCurve:
    name: str
    times: np.ndarray
    values: np.ndarray
    is_dated: bool
    said: Said


@dataclass
class Outcome:
    added: int = 0
    labelled: int = 0
    unchanged: int = 0

    def __str__(self) -> str:
        return f"{self.added:,} curves added, {self.labelled:,} labels recorded, {self.unchanged:,} there already."


def open_table(path: Path, columns: list[str], name: str) -> "PlainTable":
    from apps.datasets.tables.plain import read_plain  # slow to import

    if path.is_file() and path.stat().st_size > LARGEST_BYTES:
        raise Refusal(f"{name or path.name} is larger than the limit of {LARGEST_BYTES >> 20} MB. Split it.")
    return read_plain(path, columns, name=name)


def optional_texts(table: "PlainTable", column: str) -> np.ndarray:
    return table.texts(column) if table.has(column) else np.full(len(table), "", object)


def sayings(table: "PlainTable", rows: list[int]) -> list[Said]:
    labels, authors, moments = (optional_texts(table, column) for column in HEADER[3:])
    said = []
    for row in rows:
        try:
            at = datetime.fromisoformat(moments[row]) if moments[row] else None
        except ValueError:
            raise table.refusal(row, "labelled_at", "is not a time like 2026-03-14T08:00:00+08:00") from None
        said.append(Said(labels[row], authors[row], at and at.replace(tzinfo=at.tzinfo or UTC)))
    return said


def read_curves(path: Path, timezone: str, name: str = "", date_order: str = "") -> list[FileCurve]:
    """In the order of their first rows. Rows may come in any order, and one without a value is a gap."""
    table = open_table(path, ["curve", "time", "value"], name)
    _drop_padding(table)
    names, labels = table.texts("curve"), optional_texts(table, "label")
    times = table.seconds("time", timezone=timezone, date_order=date_order)
    values = table.numbers("value", allow_blank=True)
    for column, faulty, complaint in (
        ("curve", names == "", "is empty: every row must name its curve"),
        ("time", np.abs(times) > LARGEST_NUMBER, "is too large to be seconds"),
        ("value", np.abs(values) > LARGEST_NUMBER, "is too large to be a reading"),
    ):
        if faulty.any():
            raise table.refusal(int(faulty.argmax()), column, complaint)
    groups: dict[str, list[int]] = defaultdict(list)
    for row, curve in enumerate(names.tolist()):
        groups[curve].append(row)
    if len(groups) > MOST_CURVES:
        raise Refusal(f"The file has {len(groups):,} curves, and the limit is {MOST_CURVES:,}. Split it.")
    is_dated = bool(times.min() >= 1e8 and times.max() < 7e9)  # from 1973 to 2191
    said = sayings(table, [_labelled_row(table, labels, rows) for rows in groups.values()])
    curves = []
    for (curve, rows), saying in zip(groups.items(), said, strict=True):
        known = np.array(rows)[~np.isnan(values[rows])]
        if not len(known):
            raise table.refusal(rows[0], "curve", "has no values")
        curves.append(FileCurve(curve, *highest_at_each_time(times[known], values[known]), is_dated, saying))
    return curves


def _drop_padding(table: "PlainTable") -> None:
    """NumPy and MATLAB fill out curves of unequal length with NaN."""
    names, padding = table.texts("curve"), np.isin(table.texts("value"), ["NaN", "nan"])
    if empty := set(names[padding]) - {*names[~padding], ""}:
        raise table.refusal(names.tolist().index(min(empty)), "curve", "has no values")
    if not padding.all():
        table.batch = table.batch.take(np.flatnonzero(~padding))


def _labelled_row(table: "PlainTable", labels: np.ndarray, rows: list[int]) -> int:
    """A curve's label may stand on every row or on just one."""
    firsts = dict(zip(labels[rows[::-1]].tolist(), rows[::-1], strict=True))
    first, *others = sorted(row for label, row in firsts.items() if label) or rows[:1]
    for row in others:
        if folded(labels[row]) != folded(labels[first]):
            raise table.refusal(row, "label", f"differs from “{labels[first]}” on an earlier row of the same curve")
    return first


def import_curves(dataset: Dataset, curves: list[FileCurve], person: Person, overwrite: bool = False) -> Outcome:
    """All or nothing. A curve that the set has already is not added again; another of the same name is numbered."""
    fresh = [_episode(dataset, curve) for curve in curves]
    with transaction.atomic():
        Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
        spelt = spellings(dataset, list(dict.fromkeys(curve.said.label for curve in curves)))
        held = list(Episode.objects.filter(dataset=dataset).listed().select_for_update(of=["self"]))
        names = {curve_name(episode) for episode in held}
        twins = {
            (name, each.digest): each for each in held for name in (curve_name(each), each.name.rsplit(" (", 1)[0])
        }
        added, first_labels, changes = [], [], []
        for episode, curve in zip(fresh, curves, strict=True):
            if twin := twins.get((curve.name, episode.digest)):
                changes += imported_label(twin, curve.said, spelt, person, overwrite)
                continue
            episode.name = _unused(curve.name, names)
            added.append(episode)
            first_labels += imported_label(episode, curve.said, spelt, person, overwrite)
        Episode.objects.bulk_create(added, batch_size=500)
        Label.objects.bulk_create(first_labels, batch_size=500)
        record(changes)
        mark_changed(dataset)
    return Outcome(len(added), len(first_labels) + len(changes), len(curves) - len(added) - len(changes))


def imported_label(episode: Episode, said: Said, spelt: dict[str, str], person: Person, overwrite: bool) -> list[Label]:
    """The label to record, if the file says anything new."""
    label = spelt[said.label]
    if not label or label == episode.label:
        return []
    if episode.label and not overwrite:
        raise Refusal(
            f"The file labels {curve_name(episode)} “{label}”, but {episode.labelled_by} labelled it "
            f"“{episode.label}”. Nothing was imported. To replace such labels, choose overwrite (--overwrite)."
        )
    return [new_label(episode, label, said.by or person, said.at)]


def _episode(dataset: Dataset, curve: FileCurve) -> Episode:
    start, end = (round(1000 * time) for time in curve.times[[0, -1]])
    fields = {"start_time": start, "end_time": end, "peak": curve.values.max(), **packed(curve.times, curve.values)}
    return Episode(dataset=dataset, origin=Origin.IMPORTED, is_dated=curve.is_dated, **fields)


def _unused(name: str, names: set[str]) -> str:
    found, number = name, 1
    while found in names:
        found = f"{name} ({(number := number + 1)})"
    names.add(found)
    return found


def curve_name(episode: Episode) -> str:
    return f"{episode} {episode.dataset.site.iso(from_ms(episode.start_time))}" if episode.sensor else episode.name


def label_cells(episode: Episode) -> tuple[str, str, str]:
    return (
        episode.label,
        episode.labelled_by,
        episode.dataset.site.iso(episode.labelled_at) if episode.labelled_at else "",
    )


def curves_csv(dataset: Dataset) -> Iterator[str]:
    episodes = (
        Episode.objects.filter(dataset=dataset).current().select_related("sensor", "dataset__site").order_by("id")
    )
    dated = not episodes.filter(is_dated=False).exists()  # a column holds timestamps or seconds, never both

    def rows() -> Iterator[tuple[Any, ...]]:
        for episode in episodes.iterator(chunk_size=100):
            (times, values), name, cells = episode.points, curve_name(episode), label_cells(episode)
            shown = clock.iso(np.round(times * 1000).astype(np.int64), dataset.site.zone) if dated else times
            for row, (time, value) in enumerate(zip(shown.tolist(), values.tolist(), strict=True)):
                yield name, time, value, *(cells if row == 0 else (episode.label, "", ""))

    return csv_lines(HEADER, rows())
