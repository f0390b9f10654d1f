import io

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.alarms.ingest import ingest
from apps.sensors.readings import Quality, from_ms
from apps.training.runs import start_run
from tests.face import face_table
from tests.history import MINUTE, START, add_sensor, each_minute, upload
from worker.ml.forecast import spread
from worker.ml.forecast.problem import ForecastProblem
from worker.tasks.forecast_upkeep import refresh_all

TABLE = face_table(2200)
UPLOADED = 1500  # minutes; tests feed the rest
FITTED = []


def table_of(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()))
    return pd.read_csv(io.StringIO(out.getvalue()))


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    monkeypatch.setitem(spread.SETTINGS, "epochs", 3)


@pytest.fixture
def face(site):
    """A site with a day of uploaded readings."""
    for tag in ("FACE", "RETURN"):
        upload(add_sensor(site, tag, warning=0.5, alarm=1.0), each_minute(TABLE[tag][:UPLOADED]))
    upload(add_sensor(site, "AIR", "air_speed", None, None), each_minute(TABLE.AIR[:UPLOADED]))
    return site


@pytest.fixture
def version(face, run_jobs, monkeypatch):
    """Every test would fit the same model, so the first one's is reused."""
    run, fit = start_run(face, "forecast", "a test", model="linear"), ForecastProblem.fit

    def fit_once(*arguments):
        FITTED[:] = FITTED or [fit(*arguments)]
        return FITTED[0]

    with monkeypatch.context() as patch:
        patch.setattr(ForecastProblem, "fit", fit_once)
        run_jobs()
    assert run.best_version, run.job.refresh_from_db() or run.job.error
    return run.best_version


class Feed:
    """Sends readings a minute at a time, with the clock kept in step and the refresh run after each."""

    def __init__(self, site):
        self.site, self.minute = site, UPLOADED - 1

    def now(self):
        return from_ms(START + self.minute * MINUTE + 5000)

    def send(self, minutes=1, quality=Quality.GOOD, **values):
        """A value of None keeps that sensor silent. Several minutes arrive as one batch."""
        first, self.minute = self.minute + 1, self.minute + minutes
        columns = {tag: TABLE[tag][first : self.minute + 1] for tag in TABLE} | values
        sent = {tag: np.broadcast_to(each, minutes) for tag, each in columns.items() if each is not None}
        ingest(self.site, {tag: each_minute(each, quality, first) for tag, each in sent.items()})
        refresh_all()


@pytest.fixture
def feed(version, monkeypatch):
    feed = Feed(version.site)
    monkeypatch.setattr(timezone, "now", feed.now)
    version.site.revisions.update(published_at=feed.now())
    return feed
