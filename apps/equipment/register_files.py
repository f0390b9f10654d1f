"""The register and the log as tables, to fill them in bulk."""

from collections import defaultdict
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from apps.anomalies.curve_files import open_table, optional_texts
from apps.anomalies.uploads import on_disk
from apps.equipment.log import log_event
from apps.equipment.register import find_machine, role_name, save_machine
from apps.sites.models import Site
from apps.training.runs import Person
from minesafety.refusal import Refusal

MOST_ROWS = 20_000
EVENTS = dict.fromkeys(["failed", "breakdown", "fault"], "failure") | {"new normal": "new_normal"}
EVENTS |= dict.fromkeys(["repaired", "replacement", "replaced", "overhaul"], "repair") | {"inspected": "inspection"}


def upload_table(site: Site, person: Person, file: UploadedFile, holds: str, date_order: str = "") -> str:
    with on_disk(file) as path:
        name = file.name or ""
        return (
            import_machines(site, path, name)
            if holds == "machines"
            else import_log(site, path, person, name, date_order)
        )


def import_machines(site: Site, path: Path, name: str = "") -> str:
    """`machine,kind,place,sensor,role`, with a row for each sensor. Sensors are added to those that a machine has."""
    table = open_table(path, ["machine", "kind"], name)
    _check_length(len(table))
    names, kinds, tags, roles = (optional_texts(table, column) for column in ("machine", "kind", "sensor", "role"))
    places, rows = optional_texts(table, "place"), defaultdict(list)
    for row, machine_name in enumerate(names):
        rows[role_name(machine_name)].append(row)
    with transaction.atomic():
        for own in rows.values():
            machine = find_machine(site, names[own[0]])
            links = dict(machine.channels.values_list("sensor__tag", "role")) if machine else {}
            links |= {tags[row]: roles[row] or links.get(tags[row], "") for row in own if tags[row]}
            said = {"name": names[own[0]], "kind": max(kinds[own]).lower(), "place": max(places[own])}
            try:
                save_machine(site, machine, list(links.items()), **{key: said[key] for key in said if said[key]})
            except Refusal as refusal:
                raise Refusal(f"{table.table.name}: Row {table.batch.rows[own[0]]}: {refusal}") from None
    return f"Machines added or updated: {len(rows):,}."


def import_log(site: Site, path: Path, person: Person, name: str = "", date_order: str = "") -> str:
    """`machine,time,event,fault,note`. An entry that is there already is not added again."""
    table = open_table(path, ["machine", "time", "event"], name)
    _check_length(len(table))
    seconds, added = table.seconds("time", timezone=site.timezone, date_order=date_order), 0
    cells = zip(*(optional_texts(table, column) for column in ("machine", "event", "fault", "note")), strict=True)
    with transaction.atomic():
        for row, (machine_name, event, fault, note) in enumerate(cells):
            if (machine := find_machine(site, machine_name)) is None:
                raise table.refusal(row, "machine", "is not in the register")
            if not 1e8 < seconds[row] < 7e9:
                raise table.refusal(row, "time", "is not a date")
            event = EVENTS.get(event.lower(), event.lower())
            try:
                added += log_event(machine, person, event, round(seconds[row] * 1000), fault, note)[1]
            except Refusal as refusal:
                raise Refusal(f"{table.table.name}: Row {table.batch.rows[row]}: {refusal}") from None
    return f"Entries added: {added:,}. There already: {len(table) - added:,}."


def _check_length(rows: int) -> None:
    if rows > MOST_ROWS:
        raise Refusal(f"The table has {rows:,} rows, and the limit is {MOST_ROWS:,}. Split it.")
