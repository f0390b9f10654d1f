import csv
import io

import pytest
from django.core.management import call_command

from tests.datasets.files import Read


@pytest.fixture
def write(tmp_path):
    def save(content, name="export.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(write):
    return lambda content, name="export.csv", **options: Read(write(content, name), **options)


class Commands:
    """Runs commands on one site. Each returns what it said; exports return their rows."""

    def __init__(self, site):
        self.site = site

    def output(self, name, *arguments):
        out, err = io.StringIO(), io.StringIO()
        call_command(name, *map(str, arguments), "--site", self.site.slug, stdout=out, stderr=err)
        return out.getvalue() or err.getvalue()

    def __call__(self, name, *arguments):
        text = self.output(name, *arguments)
        return list(csv.reader(io.StringIO(text)))[1:] if name.startswith("export") else text

    def values(self):
        return [(time[11:16], tag, float(value)) for time, tag, value, _ in self("export_readings")]

    def alarms(self):
        return [(row[0], row[2][11:16], float(row[4])) for row in self("export_alarms") if row[1] == "alarm"]


@pytest.fixture
def command(site):
    return Commands(site)


@pytest.fixture(autouse=True)
def own_files_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "kept"
    return settings.MEDIA_ROOT
