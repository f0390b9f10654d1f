import io

from pypdf import PdfReader
from python_calamine import CalamineWorkbook

SITE, API = "/sites/test-mine/", "/api/v1/sites/test-mine/"


def text_of(document):
    text = " ".join(page.extract_text() for page in PdfReader(io.BytesIO(document)).pages)
    return " ".join(text.replace("\u200b", "").split())


def download(client, ending, query=""):
    return client.get(f"{SITE}report.{ending}{query}").getvalue()


def sheets(workbook):
    """By name: the rows, each by its headings."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
    tables = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}
    return {name: [dict(zip(rows[0], row, strict=True)) for row in rows[1:]] for name, rows in tables.items()}


def post(client, path, **body):
    return client.post(API + path, body, "application/json")
