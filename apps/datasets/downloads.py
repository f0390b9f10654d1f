"""An import's files: the original, the rows that could not be read, and the conflicts."""

import gzip
from pathlib import PurePath

from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from apps.datasets import originals
from apps.datasets.models import Import, UnreadableRows
from apps.datasets.summary import conflict_values
from apps.sensors.readings import from_ms
from minesafety.tables import csv_download, csv_lines, csv_text

DOWNLOADS = ("original", "unreadable.csv", "conflicts.csv")
UNREADABLE_COLUMNS = ("file", "row", "column", "value", "reason")


def respond(file: Import, what: str) -> HttpResponseBase:
    if what == "original":
        headers = {"Content-Disposition": content_disposition_header(True, file.name) or ""}
        blocks = originals.blocks(file.same_as or file)
        return StreamingHttpResponse(blocks, content_type="application/octet-stream", headers=headers)
    text = unreadable_csv(file) if what == "unreadable.csv" else _conflicts_csv(file)
    return csv_download([text], f"{PurePath(file.name).stem}-{what}")


def unreadable_csv(file: Import) -> str:
    rows = UnreadableRows.objects.filter(interpretation=file.latest).first()
    return gzip.decompress(rows.csv_gzip).decode() if rows else csv_text([UNREADABLE_COLUMNS])


def _conflicts_csv(file: Import) -> str:
    conflicts = file.latest.report["conflicts"] if file.latest else []
    rows = ((file.site.iso(from_ms(each["time"])), each["sensor"], conflict_values(each)) for each in conflicts)
    return "".join(csv_lines(("time", "sensor", "values"), rows))
