from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.options import add_date_order
from apps.datasets.datasets import get_dataset
from apps.equipment.fleet import horizon_from
from apps.equipment.models import TASK
from apps.equipment.uploads import model_of
from apps.sites.commands import MineCommand
from minesafety.tables import csv_lines
from worker.tasks.faults_predictions import predict


class Command(MineCommand):
    help = "Print the remaining life, its band and the risk of each unit in a file, at its last cycle."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="in any layout that import_runs reads")
        parser.add_argument("--dataset", required=True)
        parser.add_argument("--site", help="default: workspace")
        parser.add_argument("--within", metavar="CYCLES", help="the risk is that of failing within so many")
        add_date_order(parser)

    def handle(self, files: list[Path], **options: Any) -> None:
        version = model_of(get_dataset(options["dataset"], TASK, options["site"]))
        predictions = predict(version, files, horizon_from(options["within"]), options["date_order"])
        self.say(" ".join(predictions.notes))
        self.print_csv(csv_lines(predictions.columns, predictions.rows))
