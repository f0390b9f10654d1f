from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.anomalies.curve_files import read_curves
from apps.anomalies.options import add_date_order, add_set, chosen_set
from apps.anomalies.sets import TASK
from apps.datasets.models import Dataset
from apps.sites.commands import MineCommand
from minesafety.tables import csv_lines
from worker.ml.curves.curve import Curve
from worker.tasks.curves_suggestions import Model, classify, model_for


class Command(MineCommand):
    help = "Print the likeliest class of each curve in a file with the columns curve, time and value."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        add_set(parser)
        add_date_order(parser)

    def handle(self, **options: Any) -> None:
        dataset = self._chosen(options)
        zone = dataset.site.timezone if dataset else "UTC"
        curves = read_curves(options["file"], zone, date_order=options["date_order"])
        model = model_for(dataset) if dataset else Model(None)
        self.say(f"Classifying with {model.source}.")
        verdicts = classify(dataset, model, [Curve(curve.times, curve.values) for curve in curves])
        rows = ((curve.name, said.label, round(said.chance, 4)) for curve, said in zip(curves, verdicts, strict=True))
        self.print_csv(csv_lines(("curve", "label", "probability"), rows))

    def _chosen(self, options: dict[str, Any]) -> Dataset | None:
        """None for the starter alone. Once there are sets, a name that is none of them is more likely a slip."""
        if not options["site"] and not (options["dataset"] and Dataset.objects.filter(task=TASK).exists()):
            return None
        return chosen_set(options)
