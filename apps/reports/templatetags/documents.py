"""A document's rows as HTML. A template would take ten times as long over so many cells."""

from django import template
from django.utils.html import format_html, format_html_join

from apps.reports.document import Cell, Table

register = template.Library()


@register.simple_tag
def table_row(table: Table, row: list[Cell]) -> str:
    kinds = ["number" if column["is_number"] else "" if column["width"] else "prose" for column in table["columns"]]
    cells = format_html_join("", '<td class="{}">{}</td>', zip(kinds, map(_content, row), strict=True))
    return format_html("<tr>{}</tr>", cells)


def _content(cell: Cell) -> str:
    words = cell["text"]
    if cell.get("tone"):
        words = format_html('<span class="badge {}">{}</span>', cell["tone"], words)
    if cell.get("url"):
        words = format_html('<a href="{}">{}</a>', cell["url"], words)
    if cell.get("flag"):
        words = format_html('{} <span class="badge attention">{}</span>', words, cell["flag"])
    return format_html("{}<small>{}</small>", words, cell["note"]) if cell.get("note") else words
