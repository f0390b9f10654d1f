import numpy as np
import pytest

from apps.alarms.ingest import ingest
from apps.alarms.models import Alarm
from apps.alarms.revisions import revise
from apps.anomalies import searches
from apps.anomalies.labels import give_label
from apps.anomalies.sets import SCAN_JOB, episodes_of, own_set, waiting_count, wake
from apps.anomalies.thresholds import set_threshold, threshold_of, watched_sensors
from apps.sensors.readings import Quality, Readings
from minesafety.refusal import Refusal
from tests.anomalies.mine import BLOCK, ROOF_FALL, background, command, load, rows
from tests.history import MINUTE, START, add_sensor, each_minute, upload
from worker.ml.curves.curve import GAS_CAUSES, SENSOR_CAUSES
from worker.tasks.curves_jobs import catch_up


def suggested(site):
    catch_up(site)
    return [episode.suggestion.label for episode in episodes_of(site)]


def with_event(shape, at=200, **options):
    values = background(**options)
    values[at : at + len(shape)] += shape
    return values


def test_the_first_day_needs_no_labels(site, episodes):
    listed = rows(command("export_anomalies", "--site", site.slug))
    assert list(listed[0])[:6] == ["sensor", "start", "end", "peak", "label", "probability"]
    assert (listed[0]["start"], listed[0]["end"]) == ("2026-03-14T11:20:00+00:00", "2026-03-14T11:23:00+00:00")
    assert [row["label"] for row in listed[:3]] == ["irregular_calibration"] * 3
    assert listed[3]["label"] in GAS_CAUSES
    assert all("simulated" in row["source"] for row in listed)
    assert waiting_count(site) == 4


def test_a_suggestion_changes_nothing_else_about_an_alarm(site):
    load(site, T1=with_event(BLOCK))
    before = list(Alarm.objects.values())
    catch_up(site)
    after = list(Alarm.objects.values())
    assert all(alarm["suggestion"].startswith("Looks like: calibration") for alarm in after)
    assert [alarm | {"suggestion": ""} for alarm in after] == before


def test_a_calibration_does_not_explain_the_long_warning_around_it(site):
    values = with_event(BLOCK)
    values[50:400] += 0.7
    load(site, T1=values)
    set_threshold(site.sensors.get(), 1.0, "ann")
    catch_up(site)
    episode = episodes_of(site).get()
    give_label(episode.dataset, {episode.pk: 0}, "irregular_calibration", "ann")
    catch_up(site)
    assert dict(Alarm.objects.values_list("level", "suggestion")) == {
        "warning": "",
        "alarm": "Labelled “Calibration” by ann.",
    }


def test_a_rise_that_a_neighbour_confirms_is_never_put_down_to_the_sensor_whatever_was_taught(site, episodes):
    give_label(episodes, {each.pk: 0 for each in episodes_of(site)[:2]}, "irregular_calibration", "ann")
    assert suggested(site)[2] == "irregular_calibration"
    add_sensor(site, "T3")
    load(site, T3=with_event(0.15 * ROOF_FALL, at=604))  # its readings arrive later
    assert suggested(site)[2] not in SENSOR_CAUSES
    assert "Confirmed by T3" in Alarm.objects.get(level="alarm", start_time=START + 600 * MINUTE).suggestion


def test_a_slug_of_gas_that_passes_two_sensors_is_no_calibration_round(site):
    load(site, T1=with_event(BLOCK), T2=with_event(0.7 * BLOCK, at=208))
    assert suggested(site) == ["unknown"] * 2
    load(site, T3=with_event(BLOCK, at=300))  # a third, long after, shows the technician
    assert suggested(site) == ["irregular_calibration"] * 3


def test_a_warning_under_the_threshold_can_be_labelled_from_its_page(site, engineer):
    load(site, T1=with_event([0.7, 0.75]))
    set_threshold(site.sensors.get(), 1.0, "ann")
    assert suggested(site) == []
    alarm = Alarm.objects.get()
    assert b"Label its episode" in engineer.get(alarm.get_absolute_url()).content
    answers = [engineer.post(f"/sites/{site.slug}/labelling/alarm/", {"alarm": alarm.pk}) for _ in range(2)]
    episode = episodes_of(site).get()
    assert {answer.url for answer in answers} == {episode.get_absolute_url()}
    give_label(episode.dataset, {episode.pk: 0}, "normal", "ann")
    catch_up(site)
    assert Alarm.objects.get().suggestion == "Labelled “Normal” by ann."


def test_a_live_episode_grows_and_the_sensor_is_not_blamed_until_gas_is_ruled_out(site, run_jobs):
    add_sensor(site)
    values, history = with_event(BLOCK), []
    for first, last in ((0, 202), (202, 210), (210, 240)):
        ingest(site, {"T1": each_minute(values[first:last], first=first)})
        wake(SCAN_JOB)
        run_jobs()
        episode = episodes_of(site).get()
        history.append((episode.pk, episode.seconds, episode.suggestion.label in SENSOR_CAUSES))
    assert history == [(episode.pk, 60, False), (episode.pk, 180, False), (episode.pk, 180, True)]


def test_gas_after_a_labelled_calibration_is_an_episode_of_its_own(site):
    add_sensor(site)
    ingest(site, {"T1": each_minute(with_event(BLOCK)[:206])})
    catch_up(site)
    give_label(own_set(site), {episodes_of(site).get().pk: 0}, "irregular_calibration", "ann")
    ingest(site, {"T1": each_minute(0.15 + ROOF_FALL, first=206)})
    catch_up(site)
    assert [episode.label for episode in episodes_of(site)] == ["irregular_calibration", ""]


def test_withdrawn_readings_take_their_episodes_and_keep_their_labels(site):
    (source,) = load(site, T1=with_event(BLOCK) + with_event(BLOCK, at=500) - 0.15)
    catch_up(site)
    give_label(own_set(site), {episodes_of(site).first().pk: 0}, "sensor_impact", "ann")
    for change, labels in (("withdraw", []), ("restore", ["sensor_impact", ""])):
        with revise(site, change) as draft:
            getattr(draft, change)(source)
        catch_up(site)
        assert [episode.label for episode in episodes_of(site)] == labels


def test_a_label_does_not_pass_to_other_readings_that_take_the_place_of_its_own(site):
    (wrong,) = load(site, T1=with_event(BLOCK))
    catch_up(site)
    give_label(own_set(site), {episodes_of(site).get().pk: 0}, "irregular_calibration", "ann")
    (right,) = load(site, T1=with_event(1.5 * ROOF_FALL))
    for withdrawn, restored, labels in ((wrong, None, [""]), (right, wrong, ["irregular_calibration"])):
        with revise(site, "the wrong file") as draft:
            draft.withdraw(withdrawn)
            if restored:
                draft.restore(restored)
        catch_up(site)
        assert [episode.label for episode in episodes_of(site)] == labels
        assert any("Labelled" in alarm.suggestion for alarm in Alarm.objects.all().current()) == bool(restored)


def test_history_searched_in_parts_gives_the_same_episodes(site, monkeypatch):
    monkeypatch.setattr(searches, "READINGS_AT_ONCE", 300)
    values = background(5000)
    values[500:2000] = np.linspace(1, 2, 1500)
    values[4000:4004] += BLOCK
    load(site, T1=values)
    catch_up(site)
    assert [((each.start_time - START) // MINUTE, each.seconds / 60) for each in episodes_of(site)] == [
        (500, 1499),
        (4000, 3),
    ]


def test_a_stuck_sensor_is_found_below_any_threshold(site):
    waves = np.round(0.35 + 0.2 * np.sin(np.arange(1500) / 8), 2)
    load(site, T1=np.where((np.arange(1500) // 200) == 5, 0.1, waves), T2=waves, T3=0.8 * waves)
    assert suggested(site) == ["stuck_sensor"]
    assert episodes_of(site).get().sensor.tag == "T1"


def test_other_units_change_only_logs_and_over_range(site):
    ppm = add_sensor(site, "P", unit="ppm", warning=8000, alarm=10000)
    upload(ppm, each_minute(1e4 * with_event(BLOCK)))
    held = add_sensor(site, "H", hold_seconds=36000)
    upload(held, Readings.of(START + MINUTE * np.array([0, 500, 504, 900]), [0.15, 2.1, 0.15, 0.16]))
    upload(add_sensor(site, "O"), each_minute([0.1, np.nan], [Quality.GOOD, Quality.OVER_RANGE], first=990))
    assert suggested(site)[:2] == ["irregular_calibration"] * 2
    assert [episode.peak for episode in episodes_of(site)] == [pytest.approx(21500, abs=200), 2.1, None]


def test_the_threshold_is_the_maximum_of_normal_curves_or_the_engineers_own(site):
    values = background(10 * 1440)
    values[100::1440] = 0.9
    values[5000] = 0.95
    load(site, T1=values)
    catch_up(site)
    sensor = watched_sensors(site).get()
    assert threshold_of(sensor) == 0.9
    set_threshold(sensor, 0.93, "ann")
    catch_up(site)
    assert [episode.peak for episode in episodes_of(site)] == [0.95]
    with pytest.raises(Refusal, match="at most the alarm limit"):
        set_threshold(sensor, 1.2, "ann")


def test_nothing_new_costs_a_few_queries(site, episodes, django_assert_max_num_queries):
    with django_assert_max_num_queries(12):
        catch_up(site)


def test_the_longwall_spikes_are_put_down_to_the_sensor(db, shared):
    folder = shared / "data" / "longwall"
    command("import_sensors", folder / "sensors.csv", "--site", "longwall")
    command("import_readings", folder / "readings-2017.csv", "--site", "longwall")
    listed = rows(command("export_anomalies", "--site", "longwall"))
    blamed = [row for row in listed if row["label"] in SENSOR_CAUSES]
    assert len(blamed) >= 17
    assert all(float(row["peak"]) > 1 for row in blamed)
    assert len(listed) <= 36
