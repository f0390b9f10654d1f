"""From files or the log, through training, to remaining life."""

import csv
import io

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from apps.alarms.moves import retire_sensor
from apps.equipment.attachments import attach
from apps.equipment.fleet import standings
from apps.equipment.log import log_event
from apps.equipment.register import outdate, save_machine
from apps.training.models import ModelVersion
from apps.training.reviews import in_words, under_review
from minesafety.epoch import HOUR
from tests.equipment.plant import jpeg, runs_csv, zipped
from worker.tasks.faults_media import newest_of


def command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return list(csv.DictReader(out.getvalue().splitlines())), err.getvalue()


def train(dataset, *more):
    return command("train", "faults", "--dataset", dataset, "--model", "trees", *more)


def test_import_train_and_predict(db, write):
    runs = write("runs.csv", runs_csv())
    assert "run to failure: 12" in command("import_runs", runs, "--dataset", "D")[1]
    assert "Nothing was added" in command("import_runs", runs, "--dataset", "D")[1]
    with pytest.raises(CommandError, match="no active model"):
        command("predict_faults", runs, "--dataset", "D")
    with pytest.raises(CommandError, match="lacks current"):
        command("import_runs", write("other.csv", "unit,cycle,vibration\n1,1,2\n"), "--dataset", "D")
    train("D")
    early, late = (
        command("predict_faults", write("new.csv", runs_csv(3, seed=1, cut=cut)), "--dataset", "D")[0]
        for cut in (45, 5)
    )
    assert list(late[0]) == ["unit", "remaining_life", "low", "high", "risk"]
    assert [row["unit"] for row in late] == ["1", "2", "3"]
    for sound, worn in zip(early, late, strict=True):
        assert float(worn["low"]) <= float(worn["remaining_life"]) <= min(float(worn["high"]), 12)
        assert float(sound["risk"]) < 0.1 < 0.5 < float(worn["risk"])


def test_a_cmapss_test_file_is_scored_and_never_trained_on(db, write):
    def as_cmapss(text):
        return "".join(f"{line.replace(',', ' ')}{' 1' * 22}\n" for line in text.splitlines()[1:])

    write("RUL_FD009.txt", "9\n9\n")
    files = write("train_FD009.txt", as_cmapss(runs_csv(8))), write("test_FD009.txt", as_cmapss(runs_csv(2, 1, cut=9)))
    assert "Units: 10" in command("import_runs", *files, "--dataset", "D")[1]
    own_test = train("D")[0][-1]
    assert "own test units" in own_test["score"] and float(own_test["value"]) < 5


def test_a_model_from_the_log_scores_the_fleet(site, plant, scored, open_alerts, member):
    pump = plant(step=HOUR)
    log_event(pump.machine, None, "failure", pump.time - 9 * HOUR)
    log_event(pump.machine, None, "repair", pump.time - HOUR)
    with pytest.raises(CommandError, match="No pump has a logged failure"):
        train("pump-log", "--site", site.slug)
    for number in range(12):
        pump.run(30 + 7 * number % 40)
        pump.run(30, vibration=np.linspace(0, 2, 30))
        log_event(pump.machine, None, "failure", fault="bearing")
        log_event(pump.machine, None, "repair")
    train("pump-log", "--site", site.slug)
    pump.run(40)
    assert scored().state == "normal" and scored().risk < 0.1
    pump.run(24, vibration=np.linspace(0, 1.6, 24))
    worn = scored()
    assert (worn.state, worn.why) == ("high_risk", "Vibration high.") and 2 < worn.found.remaining_life < 12
    assert standings(site, within=1)[0].risk < worn.risk <= standings(site, within=30)[0].risk
    assert len(open_alerts()) == 1 and "high risk" in open_alerts()[0]
    viewer, url = member(), pump.machine.get_absolute_url()
    assert (
        "90% band" in viewer.get(url).text and len(viewer.get(url + "trend.json").json()["layout"]["annotations"]) == 3
    )

    assert under_review(site) == []
    retire_sensor(site.sensors.get(tag=pump.tags["vibration"]), None, reason="Removed")
    assert [in_words(why) for _, why in under_review(site)] == ["Pump 1 vibration was retired"]
    assert "This model is up for review" in viewer.get(url).text

    ModelVersion.objects.update(scores=[{"baseline_name": "chance", "value": 50, "baseline": 50}])
    outdate(pump.machine)
    assert scored().risk > 0.5 and "no better than chance at this" in viewer.get(url).text
    ModelVersion.objects.update(beats_baseline=False, scores=[])
    outdate(pump.machine)
    assert scored().risk is None and not open_alerts()
    for page in (url, f"/sites/{site.slug}/equipment/", ModelVersion.objects.get().get_absolute_url()):
        assert "no better than chance" in viewer.get(page).text.lower()


def test_a_refresh_reads_only_each_machines_newest_photo(plant):
    pump, bare = plant(), plant("Pump 2")
    photos = [attach(pump.machine, None, ContentFile(jpeg(), "a.jpg"), pump.time - ago * HOUR) for ago in (3, 1, 2)]
    assert list(newest_of([pump.machine.pk, bare.machine.pk])) == [photos[1]]


def test_a_model_of_photos_scores_a_machine_with_no_sensors(site, engineer, run_jobs, scored):
    photos = {f"{number}.jpg": jpeg(60 + 120 * (number % 2), number) for number in range(48)}
    labels = "file,label\n" + "".join(f"{name},{('tear', 'normal')[at % 2]}\n" for at, name in enumerate(photos))
    api = f"/api/v1/sites/{site.slug}/"
    upload = ContentFile(zipped(photos | {"labels.csv": labels}), "belts.zip")
    assert engineer.post(api + "fault-sets/", {"files": [upload], "dataset": "Belts"}).status_code == 202
    run_jobs()
    train("Belts", "--site", site.slug)
    (belts,) = engineer.get(api + "fault-sets/").json()["results"]
    assert belts["files"][0]["labels"] == {"normal": 24, "tear": 24} and belts["active_version"]

    job = engineer.post(
        f"{api}fault-sets/{belts['id']}/predictions/", {"files": [ContentFile(jpeg(60, 99), "new.jpg")]}
    )
    conveyor = save_machine(site, None, name="Belt", kind="conveyor", dataset=site.datasets.get(name="Belts"))
    attach(conveyor, None, ContentFile(jpeg(60, 99), "torn.jpg"))
    run_jobs()
    assert engineer.get(f"{api}jobs/{job.json()['id']}/").json()["result"]["rows"][0][4] > 0.5
    assert "new.jpg" in engineer.get(site.jobs.get(pk=job.json()["id"]).url).text
    assert (scored().state, scored().likely_fault, scored().found.remaining_life) == ("high_risk", "tear", None)
