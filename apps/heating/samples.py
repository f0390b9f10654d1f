"""Adding and withdrawing gas samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from apps.heating import series, watch
from apps.heating.gases import GASES, LABELS, UNITS, Gases
from apps.heating.models import Sample, SamplingPoint
from apps.heating.points import MOST_POINTS, same_name, save_point
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from apps.training.runs import Person, name_of
from minesafety.bulk import insert_rows
from minesafety.epoch import MINUTE
from minesafety.refusal import Refusal

# The lowest allows for a drifted zero. Airflow is negative when it is reversed.
RANGES = {"%": (-0.5, 100), "ppm": (-50, 1_000_000), "m³/s": (-2000, 2000)}
HIGHEST_TOTAL = 105  # %
MOST_AHEAD = 10 * MINUTE  # a sample from the future would stay the latest, and hide all that follow
ROWS_PER_COMMIT = 5000
LONGEST_NOTE = 500


@dataclass(frozen=True)
class Batch:
    """Samples from any points, in any order."""

    points: Sequence[str]
    gases: Gases
    notes: Sequence[str]


@dataclass
class Outcome:
    added: int = 0
    known: int = 0
    new_points: list[str] = field(default_factory=list)
    measured: list[str] = field(default_factory=list)  # so that a column that was not understood is noticed

    def __str__(self) -> str:
        known = f" There already: {self.known:,}." * bool(self.known)
        points = f" New sampling points: {', '.join(self.new_points)}." * bool(self.new_points)
        measured = ", ".join(LABELS[name] for name in self.measured)
        return f"Samples added: {self.added:,}.{known}{points} Measured: {measured}."


def first_fault(gases: Gases) -> tuple[int, str] | None:
    """The first row that cannot be an analysis of air, and why."""
    faults = [(np.all([gases.lacks(gas) for gas in GASES], axis=0), "It gives no gas.")]
    for name, unit in UNITS.items():
        (low, high), values = RANGES[unit], gases.amounts[name]
        faults.append(((values < low) | (values > high), f"{LABELS[name]} must be from 0 to {high:,} {unit}."))
    faults += [
        (gases.total() > HIGHEST_TOTAL, f"The gases add up to more than {HIGHEST_TOTAL}%. Check their units."),
        (gases.times > now_ms() + MOST_AHEAD, "Its time is in the future. Check the date and time zone."),
    ]
    return min(((int(rows.argmax()), why) for rows, why in faults if rows.any()), default=None, key=lambda f: f[0])


def add_sample(
    point: SamplingPoint, person: Person, time: int, amounts: Mapping[str, float | None], note: str = ""
) -> Outcome:
    gases = Gases.of([time], amounts)
    if fault := first_fault(gases):
        raise Refusal(fault[1])
    return add_samples(point.site, person, [Batch([point.name], gases, [note])])


def add_samples(site: Site, person: Person, batches: Sequence[Batch], file: str = "") -> Outcome:
    """They have passed `first_fault`. One that is there already is not added again, so files may overlap."""
    outcome, now = Outcome(), now_ms()
    points = _points(site, person, [name for batch in batches for name in dict.fromkeys(batch.points)], outcome)
    outcome.measured = [name for name in UNITS if not all(batch.gases.lacks(name).all() for batch in batches)]
    by_point: dict[SamplingPoint, dict[tuple[Any, ...], str]] = {}
    for batch in batches:
        for name, row, note in zip(batch.points, _rows(batch.gases), batch.notes, strict=True):
            by_point.setdefault(points[name], {}).setdefault(row, note[:LONGEST_NOTE])
    columns = [
        "point_id",
        *series.SAMPLE_FIELDS,
        "note",
        "file",
        "added_by",
        "added_at",
        "withdrawn_by",
        "withdrawn_why",
    ]
    origin = (file, name_of(person), now, "", "")
    for point, notes in by_point.items():
        times = [row[0] for row in notes]
        standing = series.standing_samples(point).filter(time__range=(min(times), max(times)))
        known = set(standing.values_list(*series.SAMPLE_FIELDS))
        rows = [(point.pk, *row, note, *origin) for row, note in notes.items() if row not in known]
        for start in range(0, len(rows), ROWS_PER_COMMIT):
            insert_rows(Sample, columns, rows[start : start + ROWS_PER_COMMIT])
        outcome.added += len(rows)
        watch.check_samples(point)
    outcome.known = sum(len(batch.gases) for batch in batches) - outcome.added
    return outcome


def withdraw(sample: Sample, person: Person, why: str, whole_file: bool = False) -> int:
    """It stays on record, and counts no more. Returns how many were withdrawn."""
    if not why.strip():
        raise Refusal("Say why the sample is withdrawn.")
    site, rows = sample.point.site, Sample.objects.filter(pk=sample.pk, withdrawn_at=None)
    if whole_file and sample.file:
        rows = Sample.objects.filter(point__site=site, file=sample.file, added_at=sample.added_at, withdrawn_at=None)
    points = list(series.points_of(site).filter(pk__in=rows.values("point")))
    record = {"withdrawn_by": name_of(person), "withdrawn_why": why.strip()[:LONGEST_NOTE]}
    count = rows.update(withdrawn_at=now_ms(), **record)
    for point in points:
        watch.check_samples(point)
    return count


def _points(site: Site, person: Person, names: list[str], outcome: Outcome) -> dict[str, SamplingPoint]:
    known = {same_name(point.name): point for point in series.points_of(site)}
    if len(known.keys() | set(map(same_name, names))) > MOST_POINTS:
        raise Refusal(f"That would make more than the limit of {MOST_POINTS} sampling points.")
    for name in names:
        if same_name(name) not in known:
            known[same_name(name)] = save_point(site, None, person, "Named in a file of samples", name=name)
            outcome.new_points.append(name)
    return {name: known[same_name(name)] for name in names}


def _rows(gases: Gases) -> list[tuple[Any, ...]]:
    """With `series.SAMPLE_FIELDS`."""
    amounts = (np.where(np.isnan(values), np.array(None), values).tolist() for values in gases.amounts.values())
    marks = [" ".join(gas for gas, rows in gases.over_range.items() if rows[at]) for at in range(len(gases))]
    return list(zip(gases.times.tolist(), *amounts, marks, strict=True))
