import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from minesafety import images
from tests.pictures.files import BOX, LINE, add, labels, picture, zipped


def test_a_question_about_classes_needs_no_second_upload(site, engineer, run_jobs):
    files = zipped({"a.jpg": picture(1), "a.txt": "0 0.1 0.1 0.1 0.1\n1" + LINE[1:]})
    url = engineer.post(reverse("pictures", args=[site.slug]), {"files": files, "dataset": "belt"}).url
    run_jobs()
    assert "not clear which classes are flame" in engineer.get(url).text
    dataset, job = site.datasets.get(), site.jobs.get()
    engineer.post(reverse("picture-import", args=[site.slug, dataset.pk, job.pk]), {"flame_classes": "1"})
    run_jobs()
    assert "Boxes left out: 0 (1)." in engineer.get(url).text
    assert labels(dataset) == {"a.jpg": ([BOX], "")}
    assert not default_storage.exists(job.arguments["files"][0][1])


def test_the_api_imports_labels_and_removes(site, engineer, run_jobs):
    sets = reverse("api-picture-sets", args=[site.slug])
    files = [SimpleUploadedFile("a.jpg", picture(1, orientation=6)), SimpleUploadedFile("a.txt", b"")]
    assert engineer.post(sets, {"files": files, "dataset": "belt"}).status_code == 202
    run_jobs()
    (found,) = engineer.get(sets).json()["results"]
    (one,) = engineer.get(f"{sets}{found['id']}/picture/?state=clear").json()["results"]
    url = f"{sets}{found['id']}/picture/{one['id']}/"
    assert (found["clear"], found["unlabelled"], one["boxes"]) == (1, 0, [])
    assert images.inspect(engineer.get(url + "file/").content).width == 100

    def put(**label):
        return engineer.put(url, label, "application/json")

    assert put(boxes=[BOX], revision=0).json()["revision"] == 1
    assert put(boxes=[], revision=0).status_code == 409
    assert [put(boxes=[box]).status_code for box in ([50, 50, 9, 9], [0.5, 0.5, 0, 0], [0.5])] == [400] * 3
    assert engineer.get(url).json()["boxes"] == [BOX]
    stored = add(site, {"copy.jpg": picture(1, orientation=6)}, "other")[0].pictures.get()
    assert engineer.delete(url).status_code == 204
    assert default_storage.exists(stored.file.name)
    assert engineer.delete(f"{sets}{stored.dataset_id}/").status_code == 204
    assert not default_storage.exists(stored.file.name)


def test_boxes_are_drawn_and_corrected_by_mouse_touch_and_keyboard(site, engineer_page, live_server, run_jobs):
    page = engineer_page
    page.goto(live_server.url + reverse("pictures", args=[site.slug]))
    page.set_input_files(
        "#files", [{"name": f"{n}.jpg", "mimeType": "image/jpeg", "buffer": picture(n)} for n in (1, 2)]
    )
    with page.expect_navigation():
        page.get_by_role("button", name="Upload").click()
    run_jobs()
    page.locator(".gallery a").first.click()
    page.wait_for_url("**/picture/**")
    first, second = site.datasets.get().pictures.all()
    frame, touch = page.locator("#sheet image").bounding_box(), page.context.new_cdp_session(page)

    def at(x, y):
        return {"x": frame["x"] + x * frame["width"], "y": frame["y"] + y * frame["height"]}

    def drag(start, end):
        page.mouse.move(**at(*start))
        page.mouse.down()
        page.mouse.move(**at(*end))
        page.mouse.up()

    def saved(shown):
        expect(page.locator("#saving")).to_have_text("Saved")
        shown.refresh_from_db()
        return shown.boxes and [pytest.approx(box, abs=0.005) for box in shown.boxes]

    drag((0.1, 0.1), (0.3, 0.3))
    drag((0.2, 0.2), (0.3, 0.2))
    drag((0.4, 0.3), (0.6, 0.5))
    for kind, points in {"touchStart": [at(0.9, 0.9)], "touchMove": [at(0.7, 0.7)], "touchEnd": []}.items():
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator("#state")).to_have_text("2 flames")
    assert saved(first) == [[0.4, 0.3, 0.4, 0.4], [0.8, 0.8, 0.2, 0.2]]
    for key in ("Shift+Tab", "Delete", "b", "ArrowRight", "Shift+ArrowDown", "0", "z", "n"):
        page.keyboard.press(key)
    page.wait_for_url(f"**{second.get_absolute_url()}*")
    first.refresh_from_db()
    assert first.boxes == [pytest.approx([0.8, 0.8, 0.2, 0.2], abs=0.005), [0.52, 0.51, 0.2, 0.22]]
    page.keyboard.press("b")
    page.keyboard.press("Delete")
    assert saved(second) is None  # deleting the last box does not claim that there is no flame
    page.keyboard.press("0")
    assert saved(second) == []
