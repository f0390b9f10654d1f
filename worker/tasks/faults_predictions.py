"""Scoring the units in a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apps.equipment.layouts.runs import aligned, named_like
from apps.equipment.models import RunFile
from apps.equipment.uploads import kept
from apps.jobs.models import Job
from apps.training.models import ModelVersion
from minesafety.refusal import Refusal
from worker.ml.faults.data import NORMAL, Assessment
from worker.tasks.faults_data import has_separate_rows, machines_of
from worker.tasks.model_files import load_fitted

if TYPE_CHECKING:
    from worker.tasks.faults_blocks import FleetPredictor

COLUMNS = ["unit", "remaining_life", "low", "high", "risk"]
MOST_ROWS = 20_000


@dataclass(frozen=True)
class Predictions:
    columns: list[str]
    rows: list[list[Any]]
    notes: list[str]


def predictor_of(version: ModelVersion) -> "FleetPredictor":
    return _loaded(version, str(version.file.name))


@lru_cache(maxsize=16)
def _loaded(version: ModelVersion, file_name: str) -> "FleetPredictor":
    """The file's name is in the key because ids come round again after a restore."""
    from worker.tasks.faults_blocks import FleetPredictor  # a mine with health scores alone never loads it

    return FleetPredictor(load_fitted(version))


def guesses_faults(version: ModelVersion) -> bool:
    """A model can be good at remaining life and still unable to tell one type of fault from another."""
    against_chance = (score for score in version.scores if score["baseline_name"] == "chance")
    return version.details.get("kind") == "life" and any(
        one["value"] > one["baseline"] - 1e-6 for one in against_chance
    )


def predict(version: ModelVersion, paths: Sequence[Path], within: float | None, date_order: str = "") -> Predictions:
    """Each unit at its last step, in the order of the file."""
    from apps.equipment.layouts.reader import Reading, read_runs  # slow to import

    runs = read_runs(paths, Reading(version.site.timezone, date_order, needs_outcomes=False))
    predictor, is_life = predictor_of(version), version.details["kind"] == "life"
    if within and within > (predictor.cap or 0):
        reach = f"sees at most {predictor.cap:g} {predictor.unit} ahead" if is_life else "knows no remaining life"
        raise Refusal(f"This model {reach}, so it cannot give the risk within {within:g}.")
    if trained_on := RunFile.objects.filter(dataset=version.dataset).first():
        runs = named_like(runs, trained_on.signals)
    signals = list(predictor.channels) if runs.signals and predictor.channels else runs.signals
    machines = list(machines_of(aligned(runs, signals), signals, not is_life and has_separate_rows(runs)))
    if len(machines) > MOST_ROWS:
        raise Refusal(f"The file has {len(machines):,} units, and the limit is {MOST_ROWS:,}. Split it.")
    said = predictor.assess(machines, within, explain=False)
    if all(each.risk is None and not each.faults for each in said):
        raise Refusal(f"The file holds nothing that this model reads: {', '.join(version.details['modalities'])}.")
    names_faults = len(set(version.details["classes"]) - {NORMAL}) > 1 and not guesses_faults(version)
    rows = [[one.name, *_cells(each, names_faults)] for one, each in zip(machines, said, strict=True)]
    notes = _notes(version, predictor, within)
    if is_life and (partial := [one.name for one, each in zip(machines, said, strict=True) if each.missing]):
        notes.append(f"Some signals have no recent value in these units: {', '.join(partial)[:200]}.")
    return Predictions(COLUMNS + ["fault", "probability"] * names_faults, rows, notes)


def predict_job(job: Job, folder: str, version_id: int, within: float | None, date_order: str) -> dict[str, Any]:
    with kept(folder) as paths:
        job.report(0, "Scoring")
        return vars(predict(ModelVersion.objects.get(pk=version_id), paths, within, date_order))


def _cells(said: Assessment, names_faults: bool) -> list[Any]:
    figures = [(said.remaining_life, 2), (said.low, 2), (said.high, 2), (said.risk, 4)]
    cells: list[Any] = [None if value is None else round(float(value), digits) for value, digits in figures]
    likeliest = next(([name, round(float(chance), 4)] for name, chance in said.faults.items()), ["", None])
    return cells + likeliest * names_faults


def _notes(version: ModelVersion, predictor: "FleetPredictor", within: float | None) -> list[str]:
    notes = [f"Scored with {version}{', trained on simulated data' * version.is_simulated}."]
    if version.details["kind"] == "life":
        unit = predictor.unit
        notes.append(f"Remaining life is in {unit}, with a 90% band; {predictor.cap:g} means that or more.")
        notes.append(f"Risk is the probability of failing within {within or predictor.horizon:g} {unit}.")
    else:
        notes.append("This model learnt from labels, so it gives no remaining life. Risk is that of not being normal.")
    if not version.beats_baseline:
        notes.append("This model is no better than chance. Do not rely on these figures.")
    return notes + version.details.get("warnings", [])
