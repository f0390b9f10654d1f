"""The recurring search, while readings stream in."""

from datetime import timedelta
from unittest.mock import Mock

import numpy as np
import pytest
from django.utils import timezone

from apps.alarms.ingest import ingest
from apps.anomalies.labels import give_label
from apps.anomalies.models import Scan
from apps.anomalies.sets import SCAN_JOB, SUGGEST_JOB, episodes_of, own_set, wake
from apps.jobs.models import Job, Lane
from apps.sensors import store
from apps.sensors.models import Chunk
from tests.anomalies.mine import ROOF_FALL, background
from tests.history import MINUTE, START, add_sensor, each_minute
from worker.tasks import curves_jobs
from worker.tasks.curves_jobs import find_episodes


@pytest.fixture
def stream(site, monkeypatch):
    """Feeds values from a minute on, runs the job, and returns the minutes for which every sensor was searched."""
    monkeypatch.setattr(curves_jobs, "Search", searches := Mock(wraps=curves_jobs.Search))
    monkeypatch.setattr(curves_jobs, "_suggest", Mock())  # the causes are another file's matter

    def feed(first, **values):
        searches.reset_mock()
        if values:
            ingest(site, {tag: each_minute(own, first=first) for tag, own in values.items()})
        find_episodes(None)
        return [tuple((time - START) // MINUTE for time in call.args[2:]) for call in searches.call_args_list]

    for tag in ("T1", "T2"):
        add_sensor(site, tag)
    assert feed(0, T1=background(200), T2=background(200, seed=1)) == [(0, 199)]
    return feed


def five_minutes_pass(monkeypatch):
    monkeypatch.setattr(timezone, "now", Mock(return_value=timezone.now() + timedelta(minutes=5)))


def test_gas_is_an_episode_at_once_and_the_same_that_a_whole_search_finds(site, stream, monkeypatch):
    def episodes():
        return list(episodes_of(site).values("pk", "start_time", "end_time", "peak", "digest", "evidence"))

    assert stream(200, T1=[0.15], T2=[0.15]) == [] and not episodes()
    assert stream(201, T1=0.15 + ROOF_FALL[:3], T2=[0.15] * 3) == [] and len(episodes()) == 1
    assert stream(204, T1=0.15 + ROOF_FALL[3:20], T2=0.15 + 0.25 * ROOF_FALL[:17]) == []
    assert stream(221, T1=0.15 + ROOF_FALL[20:45], T2=0.15 + 0.25 * ROOF_FALL[17:42]) == []
    (glanced,) = episodes()
    assert (glanced["evidence"]["confirmed_by"], glanced["evidence"]["settled"]) == (["T2"], True)
    five_minutes_pass(monkeypatch)
    assert stream(0) == [(200, 245)] and episodes() == [glanced]


def test_a_sensor_that_freezes_is_found_at_the_next_whole_search(site, stream, monkeypatch):
    moving = np.round(0.3 + 0.2 * np.sin(np.arange(900) / 12), 2)
    stream(200, T1=moving[:840], T2=moving[:840])
    stream(1040, T1=[0.3] * 30, T2=moving[840:870])
    stream(1070, T1=[0.3] * 30, T2=moving[870:])
    five_minutes_pass(monkeypatch)
    stream(0)
    assert list(episodes_of(site).values_list("sensor__tag", "origin")) == [("T1", "stuck")]


def test_merged_chunks_are_searched_again_only_if_a_late_reading_has_joined_them(site, stream, monkeypatch):
    monkeypatch.setattr(store.live, "MOST_SMALL_CHUNKS", 1)
    assert stream(200, T1=[0.15]) == [] and Chunk.objects.filter(sensor__tag="T1").count() == 1
    assert Scan.objects.get().deferred[0][0] > START + 199 * MINUTE
    assert stream(50, T1=[2.0]) == [(0, 200)]
    assert episodes_of(site).get().start_time == START + 50 * MINUTE


def test_neither_job_shares_a_lane_with_forecasts(db):
    for job in (SCAN_JOB, SUGGEST_JOB, "worker.tasks.forecast_upkeep.refresh_all"):
        wake(job)
    assert list(Job.objects.order_by("pk").values_list("lane", flat=True)) == [Lane.ANALYSIS] * 2 + [Lane.LIVE]


def test_gas_that_goes_on_for_hours_never_grows_back_over_what_was_labelled(site, stream, monkeypatch):
    stream(200, T1=[1.2] * 10, T2=[0.15] * 10)
    give_label(own_set(site), {episodes_of(site).get().pk: 0}, "irregular_calibration", "ann")
    for first in range(210, 420, 30):
        stream(first, T1=[1.2] * 30, T2=[0.15] * 30)
        assert [(episode.start_time - START) // MINUTE for episode in episodes_of(site)] == [200, 210]
    five_minutes_pass(monkeypatch)
    stream(0)
    assert [(episode.start_time - START) // MINUTE for episode in episodes_of(site)] == [200, 210]
