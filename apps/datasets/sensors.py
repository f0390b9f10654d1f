"""What an import does to the site's sensors. Nothing is saved until the import is published."""

import copy
import shlex
from collections import defaultdict
from functools import cached_property
from typing import Any

from apps.alarms.revisions import Draft
from apps.datasets.layouts.mapping import Known
from apps.datasets.layouts.register import Entry
from apps.datasets.layouts.report import Found, Report
from apps.datasets.layouts.roster import TagMatcher
from apps.datasets.tables.files import naming
from apps.sensors.kinds import KINDS, UNKNOWN, can_convert, convert
from apps.sensors.models import Chunk, Sensor, Source
from apps.sensors.register import EDITABLE, changed, new_sensor
from apps.sites.models import Site
from minesafety.refusal import Refusal

ABOUT = ("name", "kind", "unit")


class SensorPlan:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.sensors = {sensor.tag: sensor for sensor in site.sensors.all()}  # as they will be
        self._originals = dict(self.sensors)  # as they are, or as they are first staged
        self._matcher = TagMatcher(self.sensors)
        self._changes: dict[str, dict[str, Any]] = {}
        self._unstaged: list[str] = []
        self._stated: dict[str, set[str]] = defaultdict(set)  # by tag: the units that these files name
        self._unstated: set[str] = set()  # gas sensors for which the present file names no unit

    @property
    def known(self) -> dict[str, Known]:
        return {tag: Known(sensor.kind, sensor.unit, sensor.falling) for tag, sensor in self.sensors.items()}

    def register(self, entries: list[Entry]) -> list[dict[str, Any]]:
        """Each sensor as the register leaves it, and whether that is new, changed or as it was."""
        tags, outcomes = {entry.tag for entry in entries}, []
        for entry in entries:
            tag = entry.tag if (match := self._matcher.match(entry.tag)) in tags else match
            old = self.sensors.get(tag)
            fields = dict(entry.fields)
            if old and old.limits_confirmed:
                fields = {name: value for name, value in fields.items() if value is not None}
            if fields.get("kind", UNKNOWN) == UNKNOWN:
                fields["kind"] = old.kind if old and old.kind != UNKNOWN else entry.likely_kind
            with naming(entry.where):
                new = _details(self._change(tag, fields))
            outcome = "new" if old is None else "unchanged" if new == _details(old) else "changed"
            outcomes.append({"tag": tag, "outcome": outcome, **new})
        return outcomes

    def assume(self, outcomes: list[dict[str, Any]]) -> None:
        """For a preview: take over what `register` returned for another file of the same upload."""
        for row in outcomes:
            fields = {name: row[name] for name in EDITABLE} | {"limits_confirmed": not row["needs"]}
            self.sensors[row["tag"]] = self._originals[row["tag"]] = Sensor(site=self.site, tag=row["tag"], **fields)

    def sensor(self, found: Found, unit: str, hold_seconds: int | None) -> Sensor:
        """The sensor for a file's readings in `unit`. A file may name a kind that was unknown, but changes no other."""
        sensor = self.sensors.get(found.tag)
        fields: dict[str, Any] = {}
        if sensor is None or (sensor.kind == UNKNOWN and found.kind != UNKNOWN):
            fields = {"kind": found.kind, "unit": _unit_to_show(found, sensor), "name": found.name[:200]}
            fields["name"] = sensor.name if sensor and sensor.name else fields["name"]
        if hold_seconds and (sensor is None or sensor.hold_seconds != hold_seconds):
            fields["hold_seconds"] = hold_seconds
        if fields or sensor is None:
            sensor = self._change(found.tag, fields)
        if not can_convert(sensor.kind, unit, sensor.unit):
            kind = KINDS[sensor.kind].label.lower()
            raise Refusal(f"{found.tag} ({kind}) is in {sensor.unit}, and readings in {unit} do not convert to that.")
        if unit:
            self._stated[sensor.tag].add(unit)
        elif KINDS[sensor.kind].is_gas:
            self._unstated.add(sensor.tag)
        return sensor

    def check_units(self, report: Report) -> None:
        """After a file: a gas sensor that has always reported in another unit than it shows may do so still."""
        unstated, self._unstated = sorted(self._unstated), set()
        unclear = {}
        for sensor in (self.sensors[tag] for tag in unstated):
            units = self._stated[sensor.tag] | self._stored_units[sensor.pk]
            if not units or units & {"", sensor.unit} or sensor.unit != KINDS[sensor.kind].standard_unit:
                continue
            # Confirmed limits vouch for the sensor's unit, unless a mistake about it would hide gas.
            if sensor.limits_confirmed and all(convert(1.0, sensor.kind, unit, sensor.unit) < 1 for unit in units):
                report.note(
                    f"{sensor.tag} names no unit, and is read in {sensor.unit}. Earlier files had {min(units)}."
                )
            else:
                unclear[sensor.tag] = min(units)
        if unclear:
            options = " ".join(f"--unit {shlex.quote(f'{tag}={unit}')}" for tag, unit in list(unclear.items())[:30])
            tag, unit = next(iter(unclear.items()))
            raise Refusal(
                f"No unit is named for {', '.join(list(unclear)[:30])}. {tag} is shown in {self.sensors[tag].unit}, "
                f"but its earlier files were in {unit}. Give the unit in the preview, or with {options}."
            )

    def stage(self, draft: Draft) -> None:
        """Gives the sensors that are new their rows, unseen."""
        tags, self._unstaged = self._unstaged, []
        for tag, row in draft.stage([copy.copy(self._originals[tag]) for tag in tags]).items() if tags else ():
            first = self._originals[tag]
            first.pk = self.sensors[tag].pk = row.pk
            if not row.is_staged:  # a feed has only just made it
                self._changes[tag] = {name: getattr(first, name) for name in ABOUT} | self._changes.get(tag, {})

    def commit(self, draft: Draft) -> None:
        self.stage(draft)
        for tag, fields in self._changes.items():
            draft.change(tag, fields)

    @cached_property
    def _stored_units(self) -> dict[int, set[str]]:
        """By sensor: the units that its imported readings came in."""
        files = self.site.sources.filter(state=Source.State.VISIBLE, is_live=False)
        units = defaultdict(set)
        for sensor_id, unit in Chunk.objects.filter(source__in=files).values_list("sensor", "unit").distinct():
            units[sensor_id].add(unit)
        return units

    def _change(self, tag: str, fields: dict[str, Any]) -> Sensor:
        if tag not in self._originals:
            about = {name: fields[name] for name in ABOUT if name in fields}
            self.sensors[tag] = self._originals[tag] = new_sensor(self.site, tag, **about)
            self._unstaged.append(tag)
            if fields == about:
                return self.sensors[tag]
        self._changes[tag] = self._changes.get(tag, {}) | fields
        self.sensors[tag] = changed(self._originals[tag], self._changes[tag])
        return self.sensors[tag]


def _details(sensor: Sensor) -> dict[str, Any]:
    shown = {"kind_label": KINDS[sensor.kind].label, "needs": "" if sensor.limits_confirmed else sensor.needs}
    return {name: getattr(sensor, name) for name in EDITABLE} | shown


def _unit_to_show(found: Found, sensor: Sensor | None) -> str:
    """Readings that state no unit are taken in the sensor's, so 1.6 must never come to mean 1.6 %LEL by accident."""
    if sensor and sensor.unit:
        return sensor.unit
    kind = KINDS[found.kind]
    return kind.standard_unit if kind.is_gas or (sensor and sensor.last_time is not None) else found.unit
