"""A report as PDF. Typst gets everything as JSON strings, which it never reads as markup."""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import typst
from django.conf import settings
from django.utils import timezone

from apps.reports.drawing import chart, time_ticks
from apps.reports.report import METHOD, Report
from apps.reports.wording import alarm_row, sensor_row
from apps.sites.templatetags.mine import when
from minesafety.refusal import Refusal

TEMPLATE = settings.BASE_DIR / "templates" / "reports" / "report.typ"
MOST_SENSORS, MOST_ALARMS = 2000, 1000
NO_FONT = (
    "Some characters print as boxes, because this server has no font for them, such as {}. For Chinese, "
    "install the font Noto Sans CJK (on Debian, the package fonts-noto-cjk) and restart minesafety."
)


def write(report: Report, warn: Callable[[str], None]) -> bytes:
    if len(report.sensors) > MOST_SENSORS:
        raise Refusal(f"A PDF holds at most {MOST_SENSORS:,} sensors. Choose some, or take the spreadsheet.")
    with timezone.override(report.site.zone):
        content = _content(report)
    try:
        # PDF/A suits records that are kept for years. It also refuses a missing glyph, where plain PDF is silent.
        return _compile(content, ["a-2b"])
    except typst.TypstError as error:
        missing = re.search(r'the text `?"(.*?)"`? could not be displayed', error.message)
        if missing is None:
            raise
    notice = NO_FONT.format(" ".join(f"U+{ord(character):04X}" for character in missing[1][:3]))
    warn(notice)
    return _compile(content | {"notice": notice}, [])


def _content(report: Report) -> dict[str, Any]:
    across = time_ticks(report.site, report.start, report.end)
    sensors = [
        sensor_row(figures)
        | {"unit": figures.sensor.unit, "kind": figures.sensor.get_kind_display()}
        | {"chart": chart(figures, report.start, report.end, across) if figures.count or figures.covered else None}
        for figures in report.figures()
    ]
    # Where there are too many to print, alarms come before warnings.
    alarms = report.alarms.select_related("sensor", "acknowledged_by").order_by("level", "start_time")[:MOST_ALARMS]
    now = timezone.now()
    return {
        "site": report.site.name,
        "title": report.title,
        "period": f"{when(report.start)} up to {when(report.end)}, mine time ({report.site.timezone})",
        "made": when(now.replace(second=0, microsecond=0)),
        "is_unfinished": report.local(report.start) < now < report.local(report.end),
        "is_simulated": report.site.is_simulated,
        "is_partial": report.is_partial,
        "method": METHOD,
        "sensors": sensors,
        "across": across,
        "counts": report.alarm_counts,
        "alarms": [alarm_row(alarm) for alarm in sorted(alarms, key=lambda alarm: alarm.start_time)],
        "notice": "",
    }


def _compile(content: dict[str, Any], standards: Any) -> bytes:
    compiler = typst.Compiler(TEMPLATE, font_paths=fonts(), sys_inputs={"report": json.dumps(content)})
    # Tags for screen readers would double the time that a long table takes.
    document: Any = compiler.compile(format="pdf", pdf_standards=standards, pdf_tags=False)
    return document


@cache
def fonts() -> typst.Fonts:
    """Matplotlib brings DejaVu Sans, so Latin and Cyrillic print the same on every machine."""
    return typst.Fonts(font_paths=[Path(matplotlib.get_data_path()) / "fonts" / "ttf"])
