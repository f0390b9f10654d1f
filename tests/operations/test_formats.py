"""Stored things of a later release are refused, and never misread."""

import gzip
import hashlib
import json

import numpy as np
import pytest
from django.core.files.base import ContentFile

from apps.alarms.ingest import ingest
from apps.anomalies.models import Episode
from apps.anomalies.points import packed
from apps.datasets.layouts.mapping import Mapping
from apps.equipment.packing import unpack_units
from apps.reports import archive
from apps.reports.models import StoredReport
from apps.sensors import store
from apps.sensors.models import Chunk, Sensor, Tail
from apps.training.archive import Archive, pack
from minesafety.refusal import Refusal
from tests.history import MINUTE, START, each_minute
from worker.edge.spool import Spool

LATER = "comes from a later release"


@pytest.mark.parametrize(("model", "sensors"), [(Chunk, 1), (Tail, 21)])
def test_readings(site, model, sensors):
    ingest(site, {f"T{number}": each_minute([0.3]) for number in range(sensors)})
    assert model.objects.update(format=2) == 1
    sensor = site.sensors.first()
    with pytest.raises(Refusal, match=LATER):
        store.read(sensor)
    with pytest.raises(Refusal, match=LATER):
        store.summarise(sensor, START, START + MINUTE)


def later_report():
    content = json.dumps({"format": 2}).encode()
    stored = StoredReport(digest=hashlib.sha256(content).hexdigest())
    stored.document.save("later", ContentFile(gzip.compress(content)), save=False)
    return archive.load(stored)


@pytest.mark.parametrize(
    "opening",
    [
        lambda: Sensor(earlier_limits={"format": 2}).timeline,
        lambda: Mapping.from_json({"version": 2}),
        lambda: Episode(**packed(np.arange(3.0), np.ones(3)) | {"format": 2}).points,
        lambda: unpack_units(pack(Archive({"format": 2}, {}, {}))),
        later_report,
    ],
)
def test_other_stores(opening):
    with pytest.raises(Refusal, match=LATER):
        opening()


def test_a_later_sighting_is_kept_and_holds_up_no_other(tmp_path, caplog):
    (tmp_path / "0.json").write_text('{"format": 2}')
    (spool := Spool(tmp_path)).add({"score": 0.9})
    assert [sighting["score"] for _, sighting in spool.waiting()] == [0.9]
    assert (tmp_path / "0.refused").exists()
    assert LATER in caplog.text
