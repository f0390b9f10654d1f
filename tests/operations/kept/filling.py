"""A simulated mine with a little in every kind of store."""

from datetime import time
from unittest.mock import patch

import numpy as np
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.utils import timezone

from apps.alarms.alerts import raise_alert
from apps.alarms.answers import acknowledge
from apps.alarms.calibration_mode import log_calibration
from apps.alarms.ingest import ingest
from apps.alarms.limits import edit_sensor
from apps.alarms.models import Alarm
from apps.alarms.notifications.destinations import save_destination
from apps.alarms.plans import set_plan
from apps.anomalies.labels import give_label
from apps.anomalies.models import Episode
from apps.dashboard import plans
from apps.dashboard.displays import create_display
from apps.datasets import uploads
from apps.datasets.layouts.mapping import Mapping
from apps.equipment.attachments import attach
from apps.equipment.log import log_event
from apps.equipment.register import save_machine
from apps.forecasts.models import Forecast
from apps.forecasts.packs import pack_old
from apps.heating.points import save_point
from apps.heating.samples import add_sample
from apps.jobs import runner
from apps.jobs.models import Job, Lane, State
from apps.pictures.negatives import add_hard_negative
from apps.reports import archive, hand_held, signing
from apps.reports.choosing import chosen_report
from apps.reports.schedules import set_up
from apps.sensors.readings import from_ms
from apps.sites.models import Member, Role
from apps.sites.sites import create_site
from apps.sites.tokens import create_token
from minesafety.images import to_jpeg
from minesafety.tables import csv_text
from tests.equipment.plant import runs_csv
from tests.face import face_table
from tests.fire.scenes import furnish_fire, scene
from tests.history import MINUTE, START, each_minute
from tests.operations.kept import PASSWORD, SITE, USER
from tests.operations.kept.observing import printed
from worker.ml.curves.simulator import simulate
from worker.ml.forecast import spread
from worker.tasks.forecast_upkeep import refresh_all

MINUTES = 1800
LABELS = ("normal", "roof_collapse", "sensor_impact")


def fill(scratch, folder):
    """Writes the files to predict from into `folder`, and returns a token's secret."""
    site, user = create_site("Simulated mine", is_simulated=True), User.objects.create_user(USER, password=PASSWORD)
    Member.objects.create(site=site, user=user, role=Role.ADMINISTRATOR)
    save_destination(site, user, name="Control room", url="json://pager.invalid/alarms", takes_drills=True)
    _readings(site, user)
    _everything_else(site, user)
    _models(site, user, scratch, folder)
    stored = archive.ask_for(
        chosen_report(site, {"from": "2026-03-14T20:00", "to": "2026-03-14T22:00"}, ["FACE"]), user
    )
    _run_jobs()
    stored.refresh_from_db()
    signing.sign(stored, user, stored.digest, "Simulated signer")
    _run_jobs()
    # Enough sensors at once that the batch stays in the live tail.
    ingest(site, {f"X{n}": each_minute([0.1 * n, np.nan, 1 / 3], first=MINUTES) for n in range(21)})
    assert not (failed := list(Job.objects.exclude(state=State.DONE).values_list("function", "error"))), failed
    Job.objects.update(host="")
    return create_token("Simulated feed", site, by=user)


def _run_jobs():
    while any(runner.run_next(lane) for lane in Lane):
        pass


def _readings(site, user):
    table = face_table(MINUTES).round(2)
    table.iloc[760:766, 0] = [0.85, 1.1, 1.32, 1.05, 0.9, 0.6]
    register = [["FACE", "工作面", "methane", "%", 0.8, 1], ["RETURN", "Return", "methane", "%", 0.8, 1]]
    files = {
        "sensors.csv": "tag,name,kind,unit,warning,alarm\n" + csv_text([*register, ["AIR", "", "air_speed", "m/s"]]),
        "simulated.csv": table.to_csv(index_label="time"),
    }
    given = [ContentFile(text.encode(), name) for name, text in files.items()]
    uploads.confirm(uploads.receive(site, user, given, Mapping()), user)
    _run_jobs()
    edit_sensor(site.sensors.get(tag="RETURN"), user, reason="Simulated", since=START + 900 * MINUTE, warning=0.75)
    _run_jobs()
    ingest(site, {"FACE": each_minute([0.4, 1.2, np.nan, 0.1 + 0.2], [0, 1, 2, 0], MINUTES)})
    acknowledge(Alarm.objects.current().filter(is_historical=False)[0], user, "Roof fall", "Men withdrawn")


def _models(site, user, scratch, folder):
    for name, text in {"curves.csv": _curves_csv(8, 0), "runs.csv": runs_csv()}.items():
        (scratch / name).write_text(text)
    (folder / "curves.csv").write_text(_curves_csv(1, 1))
    (folder / "runs.csv").write_text(runs_csv(2, seed=1, cut=15))
    printed("import_curves", scratch / "curves.csv", "--site", SITE, "--dataset", "curves")
    printed("import_runs", scratch / "runs.csv", "--site", SITE, "--dataset", "runs")
    spread.SETTINGS["epochs"] = 3  # how good the models are does not matter here
    printed("train", "forecast", "--site", SITE, "--model", "linear")
    printed("train", "curves", "--site", SITE, "--dataset", "curves", "--model", "lssvm")
    printed("train", "faults", "--site", SITE, "--dataset", "runs", "--model", "trees", "--range", "rounds=20")
    with patch.object(timezone, "now", lambda: from_ms(START + (MINUTES + 3) * MINUTE + 5000)):
        refresh_all()  # which stores a live forecast
    Forecast.objects.filter(sensor__tag="FACE").update(is_scored=True, actual=0.31)
    pack_old(None)
    printed("export_anomalies", "--site", SITE)
    episode = Episode.objects.filter(sensor__tag="FACE")[0]
    give_label(episode.dataset, {episode.pk: episode.stamp}, "roof_collapse", user)


def _curves_csv(each, seed):
    random = np.random.default_rng(seed)
    curves = [(f"{label}-{n}", label, simulate(label, random, 60)) for label in LABELS for n in range(each)]
    rows = (
        [name, round(t), round(v, 2), label]
        for name, label, c in curves
        for t, v in zip(c.times, c.values, strict=True)
    )
    return "curve,time,value,label\n" + csv_text(rows)


def _everything_else(site, user):
    face, jpeg = site.sensors.get(tag="FACE"), to_jpeg(scene(False))
    raise_alert(site, "fan", "Main fan vibrates", kind="equipment", level="warning", time=START)
    set_plan(site, user, "methane", "Withdraw everybody.")
    log_calibration([face], user)
    hand_held.enter(face, user, 0.3, START)
    set_up(site, ["daily"], [("Day", time(6, 30)), ("Night", time(18))])
    add_sample(save_point(site, None, user, name="Goaf"), user, START, {"o2": 20, "ch4": 1})
    add_hard_negative(site, jpeg, "lamp.jpg", user)
    furnish_fire(site, "Belt drive")
    machine = save_machine(site, None, [("AIR", "")], name="Main fan", kind="fan")
    log_event(machine, user, "inspection", note="Simulated")
    attach(machine, user, ContentFile(jpeg, "fan.jpg"))
    plans.upload(site, user, ContentFile(jpeg, "plan.jpg"))
    create_display(site, "Control room", USER)
    _run_jobs()
