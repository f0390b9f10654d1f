"""What must never hide gas."""

import math

import pytest

from apps.alarms.answers import acknowledge
from apps.alarms.ingest import ingest
from apps.alarms.models import Alarm
from apps.alarms.revisions import revise
from apps.sensors import store
from apps.sensors.readings import Quality, Readings
from apps.sensors.register import change_sensor
from minesafety.refusal import Refusal
from tests.history import MINUTE, START, add_sensor, each_minute, upload

GOOD, UNCERTAIN, BAD, CALIBRATION, OVER_RANGE = Quality


@pytest.fixture
def sensor(site):
    return add_sensor(site)


def register():
    """(level, basis, first minute, minute cleared, peak), oldest first."""
    return [
        (
            a.level,
            a.basis,
            (a.start_time - START) // MINUTE,
            a.cleared_time and (a.cleared_time - START) // MINUTE,
            a.peak,
        )
        for a in Alarm.objects.current().reverse()
    ]


def test_each_level_has_its_own_start_and_end(sensor):
    upload(sensor, each_minute([0.1, 0.8, 1.0, 1.4, 0.85, 0.7]))
    assert register() == [("warning", "measured", 1, 5, 1.4), ("alarm", "measured", 2, 4, 1.4)]


def test_a_jump_through_both_limits_is_one_alarm(sensor):
    upload(sensor, each_minute([0.1, 2.0, 0.1]))
    assert register() == [("alarm", "measured", 1, 2, 2.0)]


@pytest.mark.parametrize(
    ("value", "quality", "basis", "peak"),
    [
        (1.5, UNCERTAIN, "measured", 1.5),
        (4.0, OVER_RANGE, "measured", 4.0),
        (math.nan, OVER_RANGE, "measured", None),
        (1.5, BAD, "suspect", 1.5),
        (2.0, CALIBRATION, "calibration", 2.0),
    ],
)
def test_every_quality_is_registered(sensor, value, quality, basis, peak):
    upload(sensor, each_minute([0.1, value, 0.1], [GOOD, quality, GOOD]))
    assert register() == [("alarm", basis, 1, 2, peak)]


def test_faults_calibration_and_gaps_clear_nothing(sensor):
    upload(sensor, each_minute([1.2, 0, math.nan, 0], [GOOD, BAD, GOOD, CALIBRATION]))
    assert register() == [("alarm", "measured", 0, None, 1.2)]
    upload(sensor, each_minute([0.3], first=5000))
    assert register() == [("alarm", "measured", 0, 5000, 1.2)]


def test_the_more_hazardous_of_two_values_governs_and_both_are_kept(sensor):
    upload(sensor, each_minute([0.1, 1.3, 0.1]))
    with revise(sensor.site, "Import") as draft:
        draft.add(draft.source("second"), sensor, each_minute([0.1, 0.2, 0.1, 0.1]))
    assert register() == [("alarm", "measured", 1, 2, 1.3)]
    assert store.read(sensor).values.tolist() == [0.1, 0.2, 1.3, 0.1, 0.1]
    assert (draft.overlaps.repeated, draft.overlaps.conflicting) == (2, 1)
    assert draft.overlaps.conflicts[0].readings.values.tolist() == [0.2, 1.3]


def test_a_file_that_disagrees_with_itself_is_reported(sensor):
    with revise(sensor.site, "Import") as draft:
        draft.add(draft.source("file"), sensor, Readings.of([START, START], [0.2, 0.3]))
    assert (draft.overlaps.repeated, draft.overlaps.conflicting) == (0, 1)


def test_low_oxygen_alarms(site):
    upload(add_sensor(site, kind="o2", warning=20, alarm=19.5), each_minute([20.9, 20, 19.1, 18.7, 20.9]))
    assert register() == [("warning", "measured", 1, 4, 18.7), ("alarm", "measured", 2, 4, 18.7)]


@pytest.mark.parametrize(
    ("kind", "limit", "falling", "value", "unit"),
    [
        ("methane", 0.35, False, 7, "%LEL"),
        ("methane", 1.15, False, 23, "%LEL"),
        ("methane", 0.57, False, 5700, "ppm"),
        ("co", 24, False, 0.0024, "%"),
        ("temperature", 26, False, 78.8, "°F"),
        ("air_speed", 0.254, True, 50, "ft/min"),
    ],
)
def test_a_reading_exactly_at_a_limit_alarms_in_any_unit(site, kind, limit, falling, value, unit):
    upload(add_sensor(site, kind=kind, warning=None, alarm=limit, falling=falling), each_minute([value]), unit)
    assert register() == [("alarm", "measured", 0, None, limit)]


def test_gas_is_registered_in_the_unit_of_the_law(site):
    upload(add_sensor(site, unit="%LEL", warning=None, alarm=20), each_minute([8, 32, 8]))
    assert Alarm.objects.values_list("peak", "limit", "unit").get() == (1.6, 1.0, "%")


def test_an_exceedance_that_spans_many_chunks_is_one_alarm(sensor):
    upload(sensor, each_minute([0.1] + [1.1] * 200_000 + [0.1] * 100_000 + [1.2, 0.1]))
    assert register() == [("alarm", "measured", 1, 200_001, 1.1), ("alarm", "measured", 300_001, 300_002, 1.2)]


def test_a_live_alarm_stays_one_row_from_start_to_end(sensor):
    for minute, value in enumerate([0.1, 1.1, 1.6, 1.2, 0.2]):
        ingest(sensor.site, {"T1": each_minute([value], first=minute)})
    assert register() == [("alarm", "measured", 1, 4, 1.6)]
    assert not Alarm.objects.get().is_historical


def test_an_answer_outlives_late_data_a_withdrawal_and_its_undoing(sensor, engineer):
    source = upload(sensor, each_minute([1.2, 0.1], first=5))
    acknowledge(Alarm.objects.get(), engineer.user, "Roof fall")
    upload(sensor, each_minute([0.1, 1.1], first=3))
    with revise(sensor.site, "Withdrawn") as draft:
        draft.withdraw(source)
    with revise(sensor.site, "Restored") as draft:
        draft.restore(source)
    alarm = Alarm.objects.current().get()
    assert register() == [("alarm", "measured", 4, 6, 1.2)]
    assert (alarm.acknowledged_by, alarm.cause.count("Roof fall")) == (engineer.user, 1)
    assert Alarm.objects.all().superseded().count() == 3


def test_a_feed_that_finds_an_uploaded_alarm_still_going_raises_it_afresh(sensor, engineer):
    upload(sensor, each_minute([1.2]))
    acknowledge(Alarm.objects.get(), engineer.user)
    ingest(sensor.site, {"T1": each_minute([1.3], first=1)})
    assert Alarm.objects.current().values_list("is_historical", "acknowledged_at").get() == (False, None)


def test_an_upload_does_not_turn_a_live_alarm_into_history(sensor):
    ingest(sensor.site, {"T1": each_minute([1.3], first=1)})
    upload(sensor, each_minute([1.2]))
    assert not Alarm.objects.current().get().is_historical


def test_a_limit_tightened_during_an_import_applies_to_it(sensor):
    with revise(sensor.site, "Import", progress=lambda *_: change_sensor(sensor, None, warning=0.5)) as draft:
        draft.add(draft.source("file"), sensor, each_minute([0.6, 0.1]))
    assert register() == [("warning", "measured", 0, 1, 0.6)]


def test_nothing_shows_before_a_revision_is_published_or_after_it_fails(sensor):
    site = sensor.site
    upload(sensor, each_minute([1.2], first=1))

    def seen():
        return register(), len(store.read(sensor)), site.sensors.count()

    def give_up(fraction, message):
        assert seen() == before
        if fraction:
            raise Refusal("Cancelled")

    before = seen()
    with pytest.raises(Refusal), revise(site, "Import", progress=give_up) as draft:
        source = draft.source("file")
        draft.add(source, sensor, each_minute([1.5]))
        draft.add(source, draft.sensor("T2", kind="methane"), each_minute([3.0]))
    assert seen() == before
    assert (Alarm.objects.get().superseded_by, site.sources.count(), sensor.chunks.count()) == (None, 1, 1)
