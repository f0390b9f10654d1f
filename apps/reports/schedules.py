"""Reports that are made by themselves, as drafts for someone to read and sign."""

from collections.abc import Iterable, Sequence
from datetime import time

from django.db import transaction

from apps.jobs.models import Job
from apps.reports import archive, checks
from apps.reports.choosing import report_around
from apps.reports.models import Kind, Schedule
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from apps.sites.shifts import set_shifts
from minesafety.refusal import Refusal

SCHEDULED = {
    Kind.SHIFT.value: "After each shift",
    Kind.DAILY.value: "After midnight",
    Kind.MONTHLY.value: "After each month",
    Kind.REGISTER.value: "After each month",
}
NAME = "the schedule"  # as the one who asked for a report
GRACE = 300_000  # ms after a period ends, for its last readings to arrive
MOST_AT_ONCE = 10  # of one schedule, when the server has been down


def scheduled_kinds(site: Site) -> list[str]:
    chosen = set(site.report_schedules.values_list("kind", flat=True))
    return [kind for kind in SCHEDULED if kind in chosen]


@transaction.atomic
def set_schedules(site: Site, kinds: Iterable[str]) -> None:
    """A new schedule begins with the period that is under way."""
    kinds = set(kinds)
    if unknown := kinds - SCHEDULED.keys():
        raise Refusal(f"“{min(unknown)[:40]}” cannot be scheduled. Choose from: {', '.join(SCHEDULED)}.")
    site.report_schedules.exclude(kind__in=kinds).delete()
    for kind in kinds:
        site.report_schedules.get_or_create(kind=kind, defaults={"next_time": now_ms()})


@transaction.atomic
def set_up(site: Site, kinds: Iterable[str] | None, shifts: Sequence[tuple[str, time]] | None) -> None:
    """Both or neither. What is None stays as it is."""
    if kinds is not None:
        set_schedules(site, kinds)
    if shifts is not None:
        set_shifts(site, shifts)


def keep_up(job: Job) -> None:
    """A recurring job. It catches up with the periods that ended while the server was down."""
    Schedule.objects.filter(next_time__gt=now_ms()).update(next_time=now_ms())  # the clock has been set back
    for schedule in Schedule.objects.select_related("site"):
        for _ in range(MOST_AT_ONCE):
            report = report_around(schedule.site, schedule.kind, schedule.next_time)
            if report.end + GRACE > now_ms() or archive.is_busy(schedule.site):
                break
            with transaction.atomic():
                archive.ask_for(report, None, NAME)
                schedule.next_time = report.end
                Schedule.objects.filter(pk=schedule.pk).update(next_time=report.end)
    checks.start_round()
