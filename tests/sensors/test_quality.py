import csv
import io

import numpy as np
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from apps.sensors.quality import DataQuality
from apps.sensors.readings import Quality, Readings
from apps.sensors.statistics import Peak, statistics
from tests.history import MINUTE, START, add_sensor, each_minute, upload

HOUR = 60 * MINUTE
GOOD, BAD, CALIBRATION, OVER_RANGE = Quality.GOOD, Quality.BAD, Quality.CALIBRATION, Quality.OVER_RANGE


@pytest.fixture
def sensor(site):
    return add_sensor(site)


def test_a_gap_counts_towards_neither_the_mean_nor_the_time_over_a_limit(sensor):
    upload(sensor, Readings.join([each_minute([0.2] * 8 + [0.8, 1.2]), each_minute([0.4] * 10, first=50)]))
    figures = statistics(sensor, START, START + HOUR)
    assert figures.coverage == pytest.approx(20 / 60)
    assert figures.mean == pytest.approx((1.6 + 2 + 4) / 20)
    assert figures.seconds_beyond == {"warning": 120, "alarm": 60, "cutoff": None}
    assert figures.peak == Peak(START + 9 * MINUTE, 1.2, False)


def test_a_change_only_log_is_weighted_by_time_and_holds_into_the_period(site):
    sensor = add_sensor(site, hold_seconds=3600)
    upload(sensor, Readings.of(START + MINUTE * np.array([-30, 10, 11, 12]), [1.5, 0.3, 0.6, 0.1]))
    figures = statistics(sensor, START, START + 2 * HOUR)
    assert figures.coverage == pytest.approx(72 / 120)
    assert figures.mean == pytest.approx((15 + 0.3 + 0.6 + 6) / 72)
    assert (figures.peak, figures.seconds_beyond["alarm"]) == (Peak(START, 1.5, False), 600)


def test_no_data_is_not_zero(sensor):
    upload(sensor, each_minute([2.0, 2.0], [BAD, CALIBRATION]))
    figures = statistics(sensor, START, START + HOUR)
    assert (figures.peak, figures.mean, figures.coverage) == (None, None, 0)
    assert figures.seconds_beyond == {"warning": None, "alarm": None, "cutoff": None}


def test_over_range_without_a_number_is_the_peak_and_over_every_limit(sensor):
    upload(sensor, each_minute([0.2, np.nan, 0.4], [GOOD, OVER_RANGE, GOOD]))
    figures = statistics(sensor, START, START + HOUR)
    assert (figures.peak, figures.seconds_beyond["alarm"]) == (Peak(START + MINUTE, None, True), 60)
    assert figures.mean == pytest.approx(0.3)


def test_the_peak_of_oxygen_is_its_lowest(site):
    sensor = add_sensor(site, kind="o2", warning=20, alarm=19.5)
    upload(sensor, each_minute([20.9, 19.5, 20.0, 20.9]))
    figures = statistics(sensor, START, START + HOUR)
    assert (figures.peak.value, figures.seconds_beyond) == (19.5, {"warning": 120, "alarm": 60, "cutoff": None})


def test_of_conflicting_values_the_worst_governs(sensor):
    upload(sensor, each_minute([0.2, 1.4, 0.2]))
    upload(sensor, each_minute([0.2, 0.3, 0.2]))
    found = DataQuality(sensor, START, START + 3 * MINUTE)
    assert (found.figures.mean, found.figures.coverage) == (pytest.approx(0.6), 1)
    assert found.conflicting == 1
    assert [one["value"] for one in found.conflicts[0].readings] == [0.3, 1.4]


def test_figures_add_up_across_chunks_and_any_cut(sensor):
    rng = np.random.default_rng(0)
    values = rng.uniform(0, 0.9, 200_000).round(2)
    values[60_000:140_000] = 0.31  # across two chunks' ends
    readings = Readings.of(START + 1000 * np.arange(len(values)), values)[np.r_[:150_000, 151_000:200_000]]
    upload(sensor, readings)
    end = START + 200_000_000
    whole = DataQuality(sensor, START, end)
    assert whole.figures.mean == pytest.approx(readings.values.mean())
    assert (whole.step_seconds, whole.gaps.count, whole.gaps.seconds) == (1, 1, 1000)
    assert [(stretch.seconds, stretch.value) for stretch in whole.stuck.longest] == [(80_000, 0.31)]

    @given(st.integers(START + 1, end - 1))
    def any_cut(cut):
        parts = statistics(sensor, START, cut), statistics(sensor, cut, end)
        assert sum(part.covered for part in parts) == whole.figures.covered
        assert max(part.peak.value for part in parts if part.peak) == values.max()
        over = sum(part.seconds_beyond["warning"] or 0 for part in parts)
        assert over == pytest.approx((readings.values >= 0.8).sum())

    any_cut()


@pytest.mark.parametrize("hold", [None, 5])
def test_figures_agree_with_a_count_of_each_second(site, hold):
    sensor, rng, said = add_sensor(site, hold_seconds=hold), np.random.default_rng(0), {}
    for _ in range(2):  # sources that overlap and disagree, each with gaps
        seconds = np.cumsum(rng.choice([1] * 8 + [2, 9], 200))
        values, qualities = rng.uniform(0, 1.3, 200).round(2), rng.choice([GOOD] * 6 + [BAD, CALIBRATION], 200)
        upload(sensor, Readings.of(START + 1000 * seconds, values, qualities))
        for second, value, quality in zip(seconds, values, qualities, strict=True):
            said.setdefault(second, []).extend([value] * int(quality == GOOD))
    standing = np.full(600, np.nan)
    for second in sorted(said):
        standing[second : second + (hold or 1)] = max(said[second], default=np.nan)

    @given(st.integers(0, 450), st.integers(1, 150))
    def any_period(first, length):
        figures = statistics(sensor, START + 1000 * first, START + 1000 * (first + length))
        known = [value for value in standing[first : first + length] if not np.isnan(value)]
        assert figures.covered == 1000 * len(known)
        assert figures.mean == (pytest.approx(np.mean(known)) if known else None)
        assert (figures.peak and figures.peak.value) == max(known, default=None)
        assert (figures.seconds_beyond["alarm"] or 0) == sum(value >= 1 for value in known)

    any_period()


def test_page_endpoint_and_command_agree(sensor, engineer, capsys):
    qualities = [GOOD] * 130 + [BAD] * 10 + [GOOD] * 10
    upload(sensor, each_minute([0.25] * 130 + [0.0] * 10 + [0.3, 0.4] * 5, qualities))
    found = engineer.get(f"/api/v1/sites/test-mine/sensors/{sensor.pk}/quality/").json()
    assert found["coverage"] == pytest.approx(140 / 150)
    assert (found["counts"]["bad"], found["step_seconds"], found["stuck"]["longest"][0]["value"]) == (10, 60, 0.25)
    assert found["gaps"]["longest"][0]["start"] == "2026-03-14T10:10:00+00:00"

    page = engineer.get(f"/sites/test-mine/sensors/{sensor.pk}/quality/").text
    assert "93.3%" in page and "2026-03-14 10:10" in page

    call_command("data_quality", site="test-mine")
    [row] = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (row["gaps"], row["stuck"], row["bad"]) == ("1", "1", "10")


def test_a_sensor_without_readings_or_a_period_outside_them_is_explained(sensor, engineer):
    assert "No readings yet" in engineer.get(f"/sites/test-mine/sensors/{sensor.pk}/quality/").text
    upload(sensor, each_minute([0.1, 0.2]))
    answer = engineer.get(f"/api/v1/sites/test-mine/sensors/{sensor.pk}/quality/?from=2026-04-01")
    assert (answer.status_code, "outside the readings" in answer.json()["detail"]) == (400, True)
