"""Data sets for fault models: those that are imported, and the one for each kind of machine that is its log."""

import uuid
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Count, QuerySet

from apps.datasets.datasets import get_or_create_dataset
from apps.datasets.models import Dataset
from apps.equipment import packing, sound
from apps.equipment.layouts.runs import MOST_UNITS, MOST_VALUES, Runs, aligned
from apps.equipment.models import TASK, Entry, Machine, RunFile
from apps.sites.models import Site
from apps.training.models import Activation, ModelVersion
from apps.training.runs import Person, name_of
from minesafety import images
from minesafety.refusal import Refusal

LOG_KINDS = {f"{kind}-log": kind for kind in Machine.Kind.values}  # by the data set's name
HOLDS = dict.fromkeys(["runs", "cmapss"], "runs to failure") | {"media": "recordings or photos"}


def sets_of(site: Site) -> QuerySet[Dataset]:
    return site.datasets.filter(task=TASK)


def log_name(kind: str) -> str:
    return f"{kind}-log"


def log_set(site: Site, kind: str) -> Dataset:
    return get_or_create_dataset(log_name(kind), TASK, site)[0]


def holds(layout: str) -> str:
    return HOLDS.get(layout, "labelled rows")


@dataclass(frozen=True)
class Overview:
    dataset: Dataset
    files: list[RunFile]
    kind: str  # of machine, if the set is their log
    failures: int
    version: ModelVersion | None  # the active one


def overviews(site: Site) -> list[Overview]:
    failures = Entry.objects.filter(machine__site=site, event=Entry.Event.FAILURE, withdrawn_at=None).order_by()
    logged = dict(failures.values_list("machine__kind").annotate(Count("pk")))
    active, found = active_versions(site), []
    for dataset in sets_of(site).prefetch_related("run_files"):
        files, kind = list(dataset.run_files.all()), LOG_KINDS.get(dataset.name, "")
        count = logged.get(kind, 0) + sum(record.failures for record in files)
        found.append(Overview(dataset, files, kind, count, active.get(dataset.pk)))
    return found


def active_versions(site: Site) -> dict[int | None, ModelVersion]:
    """By the id of their data set."""
    standing = Activation.objects.filter(site=site, task=TASK, undone_at=None).order_by("id")
    newest = dict(standing.values_list("dataset", "version")).values()
    return {
        each.dataset_id: each for each in ModelVersion.objects.filter(pk__in=newest).select_related("dataset", "site")
    }


def import_runs(site: Site, dataset_name: str, runs: Runs, name: str, person: Person) -> tuple[Dataset, str]:
    """All or nothing. Returns the data set, and what came of it in words. No unit is added twice."""
    if dataset_name.strip() in LOG_KINDS:
        raise Refusal(f"“{dataset_name}” is kept for the machines' own log. Choose another name.")
    _check_media(runs)
    earlier = list(RunFile.objects.filter(dataset__site=site, dataset__name=dataset_name.strip()))
    added = _new_part(runs, earlier)
    record = _record(added, name, person) if added.units else None
    try:
        with transaction.atomic():
            dataset, is_new = get_or_create_dataset(dataset_name, TASK, site)
            Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)
            if list(dataset.run_files.all()) != earlier:
                raise Refusal(f"Another import changed “{dataset}” meanwhile. Import this again.")
            if record:
                record.dataset = dataset
                record.save()
    except Refusal:
        if record:
            record.file.delete(save=False)
        raise
    said = [f"Created the data set “{dataset}” in {site.slug}."] * is_new
    return dataset, " ".join([*said, _outcome(record, len(runs.units) - len(added.units)), *runs.notes])


def remove_file(record: RunFile) -> None:
    """Models that were trained on it stay as they are."""
    record.delete()
    record.file.delete(save=False)


def stored_runs(dataset: Dataset, until: datetime) -> list[Runs]:
    """Each import that had been made by then."""
    found = []
    for record in dataset.run_files.filter(created_at__lte=until):
        try:
            with record.file.open("rb") as file:
                found.append(Runs(record.layout, record.signals, packing.unpack_units(file.read())))
        except FileNotFoundError:
            raise Refusal(f"{record.name} is missing from the data folder. Remove it, and import it again.") from None
    return found


def _new_part(runs: Runs, earlier: list[RunFile]) -> Runs:
    if earlier:
        if holds(earlier[0].layout) != holds(runs.layout):
            raise Refusal(f"That data set holds {holds(earlier[0].layout)}, and these are {holds(runs.layout)}.")
        runs = replace(runs, units=aligned(runs, earlier[0].signals, exactly=True), signals=earlier[0].signals)
    known = {digest for record in earlier for digest in record.digests}
    units = [unit for digest, unit in {packing.digest(one): one for one in runs.units}.items() if digest not in known]
    rows = sum(record.rows for record in earlier) + sum(len(unit.values) for unit in units)
    if len(known) + len(units) > MOST_UNITS or rows * len(runs.signals) > MOST_VALUES:
        raise Refusal(f"A data set holds at most {MOST_UNITS:,} units and {MOST_VALUES:,} values.")
    return replace(runs, units=units)


def _check_media(runs: Runs) -> None:
    for unit in runs.units:
        if unit.sound is not None:
            sound.decode(unit.sound, unit.name)
        if unit.picture is not None:
            images.inspect(unit.picture, unit.name)


def _record(runs: Runs, name: str, person: Person) -> RunFile:
    labels = Counter(label for unit in runs.units if unit.labels is not None for label in unit.labels.tolist())
    labels.update(unit.fault for unit in runs.units)
    del labels[""]
    if len(labels) > packing.MOST_LABELS:
        raise Refusal(f"There are {len(labels):,} different labels, and the limit is {packing.MOST_LABELS}.")
    record = RunFile(
        name=name[:200],
        layout=runs.layout,
        signals=runs.signals,
        digests=[packing.digest(unit) for unit in runs.units],
        rows=sum(len(unit.values) for unit in runs.units),
        failures=sum(unit.life_left == 0 for unit in runs.units),
        labels=dict(sorted(labels.items())),
        notes=runs.notes,
        by=name_of(person),
    )
    record.file.save(f"{uuid.uuid4().hex}.safetensors", ContentFile(packing.pack_units(runs.units)), save=False)
    return record


def _outcome(record: RunFile | None, repeats: int) -> str:
    if record is None:
        return "Nothing was added: the data set has all of this already."
    counts = {"Units": record.units, "rows": record.rows, "signals": len(record.signals)}
    counts |= {"run to failure": record.failures, "labels": len(record.labels), "repeats left out": repeats}
    said = ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count)
    return f"Imported {holds(record.layout)}. {said}."
