import io

import numpy as np
import pytest
from django.core.management import call_command

from apps.forecasts import packs
from apps.forecasts.models import Forecast, Pack
from apps.sensors.readings import from_ms, now_ms
from apps.training.models import ModelVersion
from minesafety.epoch import DAY, HOUR
from minesafety.refusal import Refusal
from tests.history import START, add_sensor

ORIGINS = [START + 7 + 2 * HOUR * step for step in range(30)]


@pytest.fixture
def history(site, engineer):
    """Two sensors' forecasts over three days, from two models. Some await their score, and the newest is recent."""
    versions = [ModelVersion.objects.create(site=site, task="forecast", beats_baseline=True) for _ in range(2)]
    random, rows = np.random.default_rng(0), []
    for sensor in (add_sensor(site, "T1"), add_sensor(site, "T2")):
        for step, origin in enumerate([*ORIGINS, now_ms()]):
            values = dict(zip(packs.VALUES, random.uniform(-1, 100, 6).round(5).tolist(), strict=True))
            values |= {"is_scored": step != 12} | ({} if step % 4 else {"actual": None})
            rows.append(Forecast(sensor=sensor, version=versions[step > 14], origin=origin, **values))
    packs.keep(rows)

    def pages(start=START, end=2 * START, size=1000):
        query = f"from={from_ms(start):%FT%T}Z&to={from_ms(end):%FT%T}Z&page_size={size}"
        found = [engineer.get(f"/api/v1/sites/{site.slug}/forecasts/history/?{query}").json()]
        while found[-1]["next"]:
            found.append(engineer.get(found[-1]["next"]).json())
        results = [row for page in found for row in page["results"]]
        assert found[0]["count"] == len(results)
        return results

    return pages


def test_packing_changes_no_answer(history):
    asked = [{}, {"size": 20}, {"start": START + 5 * HOUR, "end": START + 50 * HOUR, "size": 20}, {"end": START + HOUR}]
    before = [history(**each) for each in asked]
    assert [len(each) for each in before] == [62, 62, 44, 2]
    assert before[0] == before[1] == sorted(before[0], key=lambda row: (row["sensor"], row["origin"]), reverse=True)
    packs.pack_old(None)
    assert (Forecast.objects.count(), Pack.objects.count()) == (4, 8)
    assert [history(**each) for each in asked] == before


def test_a_packed_forecast_is_not_issued_again_but_a_new_one_joins_its_day(history):
    (again := Forecast.objects.earliest("origin")).pk = None
    packs.pack_old(None)
    for shift, count in ((0, 62), (HOUR, 63)):
        again.origin += shift
        packs.keep([again])
        packs.pack_old(None)
        assert len(history()) == count


def test_pruning_cuts_a_packed_day_at_the_very_time(site, history):
    kept = history(start=(before := START + 21 * HOUR))
    packs.pack_old(None)
    options = ["--site", site.slug, "--before", from_ms(before).isoformat(), "--delete"]
    call_command("prune", "forecasts", *options, stderr=(said := io.StringIO()))
    assert "Deleted 22 stored forecasts" in said.getvalue() and history() == kept


def test_a_later_format_is_refused():
    with pytest.raises(Refusal, match="A day of stored forecasts"):
        packs.unpack(Pack(format=packs.FORMAT + 1), 0, DAY)
