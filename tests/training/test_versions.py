import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from apps.sites.sites import create_site
from apps.training import archive
from apps.training.catalogue import find_task
from apps.training.exchange import import_version
from apps.training.files import open_file
from apps.training.models import Activation, ModelVersion
from apps.training.versions import activate, active_version, undo_activation
from minesafety.refusal import Refusal
from worker.tasks.model_files import load_fitted

SMALL = archive.Archive({"task": "toy"}, {"scale": 2}, {"weights": np.arange(4.0)})


def exported(version):
    with open_file(version) as file:
        return file.read()


def test_only_the_first_model_activates_itself(train, toy, site):
    first, _, third = train().best_version, train().best_version, train(activate=True, user="Bo").best_version
    assert list(Activation.objects.values_list("version", "by")) == [(third.pk, "Bo"), (first.pk, "Ada")]
    assert toy.announced == [first.pk, third.pk]
    assert active_version(create_site("Other"), "toy") is None


def test_undo_steps_back_through_the_activations_and_keeps_the_log(train, toy, site, run_jobs):
    first, second = train().best_version, train().best_version
    activate(second, "Bo")
    activate(second, "Bo")
    assert undo_activation(second, "Cy") == first
    with pytest.raises(Refusal, match="not the active one"):
        undo_activation(second, "Cy")
    run_jobs()
    assert toy.announced == [first.pk, first.pk]
    assert undo_activation(first, "Di") is None
    train()
    assert active_version(site, "toy") is None  # a person chose to have none
    assert list(Activation.objects.values_list("by", "undone_by")) == [("Bo", "Cy"), ("Ada", "Di")]


def test_a_model_survives_export_and_import_and_stays_inactive(train):
    original = train().best_version
    imported = import_version(other := create_site("Other"), io.BytesIO(exported(original)), "Bo")
    imported.refresh_from_db()
    fitted = load_fitted(imported)
    assert np.array_equal(fitted.arrays["weights"], np.arange(6.0).reshape(2, 3).T)
    assert fitted.arrays["bias"].shape == ()
    assert fitted.state["scale"] == 2
    assert np.isnan(fitted.state["missing"])
    for field in ("scores", "details", "params", "seed", "fingerprint", "data_end", "preprocessing", "trained_by"):
        assert getattr(imported, field) == getattr(original, field)
    assert active_version(other, "toy") is None


def test_a_simulated_model_never_reaches_a_real_site(train, site):
    version = train(at=create_site("Demo", is_simulated=True)).best_version
    with pytest.raises(Refusal, match="simulated"):
        import_version(site, io.BytesIO(exported(version)), "Bo")


@pytest.mark.parametrize(
    ("task", "details", "key"),
    [
        ("toy", {"warnings": 3}, "warnings"),
        ("forecast", {}, "step_ms"),
        ("forecast", {"step_ms": 0}, "step_ms"),
        ("forecast", {"sensors": {"T1": {}}}, "sensors"),
        ("curves", {"confusion": [1, 2]}, "confusion"),
        ("fire", {"mistakes": [{"name": "a", "kind": "false", "boxes": [[0.5]]}]}, "mistakes"),
        ("faults", {"channels": [7]}, "channels"),
    ],
)
def test_details_that_would_break_a_page_are_refused(train, site, task, details, key):
    record = archive.unpack(exported(train().best_version)).record
    record |= {"task": task, "model": find_task(task).models[0].name, "details": details}
    with pytest.raises(Refusal, match=f"its details of .*{key}"):
        import_version(site, io.BytesIO(archive.pack(archive.Archive(record, {}, SMALL.arrays))), "Bo", "Set")
    assert ModelVersion.objects.count() == 1


def later_format():
    manifest = np.frombuffer(json.dumps({"format": 2}).encode(), np.uint8)
    return safetensors.numpy.save({archive.MANIFEST: manifest})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not a model"),
        (pickle.dumps({"weights": 1}), "not a model"),
        (safetensors.numpy.save({"weights": np.ones(2)}), "not a model"),
        (archive.pack(SMALL)[:-9], "cut short"),
        (archive.pack(SMALL), "its record of model"),
        (later_format(), "later release"),
    ],
    ids=["empty", "pickle", "another program's", "cut short", "no record", "later format"],
)
def test_other_files_are_refused(site, content, reason):
    with pytest.raises(Refusal, match=reason):
        import_version(site, io.BytesIO(content), "Bo")
    assert not ModelVersion.objects.exists()


@given(st.data())
def test_a_changed_byte_is_noticed_or_changes_nothing(data):
    content = bytearray(archive.pack(SMALL))
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        read = archive.unpack(bytes(content))
    except Refusal:
        return
    assert (read.record, read.state, read.arrays["weights"].tolist()) == (SMALL.record, SMALL.state, [0, 1, 2, 3])


def test_a_missing_file_is_named(train):
    version = train().best_version
    version.file.storage.delete(version.file.name)
    with pytest.raises(Refusal, match="missing from the data folder"):
        load_fitted(version)


@pytest.mark.parametrize(
    ("harm", "reason"),
    [(Path.unlink, "missing from the data folder"), (lambda path: path.write_bytes(b"half"), "cut short")],
)
def test_a_model_whose_file_is_lost_does_not_replace_one_that_works(train, site, harm, reason):
    working, broken = train().best_version, train().best_version
    harm(Path(broken.file.path))
    with pytest.raises(Refusal, match=reason):
        activate(broken, "Bo")
    assert active_version(site, "toy") == working


def test_a_model_for_another_mines_sensors_does_not_replace_one_that_works(train, site):
    working, foreign = train().best_version, train().best_version
    foreign.details = {"sensors": {"T8": {}, "T9": {}}}
    with pytest.raises(Refusal, match="T8, T9, and Test mine has none of them"):
        activate(foreign, "Bo")
    assert active_version(site, "toy") == working
    site.sensors.create(tag="T9")
    activate(foreign, "Bo")
    assert active_version(site, "toy") == foreign


def test_an_oversized_file_is_refused(train, site, monkeypatch):
    content = exported(train().best_version)
    monkeypatch.setattr("apps.training.exchange.LARGEST_BYTES", len(content) - 1)
    with pytest.raises(Refusal, match="at most"):
        import_version(site, io.BytesIO(content), "Bo")
