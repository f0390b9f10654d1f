import numpy as np
import pytest

from apps.alarms.ingest import ingest
from apps.heating import series, status, trend_chart, watch
from apps.heating.points import save_point
from apps.heating.samples import add_sample, withdraw
from apps.sensors.readings import Quality, Readings
from minesafety.epoch import DAY, MINUTE

QUIET = {"o2": 19.5, "co2": 0.5, "ch4": 0.2, "co": 20}
UNITS = {"o2": ("o2", "%"), "co2": ("co2", "ppm"), "ch4": ("methane", "%"), "co": ("co", "ppm")}


def alerts(point):
    return [(each.key.split(":", 2)[2], each.level, each.is_open) for each in watch.alerts_of(point).order_by("id")]


@pytest.fixture
def joined(site, point):
    sensors = {name: site.sensors.create(tag=name, kind=kind, unit=unit) for name, (kind, unit) in UNITS.items()}
    return save_point(site, point.pk, None, **sensors)


def feed(point, start, minutes, quality=Quality.GOOD, **amounts):
    """A reading of each gas each minute. `quality` is that of the CO. Returns the point as it then stands."""
    times, given = start + MINUTE * np.arange(minutes), QUIET | {"co2": 5000} | amounts
    readings = {
        name: Readings.of(times, np.full(minutes, value), quality if name == "co" else Quality.GOOD)
        for name, value in given.items()
        if value is not None
    }
    ingest(point.site, readings)
    watch.watch_all()
    return series.points_of(point.site).get()


def test_a_sample_raises_and_only_a_valid_one_clears(point, now):
    add_sample(point, None, now - 5, QUIET | {"co": 80})
    assert alerts(point) == [("samples:graham", "warning", True)]
    add_sample(point, None, now - 4, QUIET | {"co": 200})
    add_sample(point, None, now - 3, QUIET | {"o2": 20.9})
    add_sample(point, None, now - 2, QUIET | {"co": None})
    assert alerts(point) == [("samples:graham", "alarm", True)]
    add_sample(point, None, now - 1, QUIET)
    watch.check(point)
    assert alerts(point) == [("samples:graham", "alarm", False)]


def test_a_late_result_is_raised_once_and_old_history_is_not(point, now):
    add_sample(point, None, now, QUIET)
    add_sample(point, None, now - 90 * DAY, QUIET | {"co": 200})
    assert alerts(point) == []
    add_sample(point, None, now - DAY, QUIET | {"co": 80})
    watch.check(point)
    assert alerts(point) == [("samples:graham", "warning", False)]
    assert watch.alerts_of(point).get().needs_answer


def test_withdrawing_the_sample_or_changing_the_limit_moves_the_alert(site, point, now):
    add_sample(point, None, now, QUIET | {"co": 80})
    withdraw(point.samples.get(), "someone", "Wrong bag")
    add_sample(point, None, now + 1, QUIET)
    save_point(site, point.pk, "someone", "New plan", limits={"graham": [0.05, 0.1]})
    assert alerts(point) == [("samples:graham", "warning", False), ("samples:graham", "alarm", True)]
    assert point.changes.first().fields["Graham's ratio"] == ["warning 0.4, alarm 1", "warning 0.05, alarm 0.1"]


def test_a_ratio_that_reads_low_still_alarms_when_over_its_limit(site, point, now):
    point = save_point(site, point.pk, None, nitrogen_periods=[[now - DAY, None]])
    add_sample(point, None, now - 1, QUIET | {"co": 200})
    add_sample(point, None, now, QUIET)
    assert alerts(point) == [("samples:graham", "alarm", True)]


def test_leaving_out_the_hydrogen_does_not_clear_an_explosive_mixture(point, now):
    add_sample(point, None, now - 2, {"o2": 19, "ch4": 3, "h2": 30_000})
    add_sample(point, None, now - 1, {"o2": 19, "ch4": 3})
    assert alerts(point) == [("samples:explosibility", "alarm", True)]
    add_sample(point, None, now, {"o2": 19, "ch4": 3, "h2": 10})
    assert alerts(point) == [("samples:explosibility", "alarm", False)]


def test_fuel_rich_is_a_warning_unless_it_is_behind_seals(site, point, now):
    add_sample(point, None, now, {"o2": 5, "ch4": 30})
    assert alerts(point) == [("samples:explosibility", "warning", True)]
    save_point(site, point.pk, None, is_sealed=True)
    assert alerts(point) == [("samples:explosibility", "warning", False)]


def test_sensors_raise_and_neither_a_fault_nor_a_sample_clears(joined, now):
    feed(joined, now - 28 * MINUTE, 3, co=80)
    joined = feed(joined, now - 25 * MINUTE, 13, Quality.BAD, co=0)
    add_sample(joined, None, now, QUIET)
    assert alerts(joined) == [("sensors:graham", "warning", True)]
    sensors, _ = status.latest([joined])[joined]
    assert (sensors.is_stale, sensors.indices["graham"].not_valid) == (True, "no CO reading")
    feed(joined, now - 12 * MINUTE, 13)
    assert alerts(joined) == [("sensors:graham", "warning", False)]


def test_a_silent_sensor_is_not_carried_forward_and_its_late_readings_count(joined, now):
    feed(joined, now - 180 * MINUTE, 60)
    feed(joined, now - 120 * MINUTE, 60, co=None)
    joined = feed(joined, now - 60 * MINUTE, 61)
    gases = series.from_sensors(joined, now - 118 * MINUTE, now - 60 * MINUTE)
    assert gases.lacks("co").all()
    assert (gases.amounts["co2"] == 0.5).all()
    joined = feed(joined, now - 100 * MINUTE, 1, co=200)
    for _ in range(2):
        watch.check(joined)
        assert alerts(joined) == [("sensors:graham", "alarm", False)]


def test_a_long_trend_keeps_a_peak_of_one_reading(joined, now):
    joined = feed(joined, now - 9 * DAY, 12_000, co=np.where(np.arange(12_000) == 7777, 900, 20))
    line = trend_chart.figure(joined, now - 365 * DAY, now)["data"][0]
    assert len(line["y"]) < 200
    assert max(line["y"]) == pytest.approx(0.09 * 100 / (0.265 * 79.71 - 19.5))
