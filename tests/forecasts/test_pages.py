from playwright.sync_api import expect

from apps.forecasts.models import Study
from apps.forecasts.policy import policy_of
from apps.sites.models import Role


def test_an_engineer_trains_backtests_and_sets_the_trade_off(face, engineer_page, live_server, run_jobs):
    page = engineer_page
    page.goto(f"{live_server.url}/sites/{face.slug}/forecasts/")
    page.get_by_label("Model").select_option("linear")
    page.get_by_role("button", name="Train forecast").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.locator("#forecast")).to_contain_text("Forecast")
    expect(page.get_by_text("for no change")).to_be_visible()
    page.get_by_role("link", name="Accuracy").click()
    expect(page.locator(".heatmaplayer image")).to_be_visible()
    page.get_by_role("link", name="Backtest").click()
    page.get_by_label("Limit").fill("0.4")
    page.get_by_role("button", name="Run backtest").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    page.get_by_role("button", name="Use 30%").click()
    expect(page.get_by_text("trained only on earlier days")).to_be_visible()
    assert policy_of(face).alert_chance == 0.3


def test_every_tab_says_what_to_do_on_an_empty_site(site, engineer):
    said = {"": "Import readings", "accuracy/": "Train one", "backtest/": "Train one", "alerts/": "No predicted"}
    for tab, words in said.items():
        assert words in engineer.get(f"/sites/{site.slug}/forecasts/{tab}").text
    assert engineer.get(f"/api/v1/sites/{site.slug}/forecasts/").json()["version"] is None


def test_a_failed_training_says_why(site, engineer, run_jobs):
    engineer.post(f"/sites/{site.slug}/forecasts/train/")
    run_jobs()
    assert "no methane readings to train on" in engineer.get(f"/sites/{site.slug}/forecasts/").text


def test_one_click_compares_the_whole_catalogue(face, engineer, run_jobs):
    url = f"/sites/{face.slug}/forecasts/comparison/"
    engineer.post(url)
    assert engineer.post(url).status_code == 400
    job = Study.objects.get().job
    assert {"auto", "scba-no-cnn", "autoformer", "trees"} < set(job.arguments["models"])
    job.arguments = {"models": ["no-change", "linear"]}
    job.save()
    run_jobs()
    text = engineer.get(url, {"error": "r2"}).text
    assert text.index("Linear regression") < text.index("No change")


def test_the_api(feed, site, version, engineer, member, run_jobs):
    url, as_json = f"/api/v1/sites/{site.slug}/forecasts/", {"content_type": "application/json"}
    feed.send(20, FACE=None)
    current = engineer.get(url).json()
    working, stale = current["sensors"]
    assert (current["version"], working["origin"]) == (version.pk, "2026-03-15T09:19:00+00:00")
    assert working["leads"][-1]["low"] < working["leads"][-1]["forecast"] <= working["expected_peak"]
    assert (stale["reason"], stale["origin"], stale["leads"]) == ("Its readings are stale.", None, [])
    newest, scored = engineer.get(url + "history/", {"sensor": "RETURN"}).json()["results"]
    assert (newest["actual"], scored["actual"]) == (None, newest["start"])
    assert engineer.get(url + "alerts/").status_code == 200

    assert engineer.patch(url + "policy/", {"alert_chance": 2}, **as_json).status_code == 400
    assert member(Role.OPERATOR).patch(url + "policy/", {"retrain_days": 7}, **as_json).status_code == 403
    assert engineer.patch(url + "policy/", {"retrain_days": 7}, **as_json).json()["retrain_days"] == 7

    assert engineer.post(url + "comparisons/", {"models": ["oracle"]}, **as_json).status_code == 400
    study = engineer.post(url + "backtests/", {"from": "2026-03-15T09:00"}, **as_json).json()
    run_jobs()
    assert engineer.get(f"{url}studies/{study['id']}/").json()["result"]["retrained"] is False
