"""The upload files of Chinese monitoring systems (the MT/T 1201 family): `;` between fields, `~` between records."""

import re
from collections.abc import Iterator
from pathlib import Path

from apps.datasets.tables import limits
from apps.datasets.tables.table import Batch, NotData, Table, batch_of
from apps.datasets.tables.text import open_text
from minesafety.refusal import Refusal

FIELDS = {
    "CDSS": "point code;type;place;value;unit;CDSS status;time",
    "TJSJ": "point code;type;place;unit;start;end;max;max time;min;min time;mean;upload time",
    "CDDY": "point code;system;substation;type;value type;unit;range high;range low;high alarm;high clear;low alarm;"
    "low clear;high cut;high restore;low cut;low restore;on text;off text;place;X;Y;Z;related sensors;upload time",
}
BATCH_RECORDS = 100_000


def upload_type(name: str, head: str) -> str:
    """CDSS, CDDY or TJSJ, by the file's name or else its first record; "" for any other kind of text."""
    named = re.search(r"_([A-Z]{4})_\d{14}", name.upper())
    first_line = head.strip().partition("\n")[0]
    if ";" not in first_line or not (re.match(r"\s*\d[^~\n]*~\s*\w+;", head) or (named and "~" in first_line)):
        return ""
    widths = [record.count(";") + 1 for record in head.split("~")[:2]]
    kind = named[1] if named else next((k for k, f in FIELDS.items() if f.count(";") + 1 in widths), "")
    if kind and kind not in FIELDS:
        raise NotData(f"{kind} files hold neither readings nor sensors. Upload the CDSS, CDDY or TJSJ files.")
    return kind


def upload_table(kind: str, name: str, files: list[tuple[Path, str, str]]) -> Table:
    """One table of all the (path, name, encoding) `files`, since a system writes a small one every minute."""
    headings = FIELDS[kind].split(";")

    def read() -> Iterator[Batch]:
        records: list[list[str]] = []
        done = 0
        for count, file in enumerate(files, 1):
            records += _records(*file, width=len(headings), named=len(files) > 1)
            if len(records) >= BATCH_RECORDS or count == len(files):
                yield batch_of(range(done + 2, done + 2 + len(records)), records, len(headings), count / len(files))
                done, records = done + len(records), []

    size = sum(path.stat().st_size for path, _, _ in files)
    return Table(name, headings, read, encoding=files[0][2], size=size)


def _records(path: Path, name: str, encoding: str, width: int, named: bool) -> list[list[str]]:
    subject = name if named else "The file"
    limits.check_size(subject, path.stat().st_size, limits.MARKUP_BYTES)
    with open_text(path, encoding) as file:
        text = file.read().strip()
    if not text.endswith("||"):
        raise Refusal(f"{subject} is incomplete: it ends before its closing “||”. Fetch it again.")
    if text.count("~") > limits.UPLOAD_RECORDS:
        raise Refusal(f"{subject} has more than the limit of {limits.UPLOAD_RECORDS:,} records.")
    records = []
    for part in text.split("||"):
        own = [record.strip().split(";") for record in part.split("~") if record.strip()]
        records += own[1:] if own and len(own[0]) < width else own
    return records
