"""Options that the curve and label commands share."""

from collections.abc import Mapping
from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.sets import TASK, own_set
from apps.datasets.datasets import get_dataset
from apps.datasets.models import Dataset
from apps.sites.sites import get_site
from minesafety.refusal import Refusal


def add_set(parser: CommandParser) -> None:
    parser.add_argument("--dataset", help="default: the site's own episodes")
    parser.add_argument("--site", help="default: workspace")


def chosen_set(options: Mapping[str, Any]) -> Dataset:
    if options["dataset"]:
        return get_dataset(options["dataset"], TASK, options["site"])
    if not options["site"]:
        raise Refusal("Name a data set with --dataset, or a site's own episodes with --site.")
    return own_set(get_site(options["site"]))


def add_date_order(parser: CommandParser) -> None:
    parser.add_argument("--date-order", default="", choices=["", "dmy", "mdy"], help="where dates could be either")


def add_overwrite(parser: CommandParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace labels that differ from the file's")
