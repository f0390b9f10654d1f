import csv
import io

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from apps.pictures.models import Picture
from apps.sensors.readings import from_ms, now_ms
from benchmarks.servers import Installation
from minesafety.images import to_jpeg
from tests.fire.conftest import API, feed
from tests.fire.scenes import scene, write_video


def send(client, *files, **about):
    return client.post(f"{API}clips/", {"files": [SimpleUploadedFile(*file) for file in files], **about})


def test_uploaded_videos_need_a_flame_that_lasts(site, engineer, run_jobs, red_detector, tmp_path):
    fire = write_video(tmp_path / "a.mp4", [False] * 20 + [True] * 30).read_bytes()
    glint = write_video(tmp_path / "b.avi", [False] * 20 + [True] * 4 + [False] * 20).read_bytes()
    assert send(engineer, ("fire.MP4", fire), ("glint.avi", glint)).status_code == 202
    run_jobs()
    quiet, burning = engineer.get(f"{API}clips/").json()["results"]
    assert quiet["event"] is None and quiet["frames"] == 22
    assert 1 < burning["stretches"][0][0] < 2 and site.fire_events.get().level == "warning"
    assert not site.alerts.get().notifies and not any(clip.file for clip in site.clips.all())


def test_a_picture_is_weighed_with_its_zones_readings(site, zone, engineer, run_jobs, red_detector):
    feed(site, now := now_ms())
    send(engineer, ("a.jpg", to_jpeg(scene(True))), camera="Drive", taken=from_ms(now).isoformat())
    run_jobs()
    event = site.fire_events.get()
    assert event.level == "alarm" and event.shares.keys() == {"video", "temperature", "smoke"}


def test_what_is_neither_picture_nor_video_is_refused_whole(site, engineer, tmp_path):
    write_video(tmp_path / "other.ts", [True] * 5)
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{tmp_path}/other.ts\n#EXT-X-ENDLIST\n".encode()
    for name, content in [("a.jpg", b"words"), ("a.mp4", b"words"), ("a.mp4", playlist)]:
        assert name in send(engineer, ("good.jpg", to_jpeg(scene(True))), (name, content)).json()["detail"]
    assert not site.clips.exists()


def test_detect_fire_reads_a_folder_and_names_what_it_cannot(red_detector, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.JPG").write_bytes(to_jpeg(scene(True)))
    (tmp_path / "b.png").write_bytes(b"cut short")
    (tmp_path / "labels.txt").write_text("0 0.5 0.5 1 1")
    write_video(tmp_path / "c.mp4", [False, True, False, True])
    with pytest.raises(CommandError, match=r"b\.png is not"):
        call_command("detect_fire", tmp_path, stdout=(out := io.StringIO()))
    assert out.getvalue().splitlines() == [
        "file,frame,score,x,y,width,height",
        *(f"{place},0.9,0.5,0.5,0.25,0.25" for place in ("c.mp4,1", "c.mp4,3", "in/a.JPG,0")),
    ]


def test_detect_fire_works_with_the_shipped_weights_and_no_database(tmp_path):
    (tmp_path / "a.jpg").write_bytes(to_jpeg(scene(True)))
    printed = Installation(tmp_path / "home").run("detect_fire", tmp_path / "a.jpg", "--min-score", 0).stdout
    rows = list(csv.reader(printed.splitlines()))[1:]
    boxes = np.array([row[2:] for row in rows], float)
    assert {tuple(row[:2]) for row in rows} == {("a.jpg", "0")} and ((boxes >= 0) & (boxes <= 1)).all()


def test_from_a_new_zone_to_a_dismissed_picture_in_the_browser(
    engineer_page, live_server, site, zone, run_jobs, red_detector, tmp_path
):
    page = engineer_page
    page.goto(f"{live_server.url}/sites/test-mine/fire/zones/new/")
    page.get_by_label("Name").fill("<b>Pump</b>")
    page.get_by_label("S (Smoke)").check()
    page.get_by_text("Advanced").click()
    page.locator("[name=gases-0-1]").select_option(label="1/3")
    expect(page.locator("#weights tr").last).to_contain_text("0.750")
    page.get_by_role("button", name="Save the zone").click()
    page.get_by_label("The new camera's name").fill("Sump")
    page.get_by_role("button", name="Add a camera").click()
    expect(page.locator("h1")).to_contain_text("<b>Pump</b>")
    page.get_by_role("button", name="Connect an edge process").click()
    expect(page.get_by_text("MINESAFETY_TOKEN=")).to_be_visible()
    page.get_by_role("link", name="Back to").click()

    (tmp_path / "lamp.jpg").write_bytes(to_jpeg(scene(True)))
    page.get_by_role("link", name="Check a picture or video").click()
    page.get_by_label("From the camera").select_option("Sump")
    page.locator("#files").set_input_files(tmp_path / "lamp.jpg")
    page.get_by_role("button", name="Look for flames", exact=True).click()
    page.wait_for_url("**/clips/*/")
    run_jobs()  # the page then reloads itself
    expect(page.locator(".still rect")).to_be_visible()
    page.get_by_label("False alarm").check()
    page.get_by_role("button", name="Close the event").click()
    expect(page.get_by_text("examples of no flame")).to_be_visible()
    assert Picture.objects.count() == 1 and site.cameras.get(name="Sump").zone.matrices["gases"][1][0] == 3
