"""What the commands for models share."""

from collections.abc import Iterable, Iterator

from django.core.management.base import CommandParser

from apps.datasets.datasets import get_dataset
from apps.datasets.models import Dataset
from apps.sites.models import Site
from apps.sites.sites import get_site
from apps.training.catalogue.entries import TaskEntry
from apps.training.models import ModelVersion
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines

SCORE_COLUMNS = ("name", "value", "unit", "baseline", "baseline_name")
HEADER = ("version", "task", "dataset", "model", "tuner", "active", "simulated", "created", "score", *SCORE_COLUMNS[1:])


def add_person(parser: CommandParser) -> None:
    parser.add_argument("--by", help="the name to log; the default is your login on this machine")


def find_data(task: TaskEntry, site: str | None, dataset: str | None) -> tuple[Site, Dataset | None]:
    if task.trains_on == "dataset":
        if not dataset:
            raise Refusal(f"A {task.name} model belongs to a data set. Name it with --dataset.")
        found = get_dataset(dataset, task.name, site)
        return found.site, found
    if dataset or not site:
        raise Refusal(f"A {task.name} model belongs to a site. Name it with --site, and leave out --dataset.")
    return get_site(site), None


def get_version(number: int) -> ModelVersion:
    if version := ModelVersion.objects.filter(pk=number).first():
        return version
    raise Refusal(f"There is no model version {number}. The command list_models shows them.")


def score_table(versions: Iterable[ModelVersion], most_scores: int | None = None) -> Iterator[str]:
    rows = (
        (
            *(each.pk, each.task, str(each.dataset or ""), each.model, each.tuner),
            *("yes" if flag else "no" for flag in (each.is_active, each.is_simulated)),
            each.site.iso(each.created_at.replace(microsecond=0)),
            *(score.get(column) for column in SCORE_COLUMNS),
        )
        for each in versions
        for score in each.scores[:most_scores] or [{}]
    )
    return csv_lines(HEADER, rows)
