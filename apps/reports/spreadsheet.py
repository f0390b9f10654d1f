"""A report as XLSX: numbers and times as such, and users' text always as text."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import xlsxwriter
from django.utils import timezone

from apps.reports.report import METHOD, Report
from apps.sensors.readings import to_ms
from minesafety.refusal import Refusal

MOST_ALARMS = 1_000_000  # a sheet has 1,048,576 rows
# Headings and widths.
SENSORS = {
    **{"Sensor": 14, "Name": 34, "Kind": 16, "Unit": 8, "Warning limit": 10, "Alarm limit": 10, "Peak": 10},
    **{"Peak time": 20, "Peak is": 11, "Mean": 10, "Minutes over warning": 13, "Minutes over alarm": 13},
    **{"Coverage (%)": 11, "Readings": 11, "Needs": 24},
}
ALARMS = {
    **{"Sensor": 14, "Level": 9, "Start": 20, "Cleared": 20, "Minutes": 10, "Peak": 10, "Peak time": 20, "Limit": 8},
    **{"Unit": 8, "Basis": 12, "Historical": 12, "Acknowledged by": 18, "Cause": 60},
}


def write(report: Report, warn: Callable[[str], None]) -> bytes:
    if sum(report.alarm_counts.values()) > MOST_ALARMS:
        raise Refusal(f"A spreadsheet holds at most {MOST_ALARMS:,} alarms. Choose a shorter period, or take the CSV.")
    output = io.BytesIO()
    options = {"constant_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(output, options | {"nan_inf_to_errors": True}) as book:
        _sheet(book, report, "Sensors", SENSORS, _sensors(report))
        _sheet(book, report, "Alarms", ALARMS, _alarms(report))
        _sheet(book, report, "About", {"Item": 12, "Value": 110}, _about(report))
    return output.getvalue()


def _sheet(book: Any, report: Report, name: str, columns: dict[str, int], rows: Iterable[Sequence[Any]]) -> None:
    sheet = book.add_worksheet(f"{name} (simulated)" if report.site.is_simulated else name)
    heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 1, "valign": "top"})
    wrapped = book.add_format({"text_wrap": True, "align": "left"}) if name == "About" else None
    for column, width in enumerate(columns.values()):
        sheet.set_column(column, column, width, wrapped)
    sheet.write_row(0, 0, columns, heading)
    sheet.freeze_panes(1, 1)
    last = 0
    for last, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                sheet.write_string(last, column, cell)  # `write` would take "=..." and "{=...}" for formulas
            elif cell is not None:
                sheet.write(last, column, cell)
    sheet.autofilter(0, 0, last, len(columns) - 1)


def _sensors(report: Report) -> Iterator[Sequence[Any]]:
    for figures in report.figures():
        sensor, peak = figures.sensor, figures.peak
        sense = "over range" if peak and peak.over_range else "lowest" if sensor.falling else "highest"
        yield (
            *(sensor.tag, sensor.name, sensor.get_kind_display(), sensor.unit, sensor.warning, sensor.alarm),
            *((peak.value, report.local(peak.time), sense) if peak else (None, None, "no data")),
            figures.mean,
            *(seconds and seconds / 60 for seconds in figures.seconds_beyond.values()),
            *(100 * figures.coverage, figures.count, sensor.needs),
        )


def _alarms(report: Report) -> Iterator[Sequence[Any]]:
    first = ("sensor__tag", "level", "start_time", "cleared_time", "peak", "peak_time", "limit", "unit", "basis")
    rows = report.alarms.values_list(*first, "is_historical", "acknowledged_by__username", "cause")
    for tag, level, start, cleared, peak, peak_time, *rest in rows.iterator():
        ending: tuple[datetime | str, float | None] = ("not ended", None)
        if cleared is not None:
            ending = (report.local(cleared), (cleared - start) / 60_000)
        shown = "over range" if peak is None else peak
        yield (tag, level, report.local(start), *ending, shown, report.local(peak_time), *rest)


def _about(report: Report) -> list[tuple[str, str]]:
    site, times = report.site, {"From": report.start, "Up to": report.end, "Made": to_ms(timezone.now())}
    return [
        ("Site", site.name),
        ("Data", "Simulated. This is not a real mine." if site.is_simulated else "As stored for this site."),
        *((label, site.iso(report.local(moment).replace(microsecond=0))) for label, moment in times.items()),
        ("Time zone", site.timezone),
        ("Sensors", "Only those listed." if report.is_partial else "All."),
        ("Method", METHOD),
    ]
