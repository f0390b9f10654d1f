"""Noticing that later data has made a stored report out of date."""

import time
from typing import Any

from django.utils import timezone

from apps.jobs import queue
from apps.jobs.models import UNFINISHED, Job, Lane
from apps.reports import evidence
from apps.reports.models import StoredReport
from apps.reports.report import Report
from apps.sites.models import Site

SECONDS_A_ROUND = 2  # that the routine check spends each minute


def check(stored: StoredReport) -> None:
    """Readings are read again only if the stamp says that something stored for the period has been touched."""
    report, found = Report(stored.site, **stored.scope), dict[str, Any](checked_at=timezone.now())
    records = evidence.records(report)
    if (stamp := evidence.stamp(report, records)) != stored.stamp:
        found |= {"stamp": stamp, "changes": evidence.differences(stored.evidence, records | evidence.readings(report))}
    StoredReport.objects.filter(pk=stored.pk, digest=stored.digest).update(**found)


def check_soon(stored: StoredReport) -> None:
    """For whoever opens a report: have it checked in the background, if there is cause."""
    if stored.made_at is None or stored.is_premature or stored.is_replaced:
        return
    report = Report(stored.site, **stored.scope)
    if evidence.stamp(report, evidence.records(report)) != stored.stamp:
        _again(stored.site, "check_one", f"Compare “{stored}” with the data as it is now", pk=stored.pk)


def is_being_checked(stored: StoredReport) -> bool:
    return _jobs(stored.site, "check_one", pk=stored.pk).filter(state__in=UNFINISHED).exists()


def start_round() -> None:
    if StoredReport.objects.filter(signed__gt=0).exists():
        _again(None, "check_round", "Compare signed reports with the data as it is now")


def check_one(job: Job, pk: int) -> None:
    for stored in StoredReport.objects.filter(pk=pk).select_related("site"):
        check(stored)


def check_round(job: Job) -> None:
    """Those that have waited longest, so that every signed report has its turn though nobody opens it."""
    until = time.monotonic() + SECONDS_A_ROUND
    waiting = StoredReport.objects.filter(signed__gt=0, is_replaced=False).order_by("checked_at")
    for pk in waiting.values_list("pk", flat=True)[:200]:
        check_one(job, pk)
        if time.monotonic() > until:
            return


def _jobs(site: Site | None, function: str, **arguments: int) -> Any:
    return Job.objects.filter(site=site, function=f"{__name__}.{function}", arguments=arguments)


def _again(site: Site | None, function: str, title: str, **arguments: int) -> None:
    """On the row that it had last time, or checks would bury the list of jobs."""
    if job := _jobs(site, function, **arguments).first():
        queue.requeue(job, Job.objects.exclude(state__in=UNFINISHED), deaths=0)
    else:
        queue.enqueue(site, f"{__name__}.{function}", title, dict(arguments), lane=Lane.REPORTS)
