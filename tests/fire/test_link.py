"""The edge process against a real server."""

import time
from types import SimpleNamespace

import numpy as np
import pytest

from apps.alarms.ingest import ingest
from apps.fire import events
from apps.fire.cameras import renew_token
from apps.sensors.readings import Readings, now_ms
from apps.training.archive import Archive, pack
from apps.training.files import attach_file
from apps.training.models import Activation, ModelVersion
from benchmarks.servers import free_port
from tests.fire.conftest import feed
from tests.fire.scenes import RedDetector, sighting
from worker.edge.briefing import Briefing
from worker.edge.link import Link, Server
from worker.edge.signals import Signal
from worker.edge.station import Station


@pytest.fixture
def connect(live_server, site, zone, tmp_path):
    """Starts a link afresh on the same folder."""
    token = renew_token(zone.cameras.get())
    return lambda url=live_server.url, token=token: Link(Server(url, site.slug, "Drive", token), tmp_path, Briefing())


def test_sightings_wait_on_disk_through_a_restart_and_are_delivered_once(site, connect):
    for link in (connect(f"http://127.0.0.1:{free_port()}"), connect(token="revoked")):
        link.report(sighting(""))
        link.exchange({})
    assert len(link.spool) == 2 and not site.sightings.exists()

    link = connect()
    fetch = link.server.fetch
    link.server.fetch = lambda *request: fetch(*request)[:3]  # the server has it, but its answer is cut off
    link.exchange({})
    assert (len(link.spool), site.sightings.count()) == (2, 1)

    (link.spool.folder / "0-damaged.json").write_text("{")
    link.report(sighting("", score="nonsense"))
    connect().exchange({})
    assert (len(link.spool), site.sightings.count(), site.fire_events.count()) == (0, 2, 1)
    assert len(list(link.spool.folder.glob("*.refused"))) == 2


def test_it_takes_the_zones_readings_and_its_signal_latches_until_the_event_is_closed(site, connect, monkeypatch):
    feed(site, now_ms())
    monkeypatch.setattr("worker.edge.link.time", SimpleNamespace(**vars(time) | {"time": lambda: time.time() - 86_400}))
    link = connect()
    station = Station(None, RedDetector(), link, Signal([]))
    link.exchange({})
    station.step(None)
    assert station.signal.state == "clear"  # a lamp left on by an earlier process goes out
    station.step(None)
    link.exchange({})
    event = site.fire_events.get()
    assert station.signal.state == "fire" and event.shares == pytest.approx(
        {"temperature": 0.875, "smoke": 0.125}, abs=1e-3
    )
    assert abs(event.start_time - now_ms()) < 60_000
    assert [one.tag for one in connect(f"http://127.0.0.1:{free_port()}").briefing.inputs] == ["C", "S", "T"]

    station.evidence, station._sensed_at = {}, float("inf")  # the signs have passed
    station.watch.spell = type(event.spell)(0, now_ms() - 9000, 1, {})
    for state in ("fire", "clear"):
        link.exchange({})
        station.step(None)
        assert station.signal.state == state
        if event.is_open:
            events.close(event, None, "fire")


def test_a_sites_own_detector_reaches_the_edge_and_needs_no_verification(site, connect, monkeypatch):
    version = ModelVersion(site=site, task="fire", model="auto", beats_baseline=True)
    attach_file(version, pack(Archive({}, {}, {"onnx": np.frombuffer(b"the model", np.uint8)})))
    version.save()
    Activation.objects.create(site=site, task="fire", version=version)
    monkeypatch.setattr("worker.edge.link.Detector", lambda model, threads: model)
    link = connect()
    link.report(sighting("", detector=version.pk))
    link.exchange({})
    assert link.detector == connect(f"http://127.0.0.1:{free_port()}").detector == (version.pk, b"the model")
    assert site.fire_events.get().level == "alarm"


def test_it_signals_on_readings_that_a_slow_feed_brings_and_one_dated_ahead_holds_up_none(site, connect):
    ingest(site, {tag: Readings.of([now_ms() + 240_000], [level]) for tag, level in (("T", 90), ("S", 0))})
    link = connect()
    link.exchange({})
    feed(site, now_ms() - 120_000)
    site.sensors.update(fed_by=site.feeds.create(kind="folder", delay_seconds=300).pk)
    link.exchange({})
    station = Station(None, RedDetector(), link, Signal([]))
    station.step(None)
    station.step(None)
    assert (station.signal.state, station.dead) == ("fire", [])
