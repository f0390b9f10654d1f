import pytest

from apps.alarms.calibration_mode import end_calibration, end_due_calibrations, log_calibration, start_calibration
from apps.alarms.models import Alarm
from apps.sensors import store
from apps.sensors.calibrations import due_dates
from apps.sensors.readings import Quality
from apps.sensors.statistics import statistics
from minesafety.refusal import Refusal
from tests.alarms.judging import at, entries, feed
from tests.history import add_sensor

pytestmark = pytest.mark.usefixtures("clock")
FACTS = ("basis", "start_time", "cleared_time")


@pytest.fixture
def sensor(site):
    return add_sensor(site, warning=None, calibration_days=15)


def test_test_gas_is_registered_and_visible_but_only_the_named_sensor_is_quiet(sensor, clock):
    [calibration] = start_calibration([sensor], "Ana")
    assert calibration.end_time == at(30)
    clock(5)
    feed(sensor, [0.3, 0.0, 2.0, 0.3], first=-1)
    feed(add_sensor(sensor.site, "T2", warning=None), [2.0], first=5)
    assert [(one.sensor.tag, one.basis, one.sounds) for one in Alarm.objects.reverse()] == [
        ("T1", "calibration", False),
        ("T2", "measured", True),
    ]
    assert store.read(sensor).values.tolist() == [0.3, 0.0, 2.0, 0.3]
    assert sensor.last_quality == Quality.CALIBRATION
    assert statistics(sensor, at(-1), at(5)).peak.value == 0.3


def test_it_clears_no_earlier_alarm(sensor, clock):
    feed(sensor, [1.3, 1.4], first=-1)  # the second is stored already, though it is dated now
    start_calibration([sensor], None)
    feed(sensor, [0.0, 0.0], first=1)
    clock(30)
    end_due_calibrations()
    assert entries(*FACTS, "peak") == [("measured", -1, None, 1.4)]
    feed(sensor, [0.2], first=31)
    assert entries(*FACTS) == [("measured", -1, 31)]


@pytest.mark.parametrize(("last", "sounds"), [(2.0, True), (0.3, False)])
@pytest.mark.parametrize("ends_at", [30, 10])
def test_a_reading_still_high_at_the_end_sounds_though_no_other_comes(sensor, clock, last, sounds, ends_at):
    [calibration] = start_calibration([sensor], None)
    feed(sensor, [2.0, last], first=1)
    clock(9)
    end_due_calibrations()
    assert not entries(*FACTS, basis="measured")
    clock(ends_at)
    end_due_calibrations() if ends_at == 30 else end_calibration(calibration, None)
    assert entries(*FACTS, basis="measured") == [("measured", ends_at, None)] * sounds
    assert any(alarm.sounds for alarm in Alarm.objects.all()) == sounds
    feed(sensor, [0.2], first=ends_at + 1)
    assert not Alarm.objects.current().open().exists()


def test_it_ends_on_time_without_the_watchdog_and_over_range_always_sounds(sensor, clock):
    start_calibration([sensor], None, minutes=5)
    feed(sensor, [4.0], first=1, qualities=Quality.OVER_RANGE)
    assert entries("basis") == [("measured",)]
    clock(7)
    feed(sensor, [0.1, 1.2], first=6)
    assert entries(*FACTS) == [("measured", 1, 6), ("measured", 7, None)]


def test_it_can_be_extended_but_not_for_ever(sensor, clock):
    start_calibration([sensor], None)
    clock(20)
    assert [one.end_time for one in start_calibration([sensor], None, 200)] == [at(220)]
    with pytest.raises(Refusal, match="over 240 minutes"):
        start_calibration([sensor], None, 230)
    assert sensor.calibrations.count() == 1


def test_due_dates_run_from_the_last_one_that_did_not_fail(sensor):
    assert [due.state for due in due_dates(sensor.site)] == ["None logged"]
    log_calibration([sensor], None, at(-16 * 1440), "passed")
    [failed] = log_calibration([sensor], None, at(-60), "failed")
    assert [(due.time, due.state) for due in due_dates(sensor.site)] == [(at(-1440), "Overdue")]
    with pytest.raises(Refusal, match="has its result already"):
        end_calibration(failed, None, "passed")
