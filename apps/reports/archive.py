"""Stored reports: asking for one, and the jobs that make it and print its signatures."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import FileResponse
from django.utils import timezone

from apps.jobs import queue
from apps.jobs.models import UNFINISHED, Job, Lane
from apps.reports import evidence
from apps.reports.choosing import find_kind, refreshed
from apps.reports.contents import compose
from apps.reports.document import FORMAT, Document, Endorsement, shortened
from apps.reports.files import WRITERS, as_file
from apps.reports.models import StoredReport
from apps.reports.report import Report
from apps.sites.locks import lock
from apps.sites.models import Site
from apps.sites.templatetags.mine import when
from minesafety.formats import check_format
from minesafety.refusal import Refusal

MOST_WAITING = 50  # of a site's reports
ROWS_ON_PAGE = 25
FILES = ("document", *WRITERS)
STATES = {
    "": Q(),
    "draft": Q(signed=0),
    "signed": Q(signed__gt=0),
    "affected": Q(signed__gt=0, is_replaced=False) & ~Q(changes=[]),
}


@transaction.atomic
def ask_for(report: Report, user: User | None, asked_by: str = "", in_foreground: bool = False) -> StoredReport:
    """The newest revision of this report. A draft is made afresh, and one that has been signed is left as it is."""
    lock(report.site)
    stored = report.site.reports.filter(key=report.key).order_by("-revision").first()
    if stored is None:
        described = {"kind": report.kind, "title": report.title, "scope": report.scope}
        stored = report.site.reports.create(key=report.key, asked_by=asked_by or str(user), **described)
    if not stored.signed and (in_foreground or stored.job is None or stored.job.is_finished):
        start_job(stored, "make", user, in_foreground)
    return stored


def listed(site: Site, options: Mapping[str, Any]) -> QuerySet[StoredReport]:
    """By `kind` and `state`, newest first."""
    kind, state = options.get("kind") or "", options.get("state") or ""
    if state not in STATES:
        raise Refusal(f"“{state[:40]}” is not a state. Use {', '.join(filter(None, STATES))}.")
    rows = site.reports.filter(STATES[state], **({"kind": find_kind(kind)} if kind else {}))
    return rows.select_related("job").prefetch_related("signatures__user").defer("preview", "evidence")


def start_job(stored: StoredReport, function: str, user: User | None, in_foreground: bool = False) -> None:
    if function == "make" and is_busy(stored.site):
        raise Refusal(f"{MOST_WAITING} reports are waiting already. Try again when they have been made.")
    where: dict[str, Any] = {"lane": Lane.REPORTS, "url": stored.get_absolute_url(), "in_foreground": in_foreground}
    stored.job = queue.enqueue(
        stored.site, f"{__name__}.{function}", str(stored), {"pk": stored.pk}, user=user, **where
    )
    stored.save(update_fields=["job"])


def is_busy(site: Site) -> bool:
    return site.jobs.filter(lane=Lane.REPORTS, state__in=UNFINISHED).count() >= MOST_WAITING


def make(job: Job, pk: int) -> None:
    stored = StoredReport.objects.select_related("site").filter(pk=pk, signed=0).first()
    if stored is None:
        return
    report, began = refreshed(Report(stored.site, **stored.scope)), timezone.now()
    # Taken first, so that whatever arrives while the report is being made counts as later.
    records = evidence.records(report)
    stamp = evidence.stamp(report, records)
    document = compose(report, lambda fraction: job.report(0.7 * fraction, "Reading"))
    content = json.dumps(document).encode()
    stored.digest = hashlib.sha256(content).hexdigest()
    job.report(0.7, "Typesetting")
    _keep(
        stored,
        {"document": gzip.compress(content, 1), **_printed(stored, document)},
        **{"title": report.title, "scope": report.scope, "made_at": began, "digest": stored.digest},
        **{"stamp": stamp, "checked_at": began, "changes": [], "evidence": records | evidence.readings(report)},
        preview={name: document[name] for name in ("period", "remarks", "facts")}
        | {"tables": [shortened(table, ROWS_ON_PAGE) for table in document["tables"]]},
    )


def print_signatures(job: Job, pk: int) -> None:
    """From the stored document, so that nothing else in the files can change."""
    stored = StoredReport.objects.select_related("site").get(pk=pk)
    if not stored.is_ready:
        _keep(stored, _printed(stored, load(stored)), printed=stored.signed)


def load(stored: StoredReport) -> Document:
    try:
        with stored.document.open() as file:
            content = gzip.decompress(file.read())
    except (OSError, EOFError, zlib.error):
        content = b""
    if hashlib.sha256(content).hexdigest() != stored.digest:
        raise Refusal(f"The stored content of “{stored}” is missing or has been altered. Restore it from a backup.")
    document = json.loads(content)
    check_format(document["format"], FORMAT, f"The report “{stored}”")
    return document


def open_file(stored: StoredReport, ending: str) -> Any:
    if not stored.is_ready:
        raise Refusal("This report's files are still being made.")
    try:
        return getattr(stored, ending).open()
    except FileNotFoundError:
        raise Refusal(f"The file of “{stored}” is missing from the data folder. Restore it from a backup.") from None


def download(stored: StoredReport, ending: str, as_attachment: bool = True) -> FileResponse:
    """The bytes of a signed report never change, so it is the file's name that says when it is out of date."""
    marks = [f"revision-{stored.revision}" * bool(stored.revision), stored.state.replace("affected", "out-of-date")]
    stem = "-".join(filter(None, [Report(stored.site, **stored.scope).file_stem, *marks]))
    name = stored.site.file_name(f"{stem}.{ending}")
    return FileResponse(open_file(stored, ending), as_attachment=as_attachment, filename=name)


@transaction.atomic
def discard(stored: StoredReport) -> None:
    stored = held(stored)
    if stored.signed:
        raise Refusal("A signed report is kept for good.")
    names = [getattr(stored, name).name for name in FILES]
    stored.delete()
    transaction.on_commit(lambda: _delete(names))


def held(stored: StoredReport) -> StoredReport:
    """Its row as it is now, locked until the transaction ends."""
    if row := StoredReport.objects.select_for_update().filter(pk=stored.pk).first():
        return row
    raise Refusal("This draft has been discarded.")


def _printed(stored: StoredReport, document: Document) -> dict[str, bytes]:
    with timezone.override(document["zone"]):
        signatures = [
            [one.name, one.capacity, one.user.username, when(one.signed_at)]
            for one in stored.signatures.select_related("user")[: stored.signed]
        ]
    number = f"Report {stored.revisions[0].pk}" + f", revision {stored.revision}" * bool(stored.revision)
    endorsement = Endorsement(number=number, reason=stored.reason, digest=stored.digest, signatures=signatures)
    return {ending: as_file(document, ending, endorsement) for ending in WRITERS}


def _keep(stored: StoredReport, files: dict[str, bytes], **fields: Any) -> None:
    """The files get new names, so the row always names whole ones. A signature meanwhile drops them."""
    stem = f"reports/{stored.site_id}/{stored.pk}-{uuid4().hex[:8]}"
    names = {name: default_storage.save(f"{stem}.{name}", ContentFile(data)) for name, data in files.items()}
    with transaction.atomic():
        row = StoredReport.objects.select_for_update().filter(pk=stored.pk, signed=stored.signed)
        before = row.values_list(*names).first()
        row.update(**names, **fields)
    _delete(list(before or names.values()))


def _delete(names: list[str]) -> None:
    for name in filter(None, names):
        default_storage.delete(name)
