import numpy as np
import pytest
from django.urls import reverse

from apps.pictures.detectors import detector_version
from apps.pictures.labelling import relabel
from apps.pictures.models import Picture
from apps.pictures.negatives import add_hard_negative
from apps.pictures.scenes import scenes_and_splits
from apps.pictures.sets import remove_picture
from apps.sites.sites import create_site
from apps.training.archive import Archive, pack
from apps.training.files import attach_file
from apps.training.models import ModelVersion
from apps.training.runs import start_run
from apps.training.versions import activate, undo_activation
from minesafety.refusal import Refusal
from tests.pictures.files import BOX, LINE, add, picture
from worker.tasks.fire import load_problem, pictures_for

CURVE = {"recall": [0.1, 0.5, 0.8], "precision": [1, 0.9, 0.4], "score": [0.9, 0.5, 0.1]}


def stored_version(dataset, beats_baseline=True, **details):
    version = ModelVersion(site=dataset.site, dataset=dataset, task="fire", model="auto", beats_baseline=beats_baseline)
    version.details = details
    attach_file(version, pack(Archive({}, {}, {"onnx": np.frombuffer(b"model", np.uint8)})))
    version.save()
    return version


def fires(count):
    return {f"{n}.{kind}": data for n in range(count) for kind, data in {"jpg": picture(n), "txt": LINE}.items()}


def test_a_run_takes_the_labels_and_hard_negatives_that_stood_when_it_began(site):
    dataset, _ = add(site, fires(5) | {"unlabelled.jpg": picture(9)})
    negative = add_hard_negative(site, picture(20), "Camera 1", None)
    assert add_hard_negative(site, picture(20), "Camera 1", None) == negative
    add_hard_negative(create_site("Other mine"), picture(21), "Theirs", None)
    run = start_run(site, "fire", None, dataset=dataset)
    before = load_problem(run).fingerprint
    for boxes in ([], [BOX, BOX]):
        relabel(dataset.pictures.first(), boxes, "test", None)
    relabel(dataset.pictures.last(), [], "", None)
    add_hard_negative(site, picture(22), "Later", None)
    pictures = pictures_for(run)
    assert [len(each.boxes) for each in pictures] == [1, 1, 1, 1, 1, 0]
    assert (pictures[-1].name, pictures[-1].pixels().shape) == (negative.sha256, (100, 200, 3))
    assert load_problem(run).fingerprint == before
    with pytest.raises(Refusal, match="being trained"):
        remove_picture(negative)


def test_look_alikes_and_augmented_copies_share_a_scene_and_its_split(site):
    pictures = {
        **{"test/a": picture(1), "b": picture(1, brighter=9), "c": picture(2)},
        **{"d_jpg.rf.01af": picture(3), "d_jpg.rf.9b": picture(4)},
    }
    files = {f"{name}.jpg": data for name, data in pictures.items()} | {f"{name}.txt": LINE for name in pictures}
    b, c, d1, d2, a = pictures_for(start_run(site, "fire", None, dataset=add(site, files)[0]))
    assert (b.group, b.split, d1.group) == (a.group, "test", d2.group)
    assert len({a.group, c.group, d1.group}) == 3


def test_a_set_with_no_flames_is_refused(site):
    run = start_run(site, "fire", None, dataset=add(site, {"a.jpg": picture(1)})[0])
    with pytest.raises(Refusal, match="has a box round a flame"):
        load_problem(run)


def test_a_detector_that_lost_never_displaces_the_one_in_use(site):
    one, two = (add(site, fires(1), name)[0] for name in ("one", "two"))
    good, better = stored_version(one), stored_version(two)
    assert detector_version(site) is None
    for version in (good, stored_version(two, False), stored_version(one, False)):
        activate(version, None)
        assert detector_version(site) == good
    activate(better, None)
    assert detector_version(site) == better
    undo_activation(better, None)
    assert detector_version(site) == good


def test_a_versions_page_has_its_curves_and_mistakes(site, engineer):
    dataset, _ = add(site, fires(2))
    missed, wrong = dataset.pictures.all()
    kinds = {missed.sha256: ("missed", []), wrong.sha256: ("false", [[0.7, *BOX]]), "elsewhere": ("false", [])}
    mistakes = [{"name": name, "kind": kind, "boxes": boxes} for name, (kind, boxes) in kinds.items()]
    version = stored_version(dataset, curve=CURVE, threshold=0.4, mistakes=mistakes)
    page = engineer.get(version.get_absolute_url()).text
    assert page.index(missed.file_url) < page.index("False alarms") < page.index(wrong.file_url)
    assert 'class="found" d="M80.0 20.0H120.0V30.0H80.0Z"' in page
    curve, point = engineer.get(reverse("detector-curves", args=[site.slug, version.pk])).json()["data"]
    assert (curve["y"], point["x"], point["y"]) == (CURVE["precision"], [0.5], [0.9])
    assert engineer.get(reverse("api-detector-onnx", args=[site.slug, version.pk])).getvalue() == b"model"


def test_look_alikes_stay_together_when_a_test_must_be_taken_from_the_training_folder():
    looks = [(0, "train"), (1, "train"), (-1, "train"), (2**31 - 1, "val")]
    stored = [Picture(name="a.jpg", sha256=str(look), look=look, split=split) for look, split in looks]
    first, twin, other, _ = (scene for scene, _ in scenes_and_splits(stored))
    assert first == twin != other
