"""A site's sets of pictures."""

from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum

from apps.datasets.models import Dataset
from apps.jobs.models import UNFINISHED, Job
from apps.pictures import files
from apps.pictures.models import Picture, Split
from apps.sites.models import Site
from apps.training.models import ModelVersion, Run
from minesafety.refusal import Refusal

TASK = "fire"
FALSE_ALARMS = "false alarms"  # the set of hard negatives, which joins every training at its site
IMPORT_JOB = "apps.pictures.uploads.run_import"
STATES = {"flame": Q(flames__gt=0), "clear": Q(flames=0), "unlabelled": Q(flames=None)}


def sets_of(site: Site) -> QuerySet[Dataset]:
    return site.datasets.filter(task=TASK)


def counted_sets(site: Site) -> QuerySet[Any]:
    """Each with its number of `flame`, `clear` and `unlabelled` pictures, and of `boxes`."""
    counts = {
        "flame": Count("pictures", filter=Q(pictures__flames__gt=0)),
        "clear": Count("pictures", filter=Q(pictures__flames=0)),
        "unlabelled": Count("pictures", filter=Q(pictures__flames=None)),
        "boxes": Sum("pictures__flames", default=0),
    }
    return sets_of(site).annotate(**counts).order_by("name")


def chosen_pictures(dataset: Dataset, state: str = "", split: str = "", words: str = "") -> QuerySet[Picture]:
    if state and state not in STATES:
        raise Refusal(f"The state is one of: {', '.join(STATES)}.")
    if split and split not in Split.values:
        raise Refusal(f"The split is one of: {', '.join(Split.values)}.")
    pictures = dataset.pictures.select_related("site").filter(STATES.get(state, Q()))
    if words := words.strip():
        pictures = pictures.filter(name__icontains=words)
    return pictures.filter(split=split) if split else pictures


def imports_into(dataset: Dataset) -> QuerySet[Job]:
    return dataset.site.jobs.filter(function=IMPORT_JOB, arguments__dataset=dataset.pk)


def remove_picture(picture: Picture) -> None:
    with transaction.atomic():
        _check_idle(picture.dataset)
        picture.delete()
    files.forget(picture.site, [str(picture.file.name)])


def remove_set(dataset: Dataset) -> None:
    with transaction.atomic():
        _check_idle(dataset)
        if ModelVersion.objects.filter(dataset=dataset).exists():
            raise Refusal(f"Models were trained on “{dataset}”, and would go with it. Remove single pictures instead.")
        names, jobs = list(dataset.pictures.values_list("file", flat=True)), list(imports_into(dataset))
        imports_into(dataset).delete()
        dataset.delete()
    files.forget(dataset.site, names)
    for job in jobs:
        files.forget_upload(job.arguments["files"])


def _check_idle(dataset: Dataset) -> None:
    """Both read pictures that the site's other sets may hold."""
    if Run.objects.filter(site=dataset.site, task=TASK, job__state__in=UNFINISHED).exists():
        raise Refusal("A detector is being trained on this site's pictures. Wait for it to finish, or cancel it.")
    if dataset.site.jobs.filter(function=IMPORT_JOB, state__in=UNFINISHED).exists():
        raise Refusal("Pictures are being imported. Wait for that to finish, or cancel it.")
