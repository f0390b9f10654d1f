import pytest

from apps.alarms.answers import acknowledge
from apps.alarms.models import Alarm
from apps.alarms.moves import move_sensor, replace_sensor, retire_sensor
from apps.alarms.revisions import reevaluate
from apps.sensors.placements import Whereabouts, limits_at
from apps.sensors.readings import from_ms
from apps.training import reviews
from apps.training.models import Activation, ModelVersion
from minesafety.refusal import Refusal
from tests.alarms.judging import at, entries, feed
from tests.history import add_sensor


@pytest.fixture
def face(site, clock):
    """T0, T1 and T2 along one airway. It is now minute 10."""
    sensors = [add_sensor(site, f"T{number}", name=f"Place {number}", warning=None) for number in range(3)]
    for sensor in sensors:
        move_sensor(sensor, None, airway="Longwall 1")
    clock(10)
    return sensors


def tags(sensor, minute):
    return [[other.tag for other in side] for side in Whereabouts(sensor.site).neighbours(sensor.pk, at(minute))]


def test_place_neighbours_and_limits_are_dated(face):
    feed(face[1], [0.7, 0.1])
    move_sensor(face[1], None, place="Intake", airway="longwall  1", position=0, preset="cn2025-longwall-intake")
    places = Whereabouts(face[1].site)
    assert [places.at(face[1].pk, at(minute)).place for minute in (9, 10)] == ["Place 1", "Intake"]
    assert (tags(face[1], 9), tags(face[1], 10)) == ([["T0"], ["T2"]], [[], ["T0", "T2"]])
    assert [(start, end) for start, end, _ in places.neighbour_periods(face[2].pk, at(0), at(20))] == [
        (at(0), at(10)),
        (at(10), at(20)),
    ]
    assert [limits_at(face[1], at(minute)).alarm for minute in (9, 10)] == [1.0, 0.5]
    assert (face[1].name, entries("level")) == ("Intake", [])
    with pytest.raises(Refusal, match="was moved at"):
        move_sensor(face[1], None, place="Earlier", since=at(5))


def test_a_sensor_that_was_never_placed_keeps_its_old_name_for_the_past(site, clock):
    sensor = add_sensor(site, name="Old face")
    move_sensor(sensor, None, place="New face")
    assert [Whereabouts(sensor.site).at(sensor.pk, at(minute)).place for minute in (-1, 0)] == ["Old face", "New face"]


def test_retiring_ends_only_an_answered_alarm_and_gas_that_still_comes_sounds(face, engineer):
    sensor = face[1]
    feed(sensor, [1.4])
    with pytest.raises(Refusal, match="nobody has answered"):
        retire_sensor(sensor, None, reason="Crushed")
    acknowledge(Alarm.objects.get(), engineer.user)
    retire_sensor(sensor, None, reason="Crushed")
    feed(sensor, [1.5], first=11)
    reevaluate(sensor.site, [sensor], None)
    assert entries("start_time", "cleared_time") == [(0, 10), (11, None)]
    assert (Alarm.objects.count(), Alarm.objects.first().sounds, tags(face[0], 10)) == (2, True, [[], ["T2"]])
    move_sensor(sensor, None, airway="Longwall 1")
    assert not sensor.is_retired


def test_a_new_tag_takes_over_the_place_and_the_limits(face):
    heir, _ = replace_sensor(face[1], None, tag="T1b", reason="Poisoned")
    assert (heir.name, heir.limits, face[1].is_retired) == ("Place 1", face[1].limits, True)
    assert (tags(face[0], 9), tags(face[0], 10)) == ([[], ["T1", "T2"]], [[], ["T1b", "T2"]])


def test_a_model_goes_up_for_review_when_a_sensor_that_it_reads_changes(face, engineer, clock):
    site, about = face[0].site, {"task": "forecast", "model": "no-change", "beats_baseline": True}
    details = {"sensors": {"T2": {"leads_by": {"T1": 4}}}}
    version = ModelVersion.objects.create(site=site, details=details, created_at=from_ms(at(0)), **about)
    Activation.objects.create(site=site, task="forecast", version=version)
    move_sensor(face[0], None, position=-5)
    assert reviews.under_review(site) == []
    replace_sensor(face[1], None)
    assert [(one, reviews.in_words(why)) for one, why in reviews.under_review(site)] == [(version, "T1 was replaced")]
    assert "T1 was replaced" in engineer.get(site.get_absolute_url()).text
    clock(11)
    url = f"/api/v1/sites/test-mine/training/models/{version.pk}/review/"
    assert engineer.post(url, {"note": "Same make"}).json() == {"why": ""}
    version.reviews.update(at=from_ms(at(11)))  # a field's default keeps to the real clock
    clock(12)
    retire_sensor(face[2], None, reason="Sealed off")
    assert engineer.get(url).json() == {"why": "T2 was retired"}
