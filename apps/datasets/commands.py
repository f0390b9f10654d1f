"""What the import commands share."""

import importlib
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from apps.alarms.revisions import NOW
from apps.datasets import uploads
from apps.datasets.amendments import DIRECTION_CHANGED, Action, amend, outdated_statistics
from apps.datasets.importing import import_upload
from apps.datasets.layouts.mapping import CHOICES, ROLES, Mapping
from apps.datasets.models import Import, Upload
from apps.datasets.originals import ChangedMeanwhile, LocalFile
from apps.datasets.previews import preview_upload
from apps.datasets.summary import conflict_values, counted, headline
from apps.datasets.tables.files import check_file
from apps.datasets.tables.table import Question
from apps.sensors.readings import from_ms
from apps.sites.commands import MineCommand
from apps.sites.models import Site
from apps.sites.sites import get_site
from minesafety.refusal import Refusal

LISTED = 10


class ImportCommand(MineCommand):
    dating = NOW  # of the limits that a register changes
    _said_at = 0.0

    def add_mapping_options(self, parser: CommandParser) -> None:
        parser.add_argument("--timezone", help="of times with no offset (default: the site's; UTC for a new site)")
        for name, choices in CHOICES.items():
            parser.add_argument(f"--{name.replace('_', '-')}", help=f"one of {', '.join(choices)}")
        parser.add_argument("--hold-seconds", type=int, help="for a change-only log: how long a value stands")
        for name, form in (("unit", "TAG=UNIT"), ("kind", "TAG=KIND"), ("tag", "OLD=NEW")):
            parser.add_argument(f"--{name}", metavar=form, action="append", default=[], help="may be repeated")
        parser.add_argument("--column", metavar="HEADING=ROLE", action="append", default=[], help=", ".join(ROLES))

    def mapping(self, options: dict[str, Any]) -> Mapping:
        sensors: dict[str, dict[str, str]] = {}
        for name in ("unit", "kind", "tag"):
            for tag, value in _pairs(name, options[name]).items():
                sensors.setdefault(tag, {})[name] = value
        mapping = Mapping.from_json(options)
        return replace(mapping, sensors=sensors, columns=_pairs("column", options["column"]))

    def handle(self, **options: Any) -> None:
        try:
            self.run(options)
        except Question as question:
            option = f"--{question.field.replace('_', '-')}"
            answers = "; ".join(f"{option} {key} ({meaning})" for key, meaning in question.choices.items())
            raise Refusal(f"{question} Add {answers or '--column “column N=value” or “column N=ignore”'}.") from None

    def run(self, options: dict[str, Any]) -> None:
        raise NotImplementedError

    def progress(self, fraction: float, message: str) -> None:
        self._said_at = self._said_at or time.monotonic()
        if time.monotonic() - self._said_at > 1:
            self._said_at = time.monotonic()
            self.say(f"{fraction:4.0%} {message}")

    def import_files(self, paths: list[Path], options: dict[str, Any], mapping: Mapping) -> None:
        for path in paths:
            check_file(path)
        # Arrow loads pandas on first use. That half second is better spent now, while the files are compressed.
        threading.Thread(target=importlib.import_module, args=["pandas"]).start()
        with self.site_or_new(options["site"], options["timezone"]) as site:
            upload = self._store(site, list(map(LocalFile, paths)), mapping)
        for file in upload.files.all():
            self.tell(file)
        for file in list(outdated_statistics(site.imports.all())):
            amend(file, Action.REREAD, None, DIRECTION_CHANGED, self.progress)
            self.say(f"Read {file.name} again. {DIRECTION_CHANGED}")

    def _store(self, site: Site, local: list[LocalFile], mapping: Mapping) -> Upload:
        upload = uploads.receive(site, None, local, mapping)
        try:
            if site.imports.exclude(fingerprint="").exists():
                preview_upload(upload, remember=False)  # applies what was chosen in the browser for this source
            try:
                import_upload(upload, None, self.progress, local, self.dating)
            except ChangedMeanwhile:
                import_upload(upload, None, self.progress, dating=self.dating)
        except BaseException:
            if upload.imported_at is None:
                uploads.discard(upload)
            raise
        return upload

    def find_import(self, options: dict[str, Any]) -> Import:
        site, wanted = get_site(options["site"]), options["import"]
        imported = site.imports.filter(upload__imported_at__isnull=False, same_as=None)
        by_number = imported.filter(pk=int(wanted)) if wanted.isdecimal() and len(wanted) < 18 else []
        found = list(by_number or imported.filter(name=Path(wanted).name))
        if len(found) > 1:
            raise Refusal(f"Several imports have that name. Give a number: {', '.join(str(f.pk) for f in found)}.")
        if not found:
            raise Refusal(f"{site} has no import “{wanted}”. The command export_imports lists them.")
        return found[0]

    def tell(self, file: Import) -> None:
        self.say(f"{file.name}: {headline(file)}" + ("" if file.same_as else f" This is import {file.pk}."))
        if file.standing is None:
            self.say("To read it in another way, use reread_import.")
            return
        report = file.standing.report
        if earlier := file.preview.get("remembered_from"):
            self.say(f"It was read with the corrections made for {earlier}.")
        for zone in sorted({table["zone"] for table in report["tables"]}):
            self.say(f"Time zone: {zone}.")
        for note in report["notes"]:
            self.say(note)
        if left_out := report["left_out"]:
            self.say(f"Columns left out: {', '.join(left_out[:LISTED])}.")
        self._tell_faults(file, report)

    def _tell_faults(self, file: Import, report: dict[str, Any]) -> None:
        site: Site = file.site
        tags = {sensor["tag"] for sensor in report["sensors"] + report["register"]}
        if needy := [f"{s.tag} ({s.needs.lower()})" for s in site.sensors.all() if s.tag in tags and s.needs]:
            self.say(f"Sensors that need an engineer's attention: {len(needy)}. {', '.join(needy[:LISTED])}")
        if report["unreadable_rows"]:
            self.say(f"{counted(report['unreadable_rows'], 'row')} could not be read; export_unreadable lists them.")
            for line in report["unreadable"]:
                self.say(f"  {line}")
        if report["repeated"] and report["readings"]:
            self.say(f"Already stored, and counted once: {counted(report['repeated'], 'reading')}.")
        if report["conflicting"] and report["readings"]:
            self.say(
                f"{counted(report['conflicting'], 'conflict')}: all values are kept, and the worst governs alarms."
            )
            for conflict in report["conflicts"][:LISTED]:
                self.say(
                    f"  {conflict['sensor']} at {site.iso(from_ms(conflict['time']))}: {conflict_values(conflict)}"
                )


def add_import_argument(parser: CommandParser, with_reason: bool = True) -> None:
    parser.add_argument("import", metavar="IMPORT", help="its number or its file's name")
    parser.add_argument("--site", required=True)
    if with_reason:
        parser.add_argument("--reason", default="", help="for the audit trail")


def _pairs(option: str, given: list[str]) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise Refusal(f"--{option} takes a name, “=” and a value, not “{pair}”.")
    return {name.strip(): value.strip() for name, _, value in (pair.rpartition("=") for pair in given)}
