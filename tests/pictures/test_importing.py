import io
from contextlib import suppress

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from apps.datasets.models import Dataset
from apps.pictures.exporting import write_zip
from apps.pictures.labelling import relabel
from apps.pictures.layouts import boxes
from apps.pictures.layouts.folders import sort_out
from apps.pictures.layouts.label_files import read_yolo
from minesafety.archives import open_members
from minesafety.refusal import Refusal
from tests.pictures.files import BOX, LINE, add, labels, picture, voc, zipped

A, B, C = picture(1), picture(2), picture(3)
XML = voc(("Fire", 80, 20, 120, 30))
LAYOUTS = {
    "ultralytics": {
        **{"x/images/train/a.jpg": A, "x/images/val/b.jpg": B, "x/images/test/c.jpg": C},
        **{"x/labels/train/a.txt": LINE, "x/labels/val/b.txt": "", "x/data.yaml": "names:\n  0: fire\n"},
    },
    "roboflow, with polygons and smoke": {
        **{"train/images/a.jpg": A, "valid/images/b.jpg": B, "test/images/c.jpg": C},
        "train/labels/a.txt": "1 0.4 0.2 0.6 0.2 0.6 0.3 0.45 0.3\n0 0.5 0.5 0.9 0.9",
        "valid/labels/b.txt": "0 0.5 0.5 0.9 0.9",
        **{"data.yaml": "nc: 2\nnames: ['smoke', 'Fire']\n", "README.roboflow.txt": "words"},
    },
    "LabelImg's YOLO on Windows": {
        **{"Train/a.jpg": A, "Val/b.jpg": B, "Test/c.jpg": C, "Val/b.txt": "\r\n"},
        "Train/A.TXT": "\ufeff2 0,5 0,25 0,2 0,1\r\n\r\n",
        "Train/classes.txt": "dog\r\nperson\r\nflame\r\n",
    },
    "Pascal VOC": {
        **{"JPEGImages/a.jpg": A, "JPEGImages/b.jpg": B, "JPEGImages/c.jpg": C},
        **{"Annotations/a.xml": XML, "Annotations/b.xml": voc(), "ImageSets/Main/trainval.txt": "a\nb"},
        **{f"ImageSets/Main/{split}.txt": stem for split, stem in {"train": "a", "val": "b", "test": "c"}.items()},
    },
    "darknet": {
        **{"obj/a.jpg": A, "obj/b.jpg": B, "obj/c.jpg": C, "obj/a.txt": LINE, "obj/b.txt": "", "obj.names": "火焰"},
        **{"train.txt": "data/obj/a.jpg", "valid.txt": "C:\\obj\\b.jpg", "test.txt": "./obj/c.jpg"},
    },
}
EXPECTED = {"a.jpg": ([BOX], "train"), "b.jpg": ([], "val"), "c.jpg": (None, "test")}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_set(site, layout):
    dataset, outcome = add(site, LAYOUTS[layout])
    assert labels(dataset) == EXPECTED
    assert (outcome.flame, outcome.clear, outcome.unlabelled, outcome.problems) == (1, 1, 1, [])


@pytest.mark.parametrize("kind", ["yolo", "voc"])
def test_an_export_imports_as_it_was(site, kind):
    dataset, _ = add(site, LAYOUTS["ultralytics"])
    write_zip(dataset, packed := io.BytesIO(), kind)
    assert labels(add(site, packed, "copy")[0]) == EXPECTED


def test_namesakes_in_different_splits_keep_their_own_labels(site):
    files = {"train/images/1.jpg": A, "val/images/1.jpg": B, "train/images/2.jpg": C}
    dataset, _ = add(site, files | {"train/labels/1.txt": LINE, "val/labels/1.txt": "", "val/labels/2.txt": ""})
    assert [each.boxes for each in dataset.pictures.all()] == [[BOX], None, []]


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": LINE + "1 0.1 0.1 0.1 0.1"},
        {"a.txt": LINE + "1 0.1 0.1 0.1 0.1", "classes.txt": "small fire\nfire"},
        {"a.txt": LINE, "classes.txt": "glow"},
    ],
)
def test_doubt_about_the_classes_is_asked_not_guessed(site, files):
    with pytest.raises(Refusal, match="not clear which classes are flame"):
        add(site, {"a.jpg": A, **files})
    with pytest.raises(Refusal, match="no class “ember”"):
        add(site, {"a.jpg": A, **files}, flames="ember")
    assert labels(add(site, {"a.jpg": A, **files}, flames="0")[0]) == {"a.jpg": ([BOX], "")}


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"a.txt": "0 100 25 40 10"}, "Line 1: A box's centre and size must be shares"),
        ({"a.txt": LINE + "0 0.5 0.5"}, "Line 2: It needs a class"),
        ({"a.txt": "0 0.5 0.5 0 0"}, "no area"),
        ({"a.txt": "3 0.5 0.5 0.1 0.1", "classes.txt": "fire"}, "no class 3 among the 1"),
        ({"a.xml": XML[:-9]}, "not XML"),
        ({"a.xml": voc(("fire", 1, 1, 9, 9), size=(100, 200))}, "has been turned"),
        ({"a.xml": XML, "a.txt": ""}, "disagrees"),
    ],
)
def test_a_broken_label_leaves_its_picture_unlabelled(site, files, why):
    dataset, outcome = add(site, {"a.jpg": A, "b.jpg": B[:300], **files})
    assert labels(dataset) == {"a.jpg": (None, "")}
    assert why in outcome.problems[0]
    assert "b.jpg is damaged" in outcome.problems[1]


def test_voc_boxes_follow_a_turned_picture_whichever_way_it_was_labelled(site):
    files = {f"{name}.jpg": picture(seed, orientation=6) for seed, name in enumerate(["stored", "upright", "sizeless"])}
    files |= {"stored.xml": XML, "upright.xml": voc(("fire", 70, 80, 80, 120), size=(100, 200))}
    dataset, _ = add(site, files | {"sizeless.xml": voc(("fire", 70, 80, 80, 120), size=(0, 0))})
    assert [(each.width, each.boxes) for each in dataset.pictures.all()] == [(100, [[0.75, 0.5, 0.1, 0.2]])] * 3


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_box_turns_with_its_pixels(orientation):
    image = Image.new("L", (200, 100))
    image.paste(255, (20, 10, 60, 40))
    image.getexif()[274] = orientation
    turned = boxes.turned_upright([0.2, 0.25, 0.2, 0.3], orientation)
    assert boxes.corners(turned, 100, 200) == pytest.approx(ImageOps.exif_transpose(image).getbbox())


def test_importing_again_keeps_corrections_and_takes_late_labels(site):
    dataset, _ = add(site, LAYOUTS["ultralytics"])
    relabel(dataset.pictures.get(name="a.jpg"), [BOX, BOX], "train", "someone")
    _, again = add(site, LAYOUTS["ultralytics"])
    assert (again.known, again.kept_labels, dataset.pictures.get(name="a.jpg").flames) == (3, 1, 2)
    _, late = add(site, {"a.txt": LINE, "c.xml": XML, "classes.txt": "fire", "d.txt": ""}, overwrite=True)
    assert (late.relabelled, late.problem_count) == (2, 1)
    assert labels(dataset) == EXPECTED | {"c.jpg": ([BOX], "test")}


NUMBERS = st.one_of(st.floats(-0.2, 1.2).map(str), st.sampled_from(["nan", "inf", "1e999", "0", "1", "x", "0,5"]))


@given(st.lists(st.lists(NUMBERS, max_size=8).map(lambda cells: " ".join(["0", *cells])), max_size=3))
def test_any_label_is_refused_or_lies_within_its_picture(lines):
    with suppress(Refusal):
        for mark in read_yolo("\n".join(lines).encode(), []).marks:
            assert not mark.box or np.allclose(np.clip(at := boxes.corners(mark.box, 1, 1), 0, 1), at, atol=1e-5)


def test_the_commands(db, tmp_path):
    (tmp_path / "set.zip").write_bytes(zipped(LAYOUTS["Pascal VOC"]).read())
    (tmp_path / "x.jpg").write_text("words")
    call_command("import_pictures", tmp_path / "set.zip", dataset="one", stderr=(said := io.StringIO()))
    assert "Unlabelled, and so left out of training: 1." in said.getvalue()
    call_command("export_pictures", dataset="one", out=tmp_path / "out.zip", stderr=said)
    call_command("import_pictures", tmp_path / "out.zip", dataset="two", stderr=said)
    with pytest.raises(CommandError, match=r"x\.jpg is not a JPEG"):
        call_command("import_pictures", tmp_path / "x.jpg", dataset="three")
    assert {each.name: labels(each) for each in Dataset.objects.all()} == {"one": EXPECTED, "two": EXPECTED}


def test_the_public_set_pairs_up(shared):
    with open_members([shared / "data/fire-images/flames-yolo.zip"]) as members:
        found = sort_out(members)
    splits = [found.split_of(each) for each in found.labels]
    assert [splits.count(name) for name in ("train", "val", "test")] == [2687, 595, 582]
    assert not found.others + found.spare_labels
