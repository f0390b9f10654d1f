import numpy as np
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from apps.alarms.alerts import raise_alert
from apps.alarms.models import Alert
from apps.alarms.statistics import Flood, find_floods, most_in_a_minute
from tests.alarms.live import API, PAGES
from tests.history import MINUTE, START, add_sensor, each_minute, upload


def test_a_flood_begins_above_ten_and_lasts_until_there_are_fewer_than_five():
    burst = 5 * MINUTE + 30_000 * np.arange(11)  # it straddles the clock's ten minutes
    assert find_floods(burst[:10]) == []
    assert find_floods(burst) == [Flood(5 * MINUTE, 18 * MINUTE, 11)]
    steady, sparse = MINUTE * np.arange(11, 40), MINUTE * np.arange(60, 120, 3)
    assert find_floods(np.concatenate([burst, steady, sparse, burst + 200 * MINUTE])) == [
        Flood(5 * MINUTE, 45 * MINUTE, 40),
        Flood(205 * MINUTE, 218 * MINUTE, 11),
    ]


@given(st.lists(st.lists(st.integers(0, 10).map(lambda step: START + step * 20_000), min_size=1), max_size=4))
def test_chatter_is_counted_over_any_minute_and_for_each_alarm_apart(each):
    alarms = np.array([(owner, time) for owner, times in enumerate(each) for time in times], np.int64).reshape(-1, 2)
    wanted = [max(sum(first <= time < first + MINUTE for time in times) for first in times) for times in each]
    assert most_in_a_minute(*alarms[::-1].T).tolist() == wanted


def test_the_page_the_api_and_the_command_agree(site, engineer, capsys):
    upload(add_sensor(site), each_minute(([1.2] + [0.1] * 99) * 3))
    flap = {"site": site, "key": "feed", "kind": "feed", "level": "warning", "title": "<i>Feed lost"}
    times = START + 20 * MINUTE + 20_000 * np.arange(12)
    Alert.objects.bulk_create(Alert(**flap, start_time=time, cleared_time=time + 1) for time in times)
    period = {"from": "2026-01-01", "to": "2026-03-14T13:00"}  # of which five hours have data

    load = engineer.get(f"{API}/alarm-statistics/", period).json()
    assert (load["count"], load["historical"], load["per_ten_minutes"]) == (15, 3, 0.5)
    assert load["floods"] == [{"start": "2026-03-14T08:20:00+00:00", "end": "2026-03-14T08:32:20+00:00", "alarms": 12}]
    assert load["flood_share"] == pytest.approx(740 / 18_000)
    assert [(one["name"], one["share"]) for one in load["top_ten"]] == [("<i>Feed lost", 0.8), ("T1", 0.2)]
    assert [(one["name"], one["most_in_a_minute"]) for one in load["chattering"]] == [("<i>Feed lost", 3)]
    page = engineer.get(f"{PAGES}/alarm-statistics/", period).text
    assert "0.50" in page and "&lt;i&gt;Feed lost" in page
    assert max(engineer.get(f"{PAGES}/alarm-statistics/chart/", period).json()["data"][0]["y"]) == 12
    call_command("alarm_statistics", site="test-mine", **period)
    assert {"per_ten_minutes,,,0.5", "top_ten,T1,alarm,3"} <= set(capsys.readouterr().out.splitlines())


def test_a_site_with_no_data_has_no_rate(engineer):
    assert "No alarm began" in engineer.get(f"{PAGES}/alarm-statistics/").text
    assert engineer.get(f"{API}/alarm-statistics/?from=2199-01-01").json()["count"] == 0


def test_an_alert_found_in_uploads_does_not_stretch_their_period_to_today(site, engineer):
    upload(add_sensor(site), each_minute([1.2] + [0.1] * 100))
    raise_alert(site, "fire-history", "Signs of fire", kind="fire", level="advisory", time=START, notify=False)
    load = engineer.get(f"{API}/alarm-statistics/").json()
    assert (load["count"], load["per_ten_minutes"]) == (2, pytest.approx(0.2, abs=0.001))
