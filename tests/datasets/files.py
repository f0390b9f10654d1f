"""Helpers that write small files and read them back."""

import io
import math
import zipfile
from datetime import datetime

import xlsxwriter

from apps.datasets.layouts.mapping import Mapping
from apps.datasets.layouts.reader import open_file
from apps.sensors.readings import Quality, from_ms

WIDE = "time,T1,T2\n2026-03-14 08:00:00,0.42,0.3\n2026-03-14 08:01:00,1.62,0.31\n"
WIDE_ROWS = [("08:00:00", "T1", 0.42), ("08:00:00", "T2", 0.3), ("08:01:00", "T1", 1.62), ("08:01:00", "T2", 0.31)]
REGISTER = "tag,name,kind,unit,warning,alarm\nT1,Face,methane,%,0.8,1.0\nT2,Return,methane,%,0.8,1.0\n"


class Read:
    """A file's readings as sorted (time, tag, value[, quality]) rows. The date is left off where it is 2026-03-14."""

    def __init__(self, path, known=None, **mapping):
        with open_file(path, Mapping(**mapping)) as reader:
            self.pieces = list(reader.pieces(known or {}))
        self.report, self.register = reader.report, {entry.tag: entry.fields for entry in reader.register}
        self.sensors = {piece.sensor.tag: (piece.sensor.kind, piece.unit) for piece in self.pieces}
        self.rows = sorted((row for piece in self.pieces for row in _rows(piece)), key=lambda row: row[:2])


def _rows(piece):
    readings = piece.readings
    for time, value, quality in zip(readings.times, readings.values.tolist(), readings.qualities, strict=True):
        moment = from_ms(time).isoformat(" ").removesuffix("+00:00").removeprefix("2026-03-14 ")
        yield (moment, piece.sensor.tag, None if math.isnan(value) else value, *[Quality(quality).word] * bool(quality))


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def workbook(sheets, **options):
    """A cell given as (value, number format) gets that format."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd hh:mm", **options}) as book:
        book.set_properties({"created": datetime(2026, 3, 14)})  # or its bytes would change with the clock
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    value, form = cell if isinstance(cell, tuple) else (cell, None)
                    sheet.write(row, column, value, book.add_format({"num_format": form}) if form else None)
    return stream.getvalue()


def minutes(count, value=0.3):
    return "".join(f"2026-03-14 {minute // 60:02}:{minute % 60:02}:00,{value}\n" for minute in range(count))
