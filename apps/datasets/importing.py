"""Storing an upload's sensors and readings: all of its files, or nothing."""

import gzip
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from apps.alarms.outcomes import limits_outcome
from apps.alarms.revisions import NOW, Dating, Draft, Progress, revise
from apps.datasets.downloads import UNREADABLE_COLUMNS
from apps.datasets.layouts.mapping import Mapping
from apps.datasets.layouts.reader import FileReader, open_file
from apps.datasets.models import Change, Import, Interpretation, UnreadableRows, Upload
from apps.datasets.originals import LocalFile, restored
from apps.datasets.previews import problem_of
from apps.datasets.sensors import SensorPlan
from apps.datasets.tables.files import naming
from apps.jobs.models import Job
from apps.sensors import charts
from apps.sensors.models import Source
from apps.sensors.readings import Quality
from minesafety.refusal import Refusal
from minesafety.tables import csv_lines

READING_SHARE = 0.75  # of the progress bar; finding alarms takes the rest
PIECES_AT_ONCE = 25  # whose new sensors share a commit


class Reading:
    """One file on its way into a draft."""

    def __init__(self, file: Import, reader: FileReader, draft: Draft, plan: SensorPlan) -> None:
        self.file, self.reader, self.draft, self.plan = file, reader, draft, plan
        self.source: Source | None = None
        self.register = plan.register(reader.register)

    def add_readings(self, progress: Progress) -> None:
        pieces, hold_seconds = self.reader.pieces(self.plan.known), self.reader.mapping.hold_seconds
        while batch := list(islice(pieces, PIECES_AT_ONCE)):
            self.source = self.source or self.draft.source(self.file.name)
            with naming(self.file.name):
                sensors = [self.plan.sensor(found, unit, hold_seconds) for found, unit, _ in batch]
            self.plan.stage(self.draft)
            for sensor, (_, unit, readings) in zip(sensors, batch, strict=True):
                self.draft.add(self.source, self.plan.sensors[sensor.tag], readings, unit)
            progress(self.reader.report.progress, f"Reading {self.file.name}")
        with naming(self.file.name):
            self.plan.check_units(self.reader.report)

    def record(self, files_together: int = 1) -> Interpretation:
        """Called within the commit that publishes the draft."""
        report = self.reader.report
        outcome = {"register": self.register, "files_together": files_together, **_overlaps(self.draft)}
        outcome["limits"] = limits_outcome(self.draft) if self.register else []
        interpretation = self.file.interpretations.create(
            source=self.source, mapping=self.reader.mapping.to_json(), report=report.to_json() | outcome
        )
        if report.unreadable:
            text = "".join(csv_lines(UNREADABLE_COLUMNS, sorted(report.unreadable)))
            UnreadableRows.objects.create(interpretation=interpretation, csv_gzip=gzip.compress(text.encode(), 1))
        return interpretation


def run_import(job: Job, pk: int) -> dict[str, Any]:
    upload = Upload.objects.filter(pk=pk).first()
    if upload is None:
        raise Refusal("This upload was discarded. Upload its files again.")
    import_upload(upload, job.created_by, job.report)
    return {"imports": list(upload.files.values_list("pk", flat=True))}


def import_upload(
    upload: Upload, user: User | None, progress: Progress, local: Sequence[LocalFile] = (), dating: Dating = NOW
) -> None:
    files = list(upload.files.all())
    at_hand = dict(zip(files, local, strict=True)) if len(local) == len(files) else {}  # unless they were bundled
    reason = f"Imported {', '.join(file.name for file in files)}"[:500]
    with revise(upload.site, reason, user, finding_alarms(progress)) as draft, ExitStack() as stack:
        if Upload.objects.get(pk=upload.pk).imported_at:
            return  # by a worker that died just after it had published
        plan, draft.dating = SensorPlan(upload.site), dating
        readings = []
        for file in files:
            file.same_as = _same_file(file, files)
            if file.same_as is None:
                with noting_problems(file):
                    readings.append(Reading(file, stack.enter_context(opened(file, at_hand.get(file))), draft, plan))
        done, size = 0, max(sum(reading.file.size for reading in readings), 1)
        for reading in readings:
            with noting_problems(reading.file):
                reading.add_readings(_part(progress, done / size, reading.file.size / size))
            done += reading.file.size
        plan.commit(draft)
        draft.on_publish.append(lambda: _publish(upload, files, readings, user))
    for file in files:
        if file.same_as:
            file.original.delete()


@contextmanager
def opened(file: Import, local: LocalFile | None = None) -> Iterator[FileReader]:
    mapping = Mapping.from_json(file.mapping)
    with restored(file, local) as path, open_file(path, mapping, file.site.timezone, file.name) as reader:
        yield reader


@contextmanager
def noting_problems(file: Import) -> Iterator[None]:
    """A question may first arise far down a file. Its preview then asks it."""
    try:
        yield
    except Refusal as refusal:
        file.preview["problem"] = problem_of(refusal)
        file.save(update_fields=["preview"])
        raise


def finding_alarms(progress: Progress) -> Progress:
    def report(fraction: float, message: str) -> None:
        is_waiting = message.startswith("Waiting")
        progress(0 if is_waiting else READING_SHARE + (1 - READING_SHARE) * fraction, message)

    return report


def switch(file: Import, to: Interpretation | None, action: str, user: User | None, reason: str = "") -> None:
    Change.objects.create(file=file, action=action, before=file.standing, after=to, user=user, reason=reason)
    file.standing = to
    file.save(update_fields=["standing"])


def earlier_copy(file: Import) -> Import | None:
    """A register is never skipped, since its sensors may have been edited since."""
    copies = file.site.imports.filter(sha256=file.sha256, standing__source__isnull=False)
    return copies.exclude(pk=file.pk).first()


def _same_file(file: Import, files: list[Import]) -> Import | None:
    return earlier_copy(file) or next((f for f in files[: files.index(file)] if f.sha256 == file.sha256), None)


def _part(progress: Progress, start: float, share: float) -> Progress:
    return lambda fraction, message: progress(READING_SHARE * (start + share * fraction), message)


def _publish(upload: Upload, files: list[Import], readings: list[Reading], user: User | None) -> None:
    together = sum(reading.source is not None for reading in readings)
    for reading in readings:
        switch(reading.file, reading.record(together), Change.Action.IMPORTED, user)
    Import.objects.bulk_update(files, ["same_as"])
    upload.imported_at = timezone.now()
    upload.save(update_fields=["imported_at"])


def _overlaps(draft: Draft) -> dict[str, Any]:
    conflicts = [
        {
            "sensor": conflict.sensor.tag,
            "unit": conflict.sensor.unit,
            "time": int(conflict.readings.times[0]),
            "values": charts.numbers(conflict.readings.values[:10]),
            "qualities": [Quality(quality).word for quality in conflict.readings.qualities[:10]],
        }
        for conflict in draft.overlaps.conflicts
    ]
    return {"repeated": draft.overlaps.repeated, "conflicting": draft.overlaps.conflicting, "conflicts": conflicts}
