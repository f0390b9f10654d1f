"""The shared readers of pictures and zips."""

import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from minesafety import archives, images
from minesafety.refusal import Refusal
from tests.pictures.files import picture, zipped


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_picture_is_turned_as_its_exif_asks(kind):
    turned, stored = picture(1, kind=kind, orientation=6), images.decode(picture(1, kind=kind))
    assert (images.inspect(turned).width, images.inspect(turned).height) == (100, 200)
    assert np.array_equal(images.decode(turned), np.rot90(stored, -1))
    assert images.decode(turned, longest=50).shape == (50, 25, 3)


def test_a_thermal_picture_keeps_its_contrast():
    packed = io.BytesIO()
    Image.fromarray(np.array([[29_000, 30_000, 31_000]], np.uint16)).save(packed, "PNG")
    assert images.decode(packed.getvalue())[0, :, 0].tolist() == [0, 127, 255]


def test_a_picture_that_is_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(images, "MOST_PIXELS", 100)
    with pytest.raises(Refusal, match="megapixels"):
        images.decode(picture(1))


@given(st.sampled_from(["JPEG", "PNG"]), st.floats(0, 0.8))
def test_a_picture_that_was_cut_short_is_refused(kind, share):
    whole = picture(1, kind=kind)
    with pytest.raises(Refusal, match=r"^cam\.jpg is"):
        images.inspect(whole[: int(len(whole) * share)], "cam.jpg")


def test_zips_folders_and_loose_files_read_alike_without_their_clutter(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/x.txt").write_text("1")
    (tmp_path / "a/.DS_Store").write_text("")
    packed = zipped({"a\\x.txt": "1", "__MACOSX/a/._x.txt": "", "a/": ""})
    with archives.open_members([tmp_path, ("a.ZIP", packed), tmp_path / "a/x.txt"]) as members:
        assert [(str(each.path), each.read()) for each in members] == [("a/x.txt", b"1")] * 2 + [("x.txt", b"1")]


def test_a_zip_past_the_limits_or_damaged_is_refused(monkeypatch):
    def read(file):
        with archives.open_members([("a.zip", file)]) as members:
            return [member.read() for member in members]

    monkeypatch.setattr(archives, "MOST_BYTES", 1000)
    monkeypatch.setattr(archives, "MOST_FILES", 2)
    cases = {
        "pass the limit": zipped({"a": "0" * 1001}),
        "2 files": zipped(dict.fromkeys("abc", "")),
        "Deflate": zipped({"a": "0"}, zipfile.ZIP_BZIP2),
        "damaged": io.BytesIO(zipped({"a": "0"}).read()[:40]),
    }
    for words, file in cases.items():
        with pytest.raises(Refusal, match=words):
            read(file)
