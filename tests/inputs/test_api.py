"""Requests that schemathesis makes from the API's schema, valid and not: an answer or a refusal, never a crash."""

import random
import re

from django.urls import resolve
from drf_spectacular.generators import SchemaGenerator
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from benchmarks.routes import routes
from tests.inputs.conftest import NAME, undone
from tests.inputs.faults import EFFORT, Faults
from tests.inputs.test_pages import TIME_NAMES

LEFT_OUT = {"api-destination-test"}  # its purpose is to reach another computer
TIMES = ["2026-03-15T08:00", "2026-03-16", "1900-01-01", "2199-12-31T23:59", "2026-03-29T02:30", "9999-12-31"]
# The schema calls these plain text, so nearly all that it suggests would be refused at the first look.
WORDS = {
    "sensor": [NAME],
    "sensors": [NAME],
    "camera": [NAME],
    "kind": ["mqtt", "methane", "shift", "monthly", "register", "fan", "inspection"],
    "task": ["forecast", "curves", "faults", "fire"],
    "model": ["auto"],
    "topic": ["mine/#"],
    "outcome": ["false_alarm", "passed"],
    "label": ["normal"],
    "rule": ["paper"],
    "timezone": ["Asia/Shanghai"],
}
ODD_NUMBERS = [0, 1, 1, 1, -1, 2**31, 2**63 - 1, 2**63, 1e308, 5e-324]


def plausible(value, chance, addresses, name=""):
    """With most of its names and times replaced by ones that the site knows, and some numbers by extreme ones."""
    if name in addresses:
        return addresses[name]
    if isinstance(value, dict):
        return {key: plausible(inner, chance, addresses, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [plausible(inner, chance, addresses, name) for inner in value]
    if type(value) in (int, float) and chance.random() < 0.5:
        return chance.choice(ODD_NUMBERS)
    if isinstance(value, str) and chance.random() < 0.85:
        return chance.choice(TIMES if TIME_NAMES.fullmatch(name) else WORDS.get(name, [value, value, "x" * 300]))
    return value


def test_no_request_causes_a_server_error(db, mine, own_addresses):
    import schemathesis  # slow to import
    from werkzeug.test import EnvironBuilder

    schema, faults = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True)), Faults()
    by_name, chance, statuses = {route.name: route for route in routes()}, random.Random(EFFORT), []
    schema.app = mine.client.handler  # so that a case takes the form of a WSGI request
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) > 150

    def send(case, url):
        for part in ("query", "body"):
            setattr(case, part, plausible(getattr(case, part), chance, own_addresses))
        try:
            environ = EnvironBuilder(**case.as_transport_kwargs() | {"path": url}).get_environ()
        except (UnicodeError, TypeError, ValueError):  # no HTTP client could send it
            return
        with undone(), faults.noting((case.method, url, case.query, case.body)):
            response = mine.client.request(**environ)
            response.getvalue()
            statuses.append(response.status_code)
            assert response.status_code < 500
            if case.method != "GET" and response.status_code < 300:  # what was accepted must also show
                assert mine.client.get(url).status_code < 500

    def fuzz(operation, url):
        valid, invalid = schemathesis.GenerationMode.POSITIVE, schemathesis.GenerationMode.NEGATIVE
        ids = dict.fromkeys(re.findall("{(.*?)}", operation.path), "1")
        has_input = any(operation.body) or any(one.name not in ("page", "page_size") for one in operation.query)
        for mode, count in {valid: 3 + EFFORT // 2, invalid: 1 + EFFORT // 6}.items() if has_input else [(valid, 1)]:

            @settings(max_examples=count, phases=[Phase.generate])
            @given(operation.as_strategy(mode, path_parameters=ids), st.integers())  # or few examples would differ
            def each(case, _):
                send(case, url)

            try:
                each()
            except Unsatisfiable:
                assert mode == invalid  # any text is valid

    for operation in chance.sample(operations, min(len(operations), 20 * EFFORT)):
        route = by_name[resolve(re.sub("{.*?}", "1", operation.path)).url_name]
        if route.name not in LEFT_OUT:
            fuzz(operation, route.url(mine, route.ids(mine)) if route.is_within_site else operation.path)
    print(f"Operations: {len(operations)}. Accepted: {sum(status < 300 for status in statuses):,}.")
    faults.check()
    assert min(statuses) < 300 and 400 in statuses
