"""Storing the readings in a watched file's text, through the reader that imports use."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from apps.alarms.ingest import NO_ROOM
from apps.datasets.layouts.mapping import Known, Mapping
from apps.datasets.layouts.reader import FileReader, open_file
from apps.datasets.layouts.report import Found, Piece, Report
from apps.feeds.batches import deliver, note_refusals
from apps.feeds.models import Feed
from apps.feeds.rows import IN_THE_FUTURE, in_present_pass, repeated_by
from apps.sensors.kinds import KINDS, can_convert
from apps.sensors.models import Sensor
from apps.sensors.readings import CLOCK_ERROR, Readings, from_ms, now_ms
from apps.sensors.register import add_sensors, new_sensor
from apps.sensors.store import Batch
from minesafety.refusal import Refusal


class LiveReport(Report):
    def check(self) -> None:
        """However many rows are unreadable, the others may tell of gas."""


def store_text(feed: Feed, name: str, text: bytes) -> int:
    """Stores the valid rows and notes the others. Returns the number of lines above the first row of data."""
    site = feed.site
    sensors = {sensor.tag: sensor for sensor in site.sensors.all()}
    known = {tag: Known(sensor.kind, sensor.unit, sensor.falling) for tag, sensor in sensors.items()}
    with TemporaryDirectory(prefix="minesafety-", ignore_cleanup_errors=True) as scratch:
        Path(scratch, "text").write_bytes(text)
        with open_file(Path(scratch, "text"), Mapping.from_json(feed.mapping), site.timezone, name) as reader:
            reader.report = LiveReport()
            pieces = list(reader.pieces(known))
            header_lines = int(reader.tables[0].sample.rows[0]) - 1 if pieces else 0
    refusals = [str(entry) for entry in reader.report.unreadable]
    sensors |= _add_sensors(feed, [found for found in reader.report.sensors.values() if found.is_new], refusals)
    by_unit: dict[str, dict[str, list[Readings]]] = defaultdict(lambda: defaultdict(list))
    now, shift = now_ms(), _shift(feed, reader)
    for piece in pieces:
        if sensor := sensors.get(piece.sensor.tag):
            readings = replace(piece.readings, times=in_present_pass(piece.readings.times, shift, now))
            readings = _acceptable(sensor, piece._replace(readings=readings), now, name, refusals)
            by_unit["" if piece.unit == sensor.unit else piece.unit][sensor.tag].append(readings)
    for unit, by_tag in by_unit.items():
        deliver(feed, list(by_tag), Batch.of([Readings.join(parts) for parts in by_tag.values()]), unit)
    note_refusals(feed, refusals)
    return header_lines


def _shift(feed: Feed, reader: FileReader) -> int:
    in_mine_time = all(table["zone"] == feed.site.timezone for table in reader.report.tables)
    return repeated_by(feed.site, now_ms()) if in_mine_time else 0


def _add_sensors(feed: Feed, unknown: list[Found], refusals: list[str]) -> dict[str, Sensor]:
    """With the kind that the file suggests, and so its strict limits. A feed never changes a registered sensor."""
    made = []
    for found in unknown:
        try:
            unit = "" if KINDS[found.kind].is_gas else found.unit
            made.append(new_sensor(feed.site, found.tag, found.name, found.kind, unit))
        except Refusal as refusal:
            refusals.append(str(refusal))
    try:
        return add_sensors(feed.site, made) if made else {}
    except Refusal:
        refusals += [f"{sensor.tag}: {NO_ROOM}" for sensor in made]
        return {}


def _acceptable(sensor: Sensor, piece: Piece, now: int, name: str, refusals: list[str]) -> Readings:
    readings = piece.readings
    if not can_convert(sensor.kind, piece.unit, sensor.unit):
        refusals.append(f"{name}: {sensor.tag} is in {sensor.unit}, and readings in {piece.unit} do not convert.")
        return readings[:0]
    ahead = readings.times > now + CLOCK_ERROR
    if not ahead.any():
        return readings
    refusals.append(f"{name}: {sensor.tag} at {sensor.site.iso(from_ms(readings.times.max()))} {IN_THE_FUTURE}")
    return readings[~ahead]
