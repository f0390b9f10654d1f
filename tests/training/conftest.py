import sys

import pytest

from apps.training import catalogue
from apps.training.runs import start_run
from tests.training.toy import TASK, Toy


@pytest.fixture
def toy(monkeypatch, settings, tmp_path):
    """Adds the task `toy` through the catalogue alone."""
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.setitem(catalogue.tasks(), "toy", TASK)
    monkeypatch.setitem(sys.modules, "worker.tasks.toy", module := Toy())
    monkeypatch.setattr("apps.jobs.models.REPORT_EVERY_SECONDS", 0)
    return module


@pytest.fixture
def train(toy, site, run_jobs):
    def finished_run(at=site, user="Ada", **arguments):
        run = start_run(at, "toy", user, **arguments)
        run_jobs()
        run.refresh_from_db()
        return run

    return finished_run
