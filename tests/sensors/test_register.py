import pytest

from apps.sensors import store
from apps.sensors.register import change_sensor, new_sensor
from minesafety.refusal import Refusal
from tests.history import add_sensor, each_minute, upload


def saved(site, **fields):
    sensor = new_sensor(site, "T1", **fields)
    sensor.save()
    return sensor


@pytest.mark.parametrize(
    ("kind", "unit", "limits", "needs"),
    [
        ("methane", "%CH4", (0.4, 0.5, False), "Limits unconfirmed"),
        ("methane", "% lel", (8, 10, False), "Limits unconfirmed"),
        ("co", "", (5, 10, False), "Limits unconfirmed"),
        ("co", "mg/m³", (None, None, False), "No limits"),
        ("o2", "", (20, 19.5, True), "Limits unconfirmed"),
        ("unknown", "", (None, None, False), "Kind unknown"),
        ("dust", "", (None, None, False), ""),
    ],
)
def test_a_new_sensor_has_strict_limits_or_asks_for_attention(site, kind, unit, limits, needs):
    sensor = new_sensor(site, "T1", kind=kind, unit=unit)
    assert ((sensor.warning, sensor.alarm, sensor.falling), sensor.needs) == (limits, needs)


def test_limits_that_are_not_given_stay(site):
    sensor = add_sensor(site)
    change_sensor(sensor, None, name="Return", kind="methane", unit="%")
    assert (sensor.warning, sensor.alarm, sensor.limits_confirmed) == (0.8, 1.0, True)
    assert sensor.changes.first().fields == {"name": ["", "Return"]}


def test_a_warning_limit_alone_leaves_no_gas_sensor_without_an_alarm(site):
    sensor = saved(site, kind="methane")
    change_sensor(sensor, None, warning=0.8)
    assert (sensor.limits.levels, sensor.needs) == ({"warning": 0.8, "alarm": 0.8}, "")


def test_a_new_unit_converts_confirmed_limits_and_readings(site):
    sensor = add_sensor(site)
    upload(sensor, each_minute([1.6]))
    change_sensor(sensor, None, unit="ppm")
    assert (sensor.alarm, sensor.last_value, store.read(sensor).values.tolist()) == (10_000, 16_000, [16_000])


def test_a_unit_that_was_only_assumed_is_put_right(site):
    sensor = saved(site, kind="methane")
    upload(sensor, each_minute([32]))
    assert change_sensor(sensor, None, unit="%LEL")
    assert (sensor.alarm, sensor.last_value) == (10, 32)


def test_a_new_kind_does_not_inherit_the_limits_of_the_old(site):
    sensor = add_sensor(site, kind="co", warning=10, alarm=24)
    change_sensor(sensor, None, kind="methane")
    assert (sensor.unit, sensor.alarm, sensor.needs) == ("%", 0.5, "Limits unconfirmed")


def test_the_order_of_the_limits_gives_their_direction(site):
    assert add_sensor(site, "low", kind="air_speed", warning=0.5, alarm=0.25).falling
    assert not add_sensor(site, "high", kind="air_speed", warning=3.5, alarm=4).falling


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"warning": 1.5}, "must be below the alarm"),
        ({"falling": True, "warning": 2}, "alarms on high values"),
        ({"warning": None, "alarm": None}, "needs at least one limit"),
        ({"alarm": float("nan")}, "must be a number"),
        ({"kind": "radon"}, "is not a kind"),
        ({"name": "x" * 201}, "at most 200 characters"),
    ],
)
def test_limits_that_would_hide_gas_are_refused(site, change, cause):
    sensor = add_sensor(site)
    with pytest.raises(Refusal, match=cause):
        change_sensor(sensor, None, **change)
    assert site.sensors.get().limits.levels == {"warning": 0.8, "alarm": 1.0}
