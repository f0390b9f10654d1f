"""Which report a query string, a command or a schedule asks for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Max

from apps.reports.models import Kind
from apps.reports.report import Report
from apps.sensors.readings import from_ms, now_ms, to_ms
from apps.sensors.selection import chosen_sensors, period
from apps.sites.models import Site
from apps.sites.shifts import shift_at
from minesafety.refusal import Refusal

SUBJECTS = {"alarm": Kind.INCIDENT, "alert": Kind.INCIDENT, "model_version": Kind.MODEL}
AROUND_AN_INCIDENT = 3_600_000  # ms before it began, and after it ended
DAY = timedelta(days=1)  # adding it to a local time follows the clock, so a day may have 23 or 25 hours


def chosen_report(site: Site, options: Mapping[str, Any], tags: Iterable[str] | None = None) -> Report:
    """For `kind`, `from` and `to`, or for one of SUBJECTS. With no time it is the latest that has data."""
    tags = [tag for tag in tags or () if tag]
    tags = [sensor.tag for sensor in chosen_sensors(site, tags)] if tags else []
    if subject := next((name for name in SUBJECTS if options.get(name) not in (None, "")), None):
        if not (number := str(options[subject])).isdecimal() or len(number) > 18:
            raise Refusal(f"“{number[:40]}” is not an id.")
        return refreshed(Report(site, SUBJECTS[subject].value, 0, 0, tags, subject={subject: int(number)}))
    kind = find_kind(options.get("kind") or Kind.PERIOD)
    if kind in SUBJECTS.values():
        raise Refusal("An incident report needs an alarm or an alert, and a model card a model version.")
    start, end = (to_ms(site.parse_time(options[name])) if options.get(name) else None for name in ("from", "to"))
    if kind == Kind.PERIOD or (kind == Kind.REGISTER and None not in (start, end)):
        return Report(site, kind, *_any_period(site, options), tags)
    report = report_around(site, kind, start if start is not None else _newest(site) if end is None else end - 1)
    if period(site, options, end=report.end)[1] > report.end:
        raise Refusal(f"That is longer than one “{report.title}”. Leave out “to”, or the kind.")
    return replace(report, tags=tags)


def find_kind(name: str) -> str:
    if (kind := str(name).strip().lower()) not in Kind.values:
        raise Refusal(f"“{kind[:40]}” is not a kind of report. Choose from: {', '.join(Kind.values)}.")
    return kind


def report_around(site: Site, kind: str, moment: int) -> Report:
    """Of the shift, day or month in which a moment lies. A register covers a month."""
    if kind == Kind.SHIFT:
        shift = shift_at(site, moment)
        return Report(site, str(kind), shift.start, shift.end, shift=shift.name)
    first = from_ms(moment).astimezone(site.zone).date()
    after = first + DAY
    if kind != Kind.DAILY:
        first = first.replace(day=1)
        after = (first + 31 * DAY).replace(day=1)
    return Report(site, str(kind), to_ms(_midnight(site, first)), to_ms(_midnight(site, after)))


def beside(report: Report, step: int) -> Report:
    """The one before it (-1) or after it (1)."""
    around = report_around(report.site, report.kind, report.start)
    if report.kind != Kind.PERIOD and (around.start, around.end) == (report.start, report.end):
        moment = report.end if step > 0 else report.start - 1
        return replace(report_around(report.site, report.kind, moment), tags=report.tags)
    start, end = report.local(report.start), report.local(report.end)
    return replace(report, start=to_ms(start + step * (end - start)), end=to_ms(end + step * (end - start)))


def refreshed(report: Report) -> Report:
    """An incident's period follows the event, as far as that has got."""
    if report.kind != Kind.INCIDENT:
        return report
    entry, now = report.entry, now_ms()
    # Uploaded history may stop in the middle of an exceedance, years ago.
    ended = entry.cleared_time or (entry.end_time if entry.is_historical else now)
    end = max(min(ended + AROUND_AN_INCIDENT, now), entry.start_time + 1)
    return replace(report, start=(entry.start_time - AROUND_AN_INCIDENT) // 60_000 * 60_000, end=end)


def _any_period(site: Site, options: Mapping[str, Any]) -> tuple[int, int]:
    """With one of `from` and `to` it covers a day, and with neither the last day that has data."""
    start, end = (site.parse_time(options[name]) if options.get(name) else None for name in ("from", "to"))
    first = start or (end - DAY if end else _midnight(site, from_ms(_newest(site)).astimezone(site.zone).date()))
    return period(site, options, to_ms(first), to_ms(first + DAY))


def _newest(site: Site) -> int:
    newest = site.sensors.aggregate(newest=Max("last_time"))["newest"]
    return now_ms() if newest is None else newest


def _midnight(site: Site, day: date) -> datetime:
    return datetime.combine(day, time(), site.zone)
