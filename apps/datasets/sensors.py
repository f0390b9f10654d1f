"""What an import does to the site's sensors.

New sensors appear with the import. Changes to existing ones are rehearsed first and made only once every file has
been read, so a bad file changes nothing.
"""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from apps.alarms.revisions import Draft
from apps.datasets.layouts.mapping import Known
from apps.datasets.layouts.register import Entry
from apps.datasets.layouts.report import Found
from apps.datasets.layouts.roster import TagMatcher
from apps.datasets.tables.files import naming
from apps.sensors.kinds import KINDS, UNKNOWN, can_convert
from apps.sensors.models import Sensor
from apps.sensors.register import EDITABLE, change_sensor, new_sensor
from apps.sites.models import Site
from minesafety.refusal import Refusal


class SensorPlan:
    def __init__(self, site: Site, user: User | None, draft: Draft | None = None) -> None:
        """With no `draft` it only rehearses, for a preview."""
        self.site, self.user, self.draft = site, user, draft
        self.sensors = {sensor.tag: sensor for sensor in site.sensors.all()}  # as they will be
        self._matcher = TagMatcher(self.sensors)
        self._changes: dict[str, dict[str, Any]] = {}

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
            self.sensors[row["tag"]] = Sensor(site=self.site, tag=row["tag"], **{name: row[name] for name in EDITABLE})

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
        return sensor

    def commit(self) -> None:
        assert self.draft
        for tag, fields in self._changes.items():
            sensor = Sensor.objects.get(site=self.site, tag=tag)
            # Alarms found under guessed limits should not outlive them, whichever file came first.
            was_guessed = not sensor.limits_confirmed
            if change_sensor(sensor, self.user, **fields) or (was_guessed and sensor.history_outdated):
                self.draft.reevaluate(sensor)

    def _change(self, tag: str, fields: dict[str, Any]) -> Sensor:
        sensor = self.sensors.get(tag)
        about: dict[str, Any] = {name: fields[name] for name in ("name", "kind", "unit") if name in fields}
        if self.draft and (sensor is None or sensor.is_staged):
            sensor = sensor or self.draft.sensor(tag, **about)
            if tag in self.sensors or fields != about:
                change_sensor(sensor, self.user, **fields)
        elif sensor is None and fields == about:
            sensor = new_sensor(self.site, tag, **about)
        else:
            sensor = self._rehearse(tag, about, self._changes.get(tag, {}) | fields)
        self.sensors[tag] = sensor
        return sensor

    @transaction.atomic
    def _rehearse(self, tag: str, about: dict[str, Any], fields: dict[str, Any]) -> Sensor:
        sensor = Sensor.with_staged.filter(site=self.site, tag=tag).first() or new_sensor(self.site, tag, **about)
        if sensor.pk is None:
            sensor.save()
        change_sensor(sensor, self.user, **fields)
        transaction.set_rollback(True)
        self._changes[tag] = fields
        return sensor


def _details(sensor: Sensor) -> dict[str, Any]:
    shown = {"kind_label": KINDS[sensor.kind].label, "needs": "" if sensor.limits_confirmed else sensor.needs}
    return {name: getattr(sensor, name) for name in EDITABLE} | shown


def _unit_to_show(found: Found, sensor: Sensor | None) -> str:
    """Readings that state no unit are taken in the sensor's, so 1.6 must never come to mean 1.6 %LEL by accident."""
    if sensor and sensor.unit:
        return sensor.unit
    kind = KINDS[found.kind]
    return kind.standard_unit if kind.is_gas or (sensor and sensor.last_time is not None) else found.unit
