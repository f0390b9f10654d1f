from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.sites.commands import MineCommand
from apps.sites.sites import get_site
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines
from worker.ml.fire.detector import Detector
from worker.tasks.fire_detection import detect_in, detector_for

COLUMNS = ("file", "frame", "score", "x", "y", "width", "height")


class Command(MineCommand):
    help = "Print the flames in a picture, a video, or a folder or zip of them. Boxes are centre and size, 0 to 1."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--min-score", type=float, help="by default the detector's own threshold")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--site", help="use this site's detector, not the shipped one")
        choice.add_argument("--model", type=Path, help="use this exported .onnx detector")

    def handle(self, path: Path, min_score: float | None, site: str | None, model: Path | None, **options: Any) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise Refusal("--min-score is from 0 to 1.")
        detector = Detector(model.read_bytes()) if model else detector_for(get_site(site) if site else None)[0]
        refusals, looked_at = [], 0

        def rows() -> Iterator[tuple[object, ...]]:
            nonlocal looked_at
            for found in detect_in(path, detector, detector.threshold if min_score is None else min_score):
                if isinstance(found, Refusal):
                    refusals.append(str(found))
                    continue
                looked_at += 1
                yield from ((found.file, found.frame, *box) for box in found.boxes.astype(float).round(5).tolist())
            if refusals and not looked_at:
                raise Refusal(refusals[0])

        lines = csv_lines(COLUMNS, rows())
        header, first = next(lines), next(lines, "")  # so that a refusal comes with no table
        self.print_csv([header, first])
        self.print_csv(lines)
        if refusals:
            raise Refusal(f"Not everything was looked at. {' '.join(refusals[:10])}{' …' * (len(refusals) > 10)}")
        self.say(f"Looked at {looked_at:,} picture{'s' * (looked_at != 1)}.")
