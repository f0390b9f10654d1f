"""What each kind of report holds, and in which order."""

from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.utils import timezone

from apps.reports.document import FORMAT, MOST_ROWS, Cell, Document, Table
from apps.reports.models import Kind
from apps.reports.report import Report
from apps.reports.sections import alarms, context, incident, model_card, sensors
from apps.reports.stints import Stint, with_figures
from apps.sensors.models import Sensor
from apps.sensors.readings import now_ms
from apps.sites.templatetags.mine import when

MOST_CHARTS = 2000


def compose(
    report: Report, progress: Callable[[float], None] = lambda done: None, with_charts: bool = True
) -> Document:
    site, now, is_model = report.site, now_ms() // 1000 * 1000, report.kind == Kind.MODEL
    with_data = []
    for done, stint in enumerate(with_figures(report.stints)):  # this is where the readings are read
        progress(done / len(report.stints))
        with_data += [stint.sensor] * stint.has_data
    with timezone.override(site.zone):
        across, charts = _charts(report, set(with_data)) if with_charts and with_data else ([], [])
        tables = _tables(report, report.stints, MOST_ROWS)
        left_out = [f"At most {MOST_CHARTS:,} sensors have curves."] * (len(report.sensors) > MOST_CHARTS)
        times = {"Made": now} if is_model else {"From": report.start, "Up to": report.end, "Made": now}
        return Document(
            format=FORMAT,
            site=site.name,
            zone=site.timezone,
            is_simulated=site.is_simulated or (is_model and report.version.is_simulated),
            title=report.title,
            period=_period(report),
            remarks=_remarks(report) + left_out,
            made=when(now),
            facts=_facts(report),
            tables=tables,
            tables_first=2 if report.subject else len(tables),
            is_of_an_event=report.kind == Kind.INCIDENT,
            bars=model_card.bars(report.version) if is_model else [],
            across=across,
            charts=charts,
            about=[*([label, site.iso(report.local(time))] for label, time in times.items()), ["Zone", site.timezone]],
        )


def preview(report: Report, some: Sequence[Sensor], most_rows: int) -> dict[str, Any]:
    """The start of each table, for a page. Only the readings of `some` sensors are read."""
    stints = list(with_figures(report.stints_of(some)))
    return {"period": _period(report), "remarks": _remarks(report), "tables": _tables(report, stints, most_rows)}


def _tables(report: Report, stints: Sequence[Stint], most: int) -> list[Table]:
    if report.kind == Kind.MODEL:
        return model_card.tables(report.version)
    figures, exceedances = sensors.sensors(report, stints), alarms.exceedances(report, most)
    if report.kind == Kind.REGISTER:
        return [
            alarms.by_sensor(report, most),
            exceedances,
            alarms.superseded(report, most),
            context.changes(report),
            figures,
        ]
    if report.kind == Kind.INCIDENT:
        latest = "Each sensor's last calibration before the period is listed too."
        return [
            *(incident.event(report), incident.limits_then(report), figures, exceedances, alarms.alerts(report, most)),
            context.hand_readings(report, most, "None was entered for these sensors and this period."),
            context.calibrations(report, incident.calibrations(report), "None has been logged.", latest),
            *(context.outages(report, with_gaps=True), context.changes(report), incident.log(report, most)),
        ]
    return [
        figures,
        *([alarms.by_part(report)] if report.kind in (Kind.DAILY, Kind.MONTHLY) else []),
        *(exceedances, alarms.alerts(report, most), context.hand_readings(report, most)),
        *(
            context.calibrations(report, report.calibrations[:most], total=report.calibrations.count()),
            context.outages(report),
            context.changes(report),
        ),
    ]


def _facts(report: Report) -> list[Cell]:
    if report.kind == Kind.MODEL:
        return model_card.facts(report.version)
    if report.kind == Kind.INCIDENT:
        return incident.facts(report)
    counts, shown = report.alarm_counts, _by_sensor([stint for stint in report.stints if stint.is_shown]).values()
    with_data = sum(any(stint.figures.peak for stint in stints) for stints in shown)
    incomplete = sum(any(stint.figures.coverage < sensors.COMPLETE for stint in stints) for stints in shown)
    numbers = [
        *([("At cut-off level", counts["cutoff"], "cutoff")] if "cutoff" in counts else []),
        *(("Alarms", counts["alarm"], "alarm"), ("Warnings", counts["warning"], "warning")),
        ("With no cause", sum(report.onsets.lack_cause), "attention"),
        ("Other alarms", report.alerts.count(), "attention"),
        ("Under 99% coverage", incomplete, "attention"),
    ]
    facts: list[Cell] = [{"note": label, "text": f"{n:,}", "tone": tone if n else ""} for label, n, tone in numbers]
    return [*facts, {"note": "Sensors with data", "text": f"{with_data:,} of {len(shown):,}"}]


def _period(report: Report) -> str:
    times = "Times are in" if report.kind == Kind.MODEL else f"{when(report.start)} up to {when(report.end)},"
    return f"{times} mine time ({report.site.timezone})."


def _remarks(report: Report) -> list[str]:
    is_unfinished, is_partial = now_ms() < report.end, report.tags and not report.subject
    return [
        *["The period is not over, so the figures are not final."] * is_unfinished,
        *["Only the sensors listed are covered."] * bool(is_partial),
    ]


def _charts(report: Report, with_data: set[Sensor]) -> tuple[list[Any], list[dict[str, Any]]]:
    """A register draws only the sensors that it lists."""
    from apps.reports import drawing  # matplotlib is slow to import

    drawn = [stints for sensor, stints in _by_sensor(report.stints).items() if sensor in with_data]
    if report.kind == Kind.REGISTER:
        listed = set(report.alarms.order_by().values_list("sensor", flat=True).distinct())
        drawn = [stints for stints in drawn if stints[0].sensor.pk in listed]
    across = drawing.time_ticks(report.site, report.start, report.end)
    return across, list(drawing.charts(report, drawn[:MOST_CHARTS], across))


def _by_sensor(stints: Sequence[Stint]) -> dict[Sensor, list[Stint]]:
    return {sensor: list(own) for sensor, own in groupby(stints, attrgetter("sensor"))}
