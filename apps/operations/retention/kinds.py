"""What retention can delete. Alarms, logs, labels, models, original files and signed reports are not here."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet

from apps.alarms.models import Message
from apps.alarms.revisions import Progress
from apps.datasets import uploads
from apps.forecasts.models import Forecast
from apps.jobs.models import UNFINISHED, Job, State
from apps.operations.retention import readings
from apps.pictures.sets import IMPORT_JOB
from apps.reports import archive
from apps.sensors.readings import from_ms
from apps.sites.models import Site
from minesafety.refusal import Refusal

ROWS_PER_COMMIT = 2000
Commits = Generator[Callable[[], int], None, None]  # each deletes a few, and says how many


@dataclass(frozen=True)
class Kind:
    noun: str
    explanation: str
    size: Callable[[Site, int], tuple[int, int | None]]  # how many are older than a time, and their bytes if known
    commits: Callable[[Site, int, Progress], Commits]
    least_days: int = 1  # whatever is younger is still in use
    spared: Callable[[Site], dict[str, str]] = lambda site: {}
    is_estimated: bool = False


def _of_rows(
    noun: str, explanation: str, old: Callable[[Site, int], QuerySet[Any]], discard: Callable[[Any], None] | None = None
) -> Kind:
    """`discard` is for rows that have files, and takes one at a time."""

    def delete(rows: QuerySet[Any]) -> int:
        if discard is None:
            return rows.delete()[0]
        for row in (found := list(rows)):
            discard(row)
        return len(found)

    def commits(site: Site, before: int, progress: Progress) -> Commits:
        rows, size = old(site, before).order_by(), 1 if discard else ROWS_PER_COMMIT
        for done in range(0, total := rows.count(), size):
            progress(done / total, f"Deleting {noun}")
            yield partial(delete, rows.filter(pk__in=list(rows.values_list("pk", flat=True)[:size])))

    return Kind(noun, explanation, lambda site, before: (old(site, before).count(), None), commits)


def _forecasts(site: Site, before: int) -> QuerySet[Any]:
    return Forecast.objects.filter(sensor__in=site.sensors.all(), origin__lt=before)


def _jobs(site: Site, before: int) -> QuerySet[Any]:
    rows = site.jobs.filter(finished_at__lt=from_ms(before)).exclude(state__in=UNFINISHED)
    # One that stopped holds its upload, until it is tried again or discarded on its set's page.
    rows = rows.exclude(function=IMPORT_JOB, state__in=[State.FAILED, State.CANCELLED])
    # The newest of its function may say how things stand, as that which loaded the demo does.
    rows = rows.exclude(pk__in=site.jobs.order_by().values("function").annotate(newest=Max("pk")).values("newest"))
    fields: Any = Job._meta.get_fields(include_hidden=True)
    for link in (field for field in fields if field.auto_created and not field.concrete):
        rows = rows.exclude(Exists(link.related_model._base_manager.filter(**{link.field.name: OuterRef("pk")})))
    return rows


def _notifications(site: Site, before: int) -> QuerySet[Any]:
    return Message.objects.filter(destination__site=site, sent_time__lt=before)


def _drafts(site: Site, before: int) -> QuerySet[Any]:
    rows = site.reports.filter(signed=0, made_at__lt=from_ms(before))
    return rows.exclude(job__state__in=UNFINISHED).defer("preview", "evidence")


def _uploads(site: Site, before: int) -> QuerySet[Any]:
    return site.uploads.filter(imported_at=None, created_at__lt=from_ms(before)).exclude(job__state__in=UNFINISHED)


KINDS = {
    "forecasts": _of_rows(
        "stored forecasts",
        "One a minute for each methane sensor, kept to be scored. Predicted alerts and models stay.",
        _forecasts,
    ),
    "jobs": _of_rows(
        "finished jobs",
        "The newest of each sort stays, as do those that a training, an import or a report refers to.",
        _jobs,
    ),
    "notifications": _of_rows(
        "sent notifications", "The outbox's own record. The event log still says who was notified.", _notifications
    ),
    "drafts": _of_rows("unsigned reports", "Drafts that nobody signed, with their files.", _drafts, archive.discard),
    "uploads": _of_rows(
        "abandoned uploads", "Files of readings that were previewed and never imported.", _uploads, uploads.discard
    ),
    "readings": Kind(
        "readings",
        "Their period then shows as missing. Alarms, labelled curves, signed reports and imported files stay. "
        "So do each sensor's last day, and the readings of an alarm that was in force at that time.",
        readings.size,
        readings.commits,
        least_days=30,
        spared=readings.spared,
        is_estimated=True,
    ),
}


def find_kind(name: str) -> Kind:
    if name not in KINDS:
        raise Refusal(f"“{name[:40]}” is not something that retention deletes. Use {', '.join(KINDS)}.")
    return KINDS[name]
