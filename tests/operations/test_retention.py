import io
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.alarms.ingest import ingest
from apps.alarms.models import Alarm, Event, Rule
from apps.alarms.revisions import reevaluate, revise
from apps.anomalies.labels import give_label
from apps.anomalies.models import Episode
from apps.anomalies.searches import search_again
from apps.datasets import uploads
from apps.datasets.layouts.mapping import Mapping
from apps.equipment.register import save_machine
from apps.forecasts.models import Forecast, Study
from apps.jobs.models import Job
from apps.operations.retention import pruning
from apps.reports import archive, checks, signing
from apps.reports.choosing import chosen_report
from apps.sensors import store
from apps.sensors.models import Placement, Sensor
from apps.sensors.readings import Readings, from_ms, now_ms
from apps.sensors.store import writing
from apps.sites.models import Role
from apps.sites.sites import create_site
from apps.training.models import ModelVersion
from tests.history import MINUTE, START, add_sensor, each_minute, upload

HOUR, DAY = 60 * MINUTE, 1440 * MINUTE
API, PAGE = "/api/v1/sites/test-mine/retention/", "/sites/test-mine/retention/"


def command(*arguments):
    call_command(*map(str, arguments), stdout=io.StringIO(), stderr=(said := io.StringIO()))
    return said.getvalue()


def prune(site, kind, before):
    return command(
        "prune", kind, "--site", site.slug, "--before", from_ms(before).isoformat(), "--delete", "--by", "Li"
    )


def gas(*peaks, minutes=4000):
    values = np.full(minutes, 0.3)
    for first, length in peaks:
        values[first : first + length] = 1.5
    return each_minute(values)


def register(site):
    return list(Alarm.objects.filter(site=site).order_by("pk").values())


def judge_again(site):
    reevaluate(site, site.sensors.all(), None)


def test_old_readings_go_only_when_asked_and_their_alarms_stay(site):
    sensor, cut = add_sensor(site), START + 1000 * MINUTE
    source = upload(sensor, gas((100, 5), (990, 20), (3000, 5)))
    alarms = register(site)

    said = command("prune", "readings", "--site", site.slug, "--before", from_ms(cut).isoformat())
    assert "up to about 1,000 readings" in said
    assert len(store.read(sensor)) == 4000

    assert "Deleted 990 readings" in prune(site, "readings", cut)  # the alarm in force then keeps its readings
    sensor.refresh_from_db()
    assert store.read(sensor).times[0] == sensor.first_time == START + 990 * MINUTE
    judge_again(site)
    assert register(site) == alarms
    assert [line.text for line in Event.objects.filter(kind="pruned")] == [
        "Li asked to delete readings from before 2026-03-15 00:40.",
        "Deleted 990 readings from before 2026-03-15 00:40.",
    ]

    with revise(site, "Withdrawn") as draft:
        draft.withdraw(source)
    assert [alarm.start_time for alarm in Alarm.objects.current()] == [START + 100 * MINUTE]


def test_readings_that_arrive_for_a_deleted_period_still_alarm_and_double_nothing(site):
    sensor = add_sensor(site)
    upload(sensor, gas((100, 5)))
    prune(site, "readings", START + 1000 * MINUTE)
    upload(sensor, gas((100, 5), (500, 5)))
    assert [(alarm.start_time - START) // MINUTE for alarm in Alarm.objects.all()] == [500, 100]


@settings(max_examples=3)
@given(st.integers(0, 1000), st.integers(1, 200))
def test_no_cut_changes_what_a_reevaluation_finds(db, monkeypatch, seed, hour):
    """With falls of pressure, pairs of CO sensors, calibrations and doubtful readings, cut in many commits."""
    monkeypatch.setattr(writing, "FULL", 6)
    site, random = create_site(f"Mine {seed} {hour}"), np.random.default_rng(seed)
    times = START + HOUR * np.arange(220)
    barometer = add_sensor(site, "P", "pressure", None, None, unit="hPa", fall_3h=4)
    upload(barometer, Readings.of(times, 1000 + np.cumsum(random.normal(0, 1.5, 220))))
    for position, tag in enumerate(("CO1", "CO2")):
        sensor = add_sensor(site, tag, "co", 10, 20, unit="ppm", consecutive=True)
        Placement.objects.create(sensor=sensor, action="placed", since=0, airway="Belt", position=position)
        spans = [[int(time), int(time + 2.5 * HOUR)] for time in times[::17]]
        Sensor.objects.filter(pk=sensor.pk).update(calibration_spans=spans)
        upload(sensor, Readings.of(times, random.uniform(0, 22, 220), random.choice([0, 0, 0, 0, 1, 2], 220)))
    alarms = register(site)
    assert {alarm["rule"] for alarm in alarms} == {Rule.HIGH, Rule.CONSECUTIVE, Rule.FALL_3H}

    prune(site, "readings", START + hour * HOUR)
    judge_again(site)
    assert register(site) == alarms
    assert hour < 60 or all(sensor.first_time > START for sensor in site.sensors.all())


def test_a_deleted_period_shows_as_missing_and_its_signed_report_and_labels_stand(site, engineer, run_jobs):
    sensor = add_sensor(site)
    upload(sensor, gas((100, 5)))
    command("export_anomalies", "--site", site.slug)
    episode = Episode.objects.get(origin="threshold")
    give_label(episode.dataset, {episode.pk: episode.stamp}, "roof_collapse", "Li")
    period = {"from": "2026-03-14T09:00", "to": "2026-03-14T11:00"}
    stored = archive.ask_for(chosen_report(site, period), engineer.user)
    run_jobs()
    stored.refresh_from_db()
    signing.sign(stored, engineer.user, stored.digest, "Li")

    prune(site, "readings", START + 1000 * MINUTE)
    checks.check(stored)
    search_again(site, START, START + DAY)
    command("export_anomalies", "--site", site.slug)

    stored.refresh_from_db()
    assert stored.state == "signed"
    assert Episode.objects.labelled().get() == episode
    report = chosen_report(site, period)
    assert (report.stints[0].has_data, report.alarms.count()) == (False, 1)

    upload(sensor, each_minute([2.0], first=130))
    checks.check(stored)
    stored.refresh_from_db()
    assert stored.state == "affected"


def test_what_is_still_needed_is_spared(site):
    silent, on_fan, elsewhere = add_sensor(site), add_sensor(site, "FAN"), add_sensor(create_site("Other"))
    for sensor in (silent, on_fan, elsewhere):
        ingest(sensor.site, {sensor.tag: gas()})
    save_machine(site, None, [("FAN", "")], name="Main fan", kind="fan")

    assert "FAN loses nothing" in prune(site, "readings", START + 10 * DAY)
    assert [len(store.read(sensor)) for sensor in (silent, on_fan, elsewhere)] == [1441, 4000, 4000]
    with pytest.raises(CommandError, match="last 30 days are still in use"):
        prune(site, "readings", now_ms() - 29 * DAY)


def test_the_preview_leaves_out_the_last_day_of_a_sensor_that_has_stopped(site):
    upload(add_sensor(site), gas(minutes=2001))
    before = from_ms(START + 10 * DAY).isoformat()
    assert pruning.preview(site, "readings", before).count == 560
    assert "Deleted 560 readings" in prune(site, "readings", START + 10 * DAY)
    assert pruning.preview(site, "readings", before).count == 0


def test_a_deletion_that_was_killed_does_not_block_the_next(site):
    killed = pruning.ask_for(site, "jobs", "2026-01-01", "Li", in_foreground=True)
    Job.objects.update(state="running", host="elsewhere", heartbeat_at=timezone.now() - timedelta(minutes=2))
    assert "Deleted 0 finished jobs" in prune(site, "jobs", START)
    assert Job.objects.get(pk=killed.pk).state == "failed"


def test_each_other_kind_takes_only_its_old_unneeded_rows(site, monkeypatch):
    sensor, old = add_sensor(site), timezone.now() - timedelta(days=9)
    version = ModelVersion.objects.create(site=site, task="forecast", beats_baseline=True)
    figures = dict.fromkeys(("start", "forecast", "low", "high", "peak"), 0.3)
    origins = [*range(START, START + 2500), now_ms()]
    Forecast.objects.bulk_create(Forecast(sensor=sensor, version=version, origin=time, **figures) for time in origins)
    jobs = [site.jobs.create(state="done", finished_at=time) for time in (old, old, timezone.now())]
    Study.objects.create(site=site, job=jobs[1])
    destination, event = site.destinations.create(name="Room"), Event.objects.create(site=site, kind="test")
    for time in (START, None):
        destination.messages.create(event=event, is_urgent=True, sent_time=time)
    for signed in (0, 1):
        site.reports.create(key=str(signed), scope={}, made_at=old, signed=signed)
    waiting = uploads.receive(site, None, [ContentFile(b"time,T1\n2026-03-14 08:00,0.3\n", "a.csv")], Mapping())
    site.uploads.update(created_at=old)
    original = waiting.files.get().original

    for kind, count in {"forecasts": 2500, "jobs": 1, "notifications": 1, "drafts": 1, "uploads": 1}.items():
        before = now_ms() - 2 * DAY
        assert pruning.preview(site, kind, from_ms(before).isoformat()).count == count
        assert f"Deleted {count:,} " in prune(site, kind, before)
    assert (Forecast.objects.count(), set(site.jobs.all())) == (1, set(jobs[1:]))
    assert (destination.messages.get().sent_time, site.reports.get().signed) == (None, 1)
    assert not original.storage.exists(original.name)


def test_the_page_and_the_api_are_for_administrators_and_log_their_names(site, member, engineer, run_jobs):
    administrator, sensor = member(Role.ADMINISTRATOR), add_sensor(site)
    upload(sensor, gas())
    asked = {"kind": "readings", "before": "2026-03-15"}
    assert {engineer.post(url, asked | {"sure": "on"}).status_code for url in (API, PAGE)} == {403}

    assert administrator.get(API, asked).json()["count"] == 960
    assert "up to about 960 readings" in administrator.get(PAGE, asked).text
    assert administrator.get(API, asked | {"kind": "alarms"}).status_code == 400
    assert administrator.post(PAGE, asked).status_code == 400  # not confirmed
    assert administrator.post(API, asked).status_code == 202
    assert administrator.delete(f"{API}job/").status_code == 204
    assert engineer.post(f"/api/v1/sites/test-mine/jobs/{Job.objects.get().pk}/retry/").status_code == 404
    run_jobs()
    assert len(store.read(sensor)) == 4000

    administrator.post(PAGE, asked | {"sure": "on", "reason": "<b>Old</b>"})
    run_jobs()
    assert administrator.get(f"{API}job/").json()["result"] == {"deleted": 960}
    assert f"{administrator.user} asked to delete readings" in (page := administrator.get(PAGE).text)
    assert "&lt;b&gt;Old" in page
