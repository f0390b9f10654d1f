"""A report as a file."""

import io
from collections.abc import Callable
from importlib import import_module

from django.http import FileResponse

from apps.reports.report import Report
from minesafety.refusal import Refusal

# By name, since matplotlib takes half a second to import and only a PDF needs it.
WRITERS = {"pdf": "apps.reports.pdf", "xlsx": "apps.reports.spreadsheet"}


def report_file(report: Report, ending: str, warn: Callable[[str], None] = lambda text: None) -> bytes:
    """`warn` hears of what the file itself also says, such as a missing font."""
    if ending not in WRITERS:
        raise Refusal("A report's file name must end in .pdf or .xlsx.")
    return import_module(WRITERS[ending]).write(report, warn)


def report_download(report: Report, ending: str) -> FileResponse:
    name = report.site.file_name(f"report-{report.local(report.start).date()}.{ending}")
    return FileResponse(io.BytesIO(report_file(report, ending)), as_attachment=True, filename=name)
