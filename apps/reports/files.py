"""A document as a file."""

import io
from collections.abc import Callable
from importlib import import_module

from django.http import FileResponse

from apps.reports.contents import compose
from apps.reports.document import Document, Endorsement
from apps.reports.report import Report
from apps.sensors import store
from minesafety.refusal import Refusal

# By name, so that a process imports only the library that it needs.
WRITERS = {"pdf": "apps.reports.pdf", "xlsx": "apps.reports.spreadsheet"}
# What is made within a request, in a fraction of a second. Anything larger is a job.
SMALL_SENSORS, SMALL_READINGS, SMALL_ALARMS = 25, 2_000_000, 200


def load_libraries() -> None:
    """Ahead of the first report, which would wait for them and for the fonts. In the order in which it imports them."""
    for name in ("apps.reports.drawing", *WRITERS.values()):
        import_module(name)
    import_module(WRITERS["pdf"]).fonts()


def check_ending(ending: str) -> str:
    if ending not in WRITERS:
        raise Refusal("A report's file name must end in .pdf or .xlsx.")
    return ending


def as_file(
    document: Document,
    ending: str,
    endorsement: Endorsement | None = None,
    warn: Callable[[str], None] = lambda text: None,
) -> bytes:
    """`warn` hears of what the file itself also says, such as a missing font."""
    return import_module(WRITERS[check_ending(ending)]).write(document, endorsement, warn)


def is_small(report: Report) -> bool:
    return (
        len(report.sensors) <= SMALL_SENSORS
        and store.extent(report.sensors, report.start, report.end).readings <= SMALL_READINGS
        and report.alarms.count() + report.alerts.count() <= SMALL_ALARMS
    )


def download_now(report: Report, ending: str) -> FileResponse:
    name = report.site.file_name(f"{report.file_stem}.{ending}")
    file = as_file(compose(report, with_charts=ending == "pdf"), ending)
    return FileResponse(io.BytesIO(file), as_attachment=True, filename=name)
