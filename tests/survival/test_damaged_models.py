from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from django.urls import reverse

from apps.alarms.models import Alarm
from apps.anomalies.marking import add_episode
from apps.anomalies.sets import own_set
from apps.datasets.datasets import get_or_create_dataset
from apps.equipment.sets import log_name
from apps.jobs import upkeep
from apps.jobs.models import Job, State
from apps.training import catalogue, damage
from apps.training.archive import Archive, pack
from apps.training.files import attach_file
from apps.training.models import Activation, ModelVersion
from tests.equipment.plant import Plant
from tests.history import MINUTE, START, add_sensor, each_minute, upload
from worker.ml.contract import Score

PAGES = {"forecast": "forecasts", "curves": "anomalies", "fire": "fire", "faults": "fleet"}


def active_model(site, task):
    names = {"curves": own_set(site).name, "fire": "flames", "faults": log_name("pump")}
    dataset = get_or_create_dataset(names[task], task, site)[0] if task in names else None
    details = {"sensors": {"T1": {}}} if task == "forecast" else {}
    version = ModelVersion(site=site, dataset=dataset, task=task, model="auto", beats_baseline=True, details=details)
    version.scores = [asdict(Score("Error", 1, 2, "no change"))]
    attach_file(version, pack(Archive({}, {}, {"weights": np.arange(1000.0)})))
    version.save()
    Activation.objects.create(**version.subject, version=version, by="Ada")
    return version


@pytest.mark.parametrize("task", catalogue.tasks())
def test_measured_alarms_go_on_and_the_pages_say_what_is_wrong(site, sender, clock, engineer, run_jobs, task):
    upload(sensor := add_sensor(site), each_minute([0.1, 0.9, 0.1] * 20))
    add_episode(sensor, START, START + 2 * MINUTE)
    Plant(site, lambda time: setattr(clock, "now", time)).run(60)
    version = active_model(site, task)
    whole = (file := Path(version.file.path)).read_bytes()
    file.write_bytes(whole.replace(np.float64(500).tobytes(), bytes(8)))

    upkeep.start_recurring()
    run_jobs()
    assert sender([{"sensor": "T1", "time": clock.now, "value": 1.6}]).status_code == 201
    assert Alarm.objects.current().open().get(level="alarm").sounds
    assert set(Job.objects.values_list("state", flat=True)) == {State.DONE}
    assert "the model cannot be used" in engineer.get(site.get_absolute_url()).text
    for url in (reverse(PAGES[task], args=[site.slug]), site.alerts.get(kind="system").get_absolute_url()):
        assert f"The file of {version} is damaged" in engineer.get(url, follow=True).text

    file.write_bytes(whole)
    damage.check_files()
    assert not site.alerts.get(kind="system").is_open
