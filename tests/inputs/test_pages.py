"""Awkward values in every query string and form that the URL table leads to: a refusal or a page, never a crash."""

import random
import re
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

import pytest
from django.http import QueryDict
from django.urls import resolve, reverse

from benchmarks.routes import routes
from tests.inputs.conftest import NAME, undone
from tests.inputs.faults import EFFORT, Faults

TEXTS = ["", "x" * 3000, "²", "a\nb: ../%", "9" * 30]
NUMBERS = ["", "x", "²", "-1", "0", "99999", str(2**63 - 1), "9" * 30, "nan", "inf", "1e308"]
TIMES = ["", "x", "0001-01-01", "1900-01-01", "2199-12-31T23:59", "2026-03-29T02:30", "9" * 30]
TIME_NAMES = re.compile(r"from|to|until|since|at|taken|(.*_)?(time|start|end|date)")
USUAL = {"number": "1", "datetime-local": "2026-03-15T08:00", "date": "2026-03-15", "time": "06:00"}


class Forms(HTMLParser):
    """A page's forms that post, filled in as a person might, once for each button."""

    def __init__(self, url, html):
        super().__init__()
        self.url, self.found, self.form, self.select = url, [], None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type", "text")
        if tag == "form" and (given.get("method") == "post" or "hx-post" in given):
            self.form, self.kinds, self.buttons = {}, {}, []
            self.action = given.get("action") or given.get("hx-post") or ""
        elif self.form is None or name == "csrfmiddlewaretoken" or kind == "file":
            return
        elif tag == "button":
            self.buttons.append((given.get("formaction", self.action), {name: given.get("value", "")} if name else {}))
        elif tag == "select":
            self.select, self.kinds[name] = name, "number"
        elif tag == "option" and self.select and ("selected" in given or not self.form.get(self.select)):
            self.form[self.select] = given.get("value", "")
        elif tag in ("input", "textarea") and name:
            self.kinds[name] = "number" if kind in ("hidden", "radio", "checkbox") else kind
            is_needed = "required" in given or name in ("reason", "why", "cause")
            if kind != "checkbox" or "checked" in given or "value" in given:
                self.form.setdefault(name, given.get("value") or USUAL.get(kind, NAME) * is_needed)

    def handle_endtag(self, tag):
        self.select = None if tag == "select" else self.select
        if tag == "form" and self.form is not None:
            for action, pressed in self.buttons or [(self.action, {})]:
                kinds = self.kinds | dict.fromkeys(pressed, "number")
                self.found.append((urljoin(self.url, action), self.form | pressed, kinds))
            self.form = None


@pytest.fixture
def asked(monkeypatch):
    """The names that views have looked for in query strings and forms."""
    names = set()

    def noting(method):
        return lambda form, name, *rest: names.add(name) or method(form, name, *rest)

    for method in ("__getitem__", "getlist"):
        monkeypatch.setattr(QueryDict, method, noting(getattr(QueryDict, method)))
    return names


def awkward(name, kind="number"):
    if name == "page":  # Django's paginator reads it
        return ["9" * 30]
    if TIME_NAMES.fullmatch(name) or kind.startswith(("date", "time")):
        return TIMES
    return NUMBERS if kind == "number" and name not in ("sensor", "q") else TEXTS


def some(attempts, count):
    return random.Random(EFFORT).sample(attempts, min(len(attempts), count * EFFORT))


def read(client, url, query=None):
    response = client.get(url, query)
    assert response.status_code < 500
    return response.getvalue().decode(errors="replace") if response.status_code == 200 else ""


def test_no_query_string_or_form_causes_a_server_error(db, mine, asked, own_addresses):
    client, faults, queries, forms = mine.client, Faults(), [], {}
    within = [route for route in routes() if route.is_within_site and not route.is_api]
    for url in [*(route.url(mine, route.ids(mine)) for route in within), reverse("own-tokens")]:
        asked.clear()
        with undone(), faults.noting(url):
            page = read(client, url)
            for action, fields, kinds in Forms(url, page).found:
                forms.setdefault((resolve(urlsplit(action).path).url_name, *fields), (action, fields, kinds))
        queries += [(url, name, value) for name in sorted(asked) for value in awkward(name)]
    posts = {
        (view, name, value): (action, fields | {name: value})
        for (view, *_), (action, fields, kinds) in reversed(forms.items())
        for name in sorted(kinds.keys() - own_addresses.keys())
        for value in awkward(name, kinds[name])
    }
    assert len(queries) > 500 and len(posts) > 500
    print(f"Query strings: {len(queries):,}. Forms: {len(forms):,}, filled in {len(posts):,} ways.")

    for url, name, value in some(queries, 40):
        with undone(), faults.noting((url, name, value)):
            read(client, url, {"sensor": NAME} | {name: value})
    for action, fields in some(list(posts.values()), 40):
        fields |= {name: own_addresses[name] for name in fields.keys() & own_addresses.keys()}
        with undone(), faults.noting((action, {name: str(value)[:32] for name, value in fields.items() if value})):
            response = client.post(action, fields)
            assert response.status_code < 500
            if response.status_code == 302:  # what was accepted must also show
                read(client, response["Location"])
    faults.check()


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/sites/test-mine/sensors/?q=a%00b", "", 400),
        ("GET", "/sites/test%00mine/", "", 404),
        ("DELETE", "/api/v1/sites/test-mine/members/a%00b/", "", 404),
        ("GET", f"/sites/test-mine/labelling/{2**63}/", "", 404),
        ("POST", "/sites/test-mine/displays/", "name=a%00b", 400),
        *(
            ("PATCH", "/api/v1/sites/test-mine/report-schedule/", f'{{"unused": {value}}}', 400)
            for value in (r'{"\u0000": 1}', r'["\ud800"]', "1e999", "NaN", "[" * 40 + "]" * 40, "[" * 9000)
        ),
        ("PATCH", "/api/v1/sites/test-mine/report-schedule/", r'{"unused": [["\ud83d\udd25", 1e308]]}', 200),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_no_database_can_hold_is_refused_before_any_view(db, mine, method, path, body, status):
    kind = "application/json" if path.startswith("/api/") else "application/x-www-form-urlencoded"
    assert mine.client.generic(method, path, body, kind).status_code == status


def test_json_is_refused_past_its_limits_before_it_is_parsed(db, mine):
    for method, path in (("PATCH", "report-schedule/"), ("POST", "readings/")):
        url = f"/api/v1/sites/test-mine/{path}"
        refusal = mine.client.generic(method, url, "[" + "[]," * 1_000_000 + "0]", "application/json").json()
        assert "2,000,000 values" in refusal["detail"]
        assert mine.client.generic(method, url, " " * (21 * 2**20), "application/json").status_code == 400
