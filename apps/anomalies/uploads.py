"""Files of curves and labels that arrive over HTTP."""

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from apps.anomalies.curve_files import Outcome, import_curves, read_curves
from apps.anomalies.label_files import import_labels
from apps.anomalies.sets import TASK
from apps.datasets.datasets import get_or_create_dataset
from apps.datasets.models import Dataset
from apps.datasets.uploads import on_disk
from apps.sites.models import Site
from apps.training.runs import Person


def upload_curves(
    site: Site, person: Person, file: UploadedFile, dataset: str, overwrite: bool, date_order: str
) -> tuple[Dataset, Outcome]:
    with on_disk(file) as path:
        curves = read_curves(path, site.timezone, file.name or "", date_order)
    with transaction.atomic():
        found = get_or_create_dataset(dataset, TASK, site)[0]
        return found, import_curves(found, curves, person, overwrite)


def upload_labels(dataset: Dataset, person: Person, file: UploadedFile, overwrite: bool, date_order: str) -> Outcome:
    with on_disk(file) as path:
        return import_labels(dataset, path, person, overwrite, file.name or "", date_order)
