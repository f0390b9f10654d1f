"""How a file would be read, worked out from its first rows and stored so that its page is quick."""

import hashlib
import re
from collections import defaultdict
from typing import Any

import numpy as np

from apps.datasets import originals
from apps.datasets.layouts.mapping import Mapping
from apps.datasets.layouts.reader import FileReader, open_file
from apps.datasets.layouts.report import Found, Report
from apps.datasets.models import Import, Upload
from apps.datasets.sensors import SensorPlan
from apps.datasets.tables.files import naming
from apps.datasets.tables.table import Question
from apps.sensors import charts
from apps.sensors.kinds import KINDS, convert
from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import Readings
from minesafety.refusal import Refusal

CHARTED_SENSORS, CHART_BUCKETS = 4, 300


def preview_upload(upload: Upload, remember: bool = True) -> None:
    """`remember` lets later files from the same source take over the corrections made to these."""
    files = sorted(upload.files.all(), key=lambda file: file.size)
    for file in files:
        _preview(file)
        if earlier := _from_same_source(file):
            _take_over(file, earlier)
        file.fingerprint = _fingerprint(file) if remember else ""
        file.save(update_fields=["mapping", "preview", "fingerprint"])
    # A register says what the other files' sensors are, so those that were read before it are read again.
    last_register = max((at for at, file in enumerate(files) if file.preview.get("register")), default=0)
    for file in files[:last_register]:
        _preview(file)
        file.save(update_fields=["preview"])


def correct(file: Import, changes: Mapping, afresh: bool = False) -> None:
    """Previews the file with the user's corrections. What is stored stays as it is until they are confirmed."""
    if file.upload.is_busy or (file.job and not file.job.is_finished):
        raise Refusal(f"{file.name} is being read. Wait for that to finish, or cancel it.")
    if file.same_as:
        raise Refusal(f"{file.name} was a duplicate of import {file.same_as.pk}. Correct that one.")
    file.mapping = (changes if afresh else Mapping.from_json(file.mapping).updated(changes)).to_json()
    _preview(file)
    file.fingerprint = _fingerprint(file)
    file.save(update_fields=["mapping", "preview", "fingerprint"])


def by_source(files: list[Import]) -> list[list[Import]]:
    """Files from one source are corrected together. The first of a group speaks for it: one with a problem, if any."""
    sources: dict[str | int, list[Import]] = defaultdict(list)
    for file in files:
        sources[file.fingerprint or file.pk].append(file)
    return [sorted(group, key=lambda file: "problem" not in file.preview) for group in sources.values()]


def problem_of(refusal: Refusal) -> dict[str, Any]:
    asked = {"field": refusal.field, "choices": list(refusal.choices.items())} if isinstance(refusal, Question) else {}
    return {"message": str(refusal), **asked}


def _take_over(file: Import, earlier: Import) -> None:
    remembered = Mapping.from_json(earlier.standing.mapping if earlier.standing else {})
    if (mapping := remembered.updated(Mapping.from_json(file.mapping)).to_json()) != file.mapping:
        file.mapping, file.preview = mapping, {"remembered_from": earlier.name}
        _preview(file)


def _preview(file: Import) -> None:
    plan = SensorPlan(file.site)
    if file.upload.imported_at is None:
        for register in file.upload.files.exclude(pk=file.pk).values_list("preview__register", flat=True):
            plan.assume(register or [])
    mapping, report = Mapping.from_json(file.mapping), Report()
    extra: dict[str, Any] = {"remembered_from": file.preview.get("remembered_from", "")}
    try:
        with originals.restored(file) as path, open_file(path, mapping, file.site.timezone, file.name) as reader:
            report = reader.report
            extra["register"] = plan.register(reader.register)
            extra["chart"] = _read_start(reader, plan, file)
    except Refusal as refusal:
        extra["problem"] = problem_of(refusal)
    file.preview = report.to_json() | extra


def _read_start(reader: FileReader, plan: SensorPlan, file: Import) -> list[dict[str, Any]]:
    """Reads the first rows, and returns a few sensors' curves with every peak."""
    parts = defaultdict(list)
    for found, unit, readings in reader.pieces(plan.known, first_rows_only=True):
        with naming(file.name):
            sensor = plan.sensor(found, unit, None)
        values = convert(readings.values, sensor.kind, unit, sensor.unit)
        parts[found.key].append(Readings(readings.times, values, readings.qualities))
    with naming(file.name):
        plan.check_units(reader.report)
    sensors = reader.report.sensors
    joined = {key: Readings.join(pieces).in_order() for key, pieces in parts.items()}
    if not reader.mapping.hold_seconds and any(_is_change_only(plan, sensors[key], joined[key]) for key in joined):
        reader.report.note(
            "This looks like a change-only log. Under “Correct how it is read”, say how long a value holds, or the "
            "time between changes will show as gaps."
        )
    shown = sorted(joined, key=lambda key: not KINDS[sensors[key].kind].is_gas)[:CHARTED_SENSORS]
    return [_curve(sensors[key].tag, plan.sensors[sensors[key].tag].unit, joined[key]) for key in shown]


def _curve(tag: str, unit: str, readings: Readings) -> dict[str, Any]:
    width = bucket_width(int(readings.times[-1] - readings.times[0]), CHART_BUCKETS)
    thinned = outline(readings, width)
    steps = np.diff(thinned.times, prepend=thinned.times[0])
    gaps = np.flatnonzero(steps > 2 * max(width, np.median(steps)))
    times = np.insert(thinned.times, gaps, thinned.times[gaps])
    values = np.insert(np.where(thinned.measured, thinned.values, np.nan), gaps, np.nan)
    return {"tag": tag, "unit": unit, "times": times.tolist(), "values": charts.numbers(values)}


def _is_change_only(plan: SensorPlan, found: Found, readings: Readings) -> bool:
    """Its readings come at uneven times, and seldom repeat a value."""
    if len(readings) < 20 or plan.sensors[found.tag].hold_seconds:
        return False
    short, long = np.percentile(np.diff(readings.times), [20, 80])
    return bool(long > 3 * short and (np.diff(readings.values) == 0).mean() < 0.2)


def _fingerprint(file: Import) -> str:
    """Files from one source have the same headings, and the same name but for its dates and copy numbers."""
    headings = [column["heading"] for column in file.preview["columns"]]
    source = [re.sub(r"[\d\W_]+", "", file.name.casefold()), *headings]
    return hashlib.sha256("\n".join(source).encode()).hexdigest() if headings else ""


def _from_same_source(file: Import) -> Import | None:
    earlier = file.site.imports.filter(fingerprint=_fingerprint(file), standing__isnull=False).exclude(fingerprint="")
    return earlier.order_by("-standing").first()
