from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.jobs.runner import run_here
from apps.reports import archive, checks
from apps.reports.choosing import chosen_report
from apps.reports.contents import compose
from apps.reports.files import as_file, check_ending
from apps.reports.models import Kind, StoredReport
from apps.sites.commands import MineCommand, add_site_and_period
from apps.sites.models import Site
from apps.sites.sites import get_site
from minesafety.refusal import Refusal


class Command(MineCommand):
    help = "Write a report. With --from or --to alone it covers a day, and with neither the last day with data."

    def add_arguments(self, parser: CommandParser) -> None:
        add_site_and_period(parser)
        parser.add_argument("--out", required=True, type=Path, help="a file name ending in .pdf or .xlsx")
        parser.add_argument("--sensor", action="append", help="a tag; may be repeated")
        parser.add_argument("--kind", help=f"{', '.join(Kind.values)}; a shift, day or month is that of --from")
        parser.add_argument("--alarm", type=int, help="an exceedance's id, for its incident report")
        parser.add_argument("--alert", type=int, help="another alarm's id, for its incident report")
        parser.add_argument("--model-version", type=int, help="for that version's model card")
        parser.add_argument("--keep", action="store_true", help="also store it, as a draft to be signed")
        parser.add_argument("--stored", type=int, help="write the stored report with this id, as it is")

    def handle(self, **options: Any) -> None:
        site, path = get_site(options["site"]), Path(options["out"])
        ending = check_ending(path.suffix[1:].lower())
        if options["stored"] is not None:
            self.copy(self.find(site, options["stored"]), ending, path)
            return
        report = chosen_report(site, options, options["sensor"])
        if options["keep"]:
            stored = archive.ask_for(report, None, "a command", in_foreground=True)
            if stored.job and not stored.signed:
                run_here(stored.job)
            self.copy(self.find(site, stored.pk), ending, path)
            return
        path.write_bytes(as_file(compose(report, with_charts=ending == "pdf"), ending, warn=self.say))
        self.say(f"Wrote “{report.title}” to {path}.")

    def find(self, site: Site, pk: int) -> StoredReport:
        if stored := site.reports.filter(pk=pk).first():
            return stored
        raise Refusal(f"{site} has no stored report {pk}. `list_reports` lists them.")

    def copy(self, stored: StoredReport, ending: str, path: Path) -> None:
        with archive.open_file(stored, ending) as file:
            path.write_bytes(file.read())
        if not stored.is_premature:
            checks.check(stored)
            stored.refresh_from_db()
        self.say(f"Wrote stored report {stored.pk}, “{stored}” ({stored.state}), to {path}.")
        if stored.changes:
            self.say(f"It is out of date. Later data has changed: {'; '.join(stored.changes)}.")
