"""What keeps a large mine quick, held without a clock. benchmarks/large_mine.py has the times."""

import json
import re
from collections import Counter

from django.db import connection
from django.utils import timezone

from benchmarks.large_mine import NOW
from benchmarks.large_mine_data import build
from benchmarks.large_mine_work import requests
from benchmarks.servers import Installation

MOST_QUERIES, MOST_ALIKE = 50, 6  # the mine below has at least eight of nearly everything
HEAVY = {
    "apprise",
    "av",
    "celery",
    "matplotlib",
    "onnxruntime",
    "pandas",
    "plotly",
    "scipy",
    "sklearn",
    "torch",
    "typst",
}
LOADING = """
import json, sys
from django.core.management import get_commands, load_command_class
loaded = {"start": list(sys.modules)}
for name, app in sorted(get_commands().items(), key=lambda pair: pair[0] == "import_model"):
    if app.startswith("apps."):
        load_command_class(app, name).create_parser("minesafety", name)
        loaded[name] = list({module.partition(".")[0] for module in sys.modules})
import minesafety.urls
print(json.dumps(loaded | {"pages": list(sys.modules)}))
"""


def test_no_page_or_endpoint_makes_a_query_for_each_row(transactional_db, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: NOW)
    faults, statements = [], Counter()

    def count(execute, sql, *arguments):
        statements[re.sub(r"%s(, %s)+", "%s", sql)] += 1
        return execute(sql, *arguments)

    for work in requests(build("mine", districts=2, days=2)):
        statements.clear()
        with connection.execute_wrapper(count):
            (response := work.run()).getvalue()
        sql, times = max(statements.items(), key=lambda pair: pair[1], default=("", 0))
        if response.status_code >= 500 or statements.total() > MOST_QUERIES or times > MOST_ALIKE:
            faults.append(f"{work.name}: {response.status_code}, {statements.total()} queries, {times} × {sql[-200:]}")
    assert not faults, "\n".join(faults)


def test_commands_and_pages_start_without_the_heavy_libraries(tmp_path):
    loaded = json.loads(Installation(tmp_path).run("shell", "--no-imports", "-c", LOADING).stdout)
    assert len(loaded) > 50
    assert not {"pyarrow", "PIL"} & set(loaded["start"])
    for name, modules in loaded.items():
        assert not HEAVY & set(modules), f"{name} is the first to load it"
        assert "rest_framework" not in modules or name in ("import_model", "pages"), name
