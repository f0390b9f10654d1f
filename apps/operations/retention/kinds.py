"""What retention can delete. Alarms, logs, labels, models, original files and signed reports are not here."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet

from apps.alarms.models import Message
from apps.alarms.revisions import Progress
from apps.datasets import uploads
from apps.forecasts.history import Stored
from apps.forecasts.models import Pack
from apps.forecasts.packs import trim
from apps.jobs.models import UNFINISHED, Job, State
from apps.operations.retention import readings
from apps.pictures.sets import IMPORT_JOB
from apps.reports import archive
from apps.sensors.readings import EARLIEST, from_ms
from apps.sites.models import Site
from minesafety.refusal import Refusal

ROWS_PER_COMMIT, PACKS_PER_COMMIT = 2000, 50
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
    def commits(site: Site, before: int, progress: Progress) -> Commits:
        return _deleting(old(site, before), noun, progress, discard)

    return Kind(noun, explanation, lambda site, before: (old(site, before).count(), None), commits)


def _deleting(
    old: QuerySet[Any], noun: str, progress: Progress, discard: Callable[[Any], None] | None = None
) -> Commits:
    """`discard` is for rows that have files, and takes one at a time."""

    def delete(rows: QuerySet[Any]) -> int:
        if discard is None:
            return rows.delete()[0]
        for row in (found := list(rows)):
            discard(row)
        return len(found)

    rows, size = old.order_by(), 1 if discard else ROWS_PER_COMMIT
    for done in range(0, total := rows.count(), size):
        progress(done / total, f"Deleting {noun}")
        yield partial(delete, rows.filter(pk__in=list(rows.values_list("pk", flat=True)[:size])))


def _forecasts(site: Site, before: int, progress: Progress) -> Commits:
    def delete(ids: list[int]) -> int:
        return sum(trim(pack, before) for pack in Pack.objects.filter(pk__in=ids))

    old = Stored(sensors := site.sensors.all(), EARLIEST, before)
    yield from _deleting(old.rows.filter(sensor__in=sensors), "stored forecasts", progress)
    packs = list(old.packs.filter(sensor__in=sensors).values_list("pk", flat=True))
    for done in range(0, len(packs), PACKS_PER_COMMIT):
        progress(done / len(packs), "Deleting older stored forecasts")
        yield partial(delete, packs[done : done + PACKS_PER_COMMIT])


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
    "forecasts": Kind(
        "stored forecasts",
        "One a minute for each methane sensor, kept to be scored. Predicted alerts and models stay.",
        lambda site, before: (len(Stored(site.sensors.all(), EARLIEST, before)), None),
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
