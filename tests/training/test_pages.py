import pytest
from playwright.sync_api import expect

from apps.sensors.models import Sensor
from apps.training.models import Run
from apps.training.runs import cancel_run

STUDIO = "/sites/test-mine/training/"


def test_an_engineer_tunes_cancels_compares_activates_and_undoes(engineer_page, live_server, train, toy, run_jobs):
    page, first = engineer_page, train()
    Sensor.objects.create(site=first.site, tag="T1", last_time=1)
    page.goto(f"{live_server.url}{STUDIO}?task=toy")
    page.get_by_label("One hour").check()
    page.get_by_text("Advanced").click()
    page.get_by_label("Model", exact=True).select_option("plain")
    expect(page.get_by_text("no settings to tune")).to_be_visible()
    page.get_by_label("Model", exact=True).select_option("bowl")
    page.get_by_label("Width").fill("4 to 20")
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_text("Keep within 8 to 64")).to_be_visible()
    page.get_by_label("Width").fill("8 to 20")
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_text("Waiting its turn")).to_be_visible()
    page.get_by_text("No trial has finished").wait_for()

    toy.during_fit = lambda params: cancel_run(Run.objects.first()) if len(toy.fits) == 40 else None
    run_jobs()
    page.get_by_text("The best model so far is kept").wait_for()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    for label in ("Best so far", "Validation", "Learning rate"):
        page.locator(".chart").get_by_text(label, exact=True).wait_for()

    page.get_by_role("link", name="Toy").click()
    page.wait_for_load_state()  # `all` does not wait
    for box in page.get_by_label("Compare version").all():
        box.check()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("Scaled by <two>.")).to_have_count(2)
    page.get_by_role("button", name="Activate").click()
    page.get_by_role("button", name="Undo activation").click()
    expect(page.get_by_text(f"The active model is {first.best_version} again")).to_be_visible()


def test_a_failed_run_shows_why_and_offers_a_retry(engineer, train, toy, run_jobs):
    toy.refusal = "Two days of readings are needed."
    url = train().get_absolute_url()
    assert all(words in engineer.get(url).text for words in (toy.refusal, "Retry"))
    toy.refusal = ""
    engineer.post(f"{url}resume/")
    run_jobs()
    assert "10% better than “no change”" in engineer.get(url).text
    assert "raises no alerts" in engineer.get(url).text


def test_comparing_across_data_warns(engineer, train, toy):
    first = train().best_version
    toy.fingerprint = "second"
    url = f"{STUDIO}models/compare/?version={first.pk}&version="
    assert "different data" in engineer.get(f"{url}{train().best_version.pk}").text
    assert engineer.get(f"{url}x").status_code == 404


def test_an_empty_studio_says_what_to_do(engineer, toy):
    assert "no readings to learn from" in engineer.get(f"{STUDIO}?task=toy").text
    assert "no labelled examples" in engineer.get(f"{STUDIO}?task=curves").text


@pytest.mark.parametrize("task", ["curves", "faults", "fire"])
def test_a_task_that_learns_from_a_data_set_offers_the_sites_sets(site, engineer, task):
    site.datasets.create(name="North side", task=task)
    assert ">North side</option>" in engineer.get(f"{STUDIO}?task={task}").text
