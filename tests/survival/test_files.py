import errno
import io
import tempfile
import zipfile
from unittest.mock import Mock

import psutil
import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from apps.dashboard.drawings import rasterised
from apps.jobs import queue, runner
from apps.reports import spreadsheet
from minesafety.storage import DataFolder
from minesafety.unavailable import DISK_FULL, why_unavailable
from tests.survival.disks import full_disk

DOCUMENT = {"site": "North", "title": "Daily report", "zone": "UTC", "is_simulated": True}
DOCUMENT |= {"tables": [], "about": [], "remarks": [], "facts": []}
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 1"/>'


class TooLarge(ContentFile):
    def chunks(self):
        yield b"half"
        raise OSError(errno.ENOSPC, "No space left on device")


def use_a_temporary_file(job):
    tempfile.TemporaryFile().close()


def test_a_file_that_meets_a_full_disk_leaves_nothing_behind(tmp_path):
    storage = DataFolder(tmp_path)
    storage.save("whole", ContentFile(b"whole"))
    with pytest.raises(OSError, match="No space"):
        storage.save("part", TooLarge(b""))
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"whole": b"whole"}


def test_a_full_disk_is_recognised_at_the_first_temporary_file_of_a_process(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", None)
    with pytest.raises(FileNotFoundError) as failure, full_disk([psutil.Process()], 0):
        use_a_temporary_file(None)
    assert why_unavailable(failure.value) == DISK_FULL


def test_a_spreadsheet_needs_no_room_on_the_disk():
    with full_disk([psutil.Process()], 0):
        written = spreadsheet.write(DOCUMENT, None, print)
    assert zipfile.ZipFile(io.BytesIO(written)).testzip() is None


def test_a_missing_file_is_not_taken_for_a_full_disk(tmp_path):
    with pytest.raises(FileNotFoundError) as failure:
        (tmp_path / "No usable temporary directory").read_bytes()
    assert why_unavailable(failure.value) == ""


def test_a_drawing_is_not_blamed_for_a_disk_with_no_room_for_its_pixels(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or the limit would cut it short, for every later import
    with full_disk([psutil.Process()], 1000):
        pixels = rasterised(SVG, ".svg", 1000)
    assert (pixels[1:4], len(pixels) > 1000) == (b"PNG", True)


def test_a_job_waits_for_room_among_the_temporary_files_though_the_data_folder_has_some(site, run_jobs, monkeypatch):
    pauses = []

    def folder():
        if len(pauses) <= queue.MOST_DEATHS:
            raise OSError(errno.ENOSPC, "No space left on device")
        return tempfile.tempdir

    tempfile.gettempdir()
    monkeypatch.setattr(tempfile, "gettempdir", folder)
    monkeypatch.setattr(runner, "time", Mock(sleep=pauses.append))
    monkeypatch.setattr(runner, "connection", Mock())  # the test's own must stay open
    job = queue.enqueue(site, f"{__name__}.use_a_temporary_file", "Work")
    run_jobs()
    job.refresh_from_db()
    assert (job.state, job.deaths) == ("done", 1)


def test_a_large_upload_from_a_page_is_told_of_a_full_disk(site, engineer, monkeypatch):
    """It is read before any view, and by Django into a temporary file."""
    monkeypatch.setattr(tempfile, "gettempdir", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    engineer.raise_request_exception = False
    response = engineer.post(reverse("imports", args=[site.slug]), {"files": ContentFile(bytes(2**22), "day.csv")})
    assert (response.status_code, "disk is full" in response.text) == (503, True)
