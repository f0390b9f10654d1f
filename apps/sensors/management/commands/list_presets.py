from operator import attrgetter
from typing import Any

from apps.sensors.presets import CAUTION, PRESETS
from apps.sites.commands import MineCommand
from minesafety.tables import csv_lines


class Command(MineCommand):
    help = "List the legal presets, as CSV."

    def handle(self, **options: Any) -> None:
        about = attrgetter("key", "law.jurisdiction", "law.edition", "clause", "place", "limits.kind")
        rows = ((*about(preset), "; ".join(preset.describe()), preset.note) for preset in PRESETS.values())
        header = ["preset", "jurisdiction", "edition", "clause", "place", "kind", "limits", "note"]
        self.print_csv(csv_lines(header, rows))
        self.say(CAUTION)
