"""A document's rows as HTML. A template would take ten times as long over so many cells."""

from html import escape

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString

from apps.reports.document import Cell, Table
from apps.sites.models import Site

register = template.Library()


@register.simple_tag
def table_row(site: Site, table: Table, row: list[Cell]) -> str:
    kinds = ["number" if column["is_number"] else "" if column["width"] else "prose" for column in table["columns"]]
    cells = "".join(f'<td class="{kind}">{_content(site, cell)}</td>' for kind, cell in zip(kinds, row, strict=True))
    return SafeString(f"<tr>{cells}</tr>")


def _content(site: Site, cell: Cell) -> str:
    words = escape(cell["text"])
    if tone := cell.get("tone"):
        words = f'<span class="badge {escape(tone)}">{words}</span>'
    if link := cell.get("link"):
        url = reverse(link["route"], args=[site.slug, link["pk"]]) + f"?{link['query']}" * bool(link["query"])
        words = f'<a href="{escape(url)}">{words}</a>'
    if flag := cell.get("flag"):
        words += f' <span class="badge attention">{escape(flag)}</span>'
    if note := cell.get("note"):
        words += f"<small>{escape(note)}</small>"
    return words
