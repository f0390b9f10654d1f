"""A name that is also HTML, a formula and Typst markup stays text wherever it shows."""

import csv
import io
import json
import re
import zipfile
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.http import parse_header_parameters

from benchmarks.routes import routes
from tests.inputs.conftest import NAME, undone
from tests.reports.files import SITE, sheets, text_of

ELEMENT = "<a href=x"


def test_every_page_chart_and_table_shows_a_name_as_text(db, mine):
    shown = {"text/html": 0, "application/json": 0, "text/csv": 0}
    for route in (route for route in routes() if route.is_within_site):
        url = route.url(mine, route.ids(mine))
        if route.is_api and not url.endswith(".csv"):
            continue
        with undone():
            response = mine.client.get(url, {"sensor": [NAME, f"+{NAME}"]} if route.name == "chart" else None)
            kind, text = response.get("Content-Type", "").partition(";")[0], response.getvalue().decode(errors="ignore")
        if kind == "text/csv":
            cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row if "x-planted" in cell]
            assert route.name == "import-original" or not [cell for cell in cells if cell[0] in "=+"], url
        elif kind == "text/html":
            assert ELEMENT not in text and '2+2"' not in text, url
        elif kind == "application/json" and '"layout"' in text:
            text = json.dumps(response.json().get("figure") or response.json())
            assert ELEMENT not in text and "(b)%{y}" not in text, url
        else:
            continue
        shown[kind] += "x-planted" in text
    assert shown["text/html"] > 50 and shown["application/json"] > 1 and shown["text/csv"] > 8, shown


def test_reports_print_it_and_hold_no_formula(db, mine):
    query = {"alarm": mine.alarms.current().filter(cause__startswith=NAME).first().pk}
    assert "".join(text_of(mine.client.get(f"{SITE}report.pdf", query).getvalue()).split()).count("#panic()") > 8
    workbook = mine.client.get(f"{SITE}report.xlsx", query).getvalue()
    assert {"Item": "Place at the time", "Record": NAME} in sheets(workbook)["Event"]
    with zipfile.ZipFile(io.BytesIO(workbook)) as parts:
        assert not [name for name in parts.namelist() if re.search(b"<f>|<hyperlink", parts.read(name))]


def test_a_download_is_named_as_its_file_was(db, mine):
    attachment = mine.machines.get().attachments.get()
    url = reverse("api-machine-attachment", args=[mine.slug, attachment.machine_id, attachment.pk])
    disposition = mine.client.get(url)["Content-Disposition"]
    assert parse_header_parameters(disposition) == ("attachment", {"filename": f"{NAME}.jpg"})


def test_no_script_turns_it_into_markup(mine, live_server, page):
    page.context.add_cookies([{"name": "sessionid", "value": mine.client.session.session_key, "url": live_server.url}])
    by_name = {route.name: route for route in routes()}

    def visit(name, drawn, query=None):
        url = by_name[name].url(mine, by_name[name].ids(mine))
        page.goto(live_server.url + url + "?" + urlencode(query or {}, doseq=True))
        page.locator(drawn, has_text="x-planted").first.wait_for(state="attached")
        assert not page.locator("[x-planted], a[href=x], .chart svg a").count(), name

    visit("explorer", ".annotation-text", {"sensor": [f"+{NAME}"]})
    assert page.locator(".annotation-text").first.text_content() == f"+{NAME} {NAME}"
    page.evaluate("Plotly.Fx.hover(document.querySelector('.chart'), [{curveNumber: 1, pointNumber: 1}])")
    assert page.locator(".hovertext").first.text_content().endswith("1.5 <a href=x x-planted>%{y}")
    visit("wall", "#frame")
    visit("plan", "button.pin")
    visit("labelling", "#head")
