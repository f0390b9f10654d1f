"""All that a simulated mine holds besides its readings. Counts are for one district and one year."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import product
from typing import Any
from unittest.mock import patch

import numpy as np
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from apps.alarms.alerts import raise_alert
from apps.alarms.models import Alarm, Alert
from apps.alarms.plans import set_plan
from apps.anomalies.models import Episode, Label, Scan, Suggestion
from apps.anomalies.points import packed
from apps.anomalies.searches import note_changes
from apps.anomalies.sets import mark_changed, own_set
from apps.anomalies.thresholds import watched_sensors
from apps.dashboard import plans
from apps.dashboard.displays import create_display
from apps.dashboard.models import Pin
from apps.datasets import uploads
from apps.datasets.layouts.mapping import Mapping
from apps.equipment.attachments import attach
from apps.equipment.layouts.runs import Runs, Unit
from apps.equipment.log import log_event
from apps.equipment.register import save_machine
from apps.equipment.sets import import_runs
from apps.equipment.uploads import PREDICT_JOB
from apps.feeds.replays import create_replay
from apps.fire import events
from apps.fire.calm import CalmWeeks, weeks
from apps.fire.cameras import save_camera
from apps.fire.inputs import inputs_of
from apps.fire.judging import within_readings
from apps.fire.models import Camera, Origin, Outcome, Zone
from apps.fire.zones import save_zone
from apps.forecasts.models import Forecast, PredictedAlert
from apps.forecasts.packs import VALUES
from apps.forecasts.studies import start_backtest
from apps.heating.gases import Gases
from apps.heating.points import save_point
from apps.heating.samples import Batch, add_samples
from apps.jobs.models import Job, Lane
from apps.jobs.runner import run_next
from apps.pictures.negatives import add_hard_negative
from apps.reports import archive
from apps.reports.choosing import chosen_report
from apps.reports.models import HandReading
from apps.sensors.models import Calibration, Placement, Sensor
from apps.sensors.readings import EARLIEST, from_ms, now_ms
from apps.sites.models import Role, Site
from apps.sites.sites import create_site
from apps.sites.tokens import create_token
from apps.training.runs import start_run
from apps.training.versions import active_version
from benchmarks.large_mine_readings import (
    DAY,
    HOUR,
    MINUTE,
    add_readings,
    answer_alarms,
    feed_newest,
    in_turn,
    insert,
    rows_of,
    spread,
    tag_of,
)
from minesafety.fusion.scoring import Spell
from minesafety.images import to_jpeg
from worker.ml.forecast import spread as band_width
from worker.tasks import curves_suggestions, faults_upkeep, forecast_upkeep

CAUSES = ["normal", "drilling_outburst", "local_wind_stoppage", "roof_collapse", "sensor_impact"]
PICTURE = to_jpeg(np.zeros((64, 96, 3), np.uint8))


@dataclass
class Mine:
    site: Site
    user: User
    districts: int
    days: int

    @cached_property
    def methane(self) -> list[Sensor]:
        return list(self.site.sensors.filter(kind="methane"))

    def times(self, a_year: int) -> list[tuple[int, int]]:
        """Numbered, for something that each district has so many of in a year."""
        return list(spread(self.districts * max(a_year * self.days // 365, 4), self.days))

    def iso(self, ago: int) -> str:
        return self.site.iso(from_ms(now_ms() - ago))


def build(name: str, districts: int, days: int, done: Callable[[str], object] = str) -> Site:
    site = create_site(name, "Asia/Shanghai", is_simulated=True)
    mine = Mine(site, User.objects.create_superuser(site.slug), districts, days)
    for step in STEPS:
        step(mine)
        while any(map(run_next, (Lane.FILES, Lane.REPORTS, Lane.TRAIN))):
            pass
        done(step.__name__)
    if failed := site.jobs.filter(state="failed").first():
        raise RuntimeError(f"{failed.title}: {failed.error}")
    return site


def readings(mine: Mine) -> None:
    add_readings(mine.site, mine.districts, mine.days)
    answer_alarms(mine.site, mine.user)
    feed_newest(mine.site)


def imports(mine: Mine) -> None:
    """One real import. The others stand for the same file sent again."""
    rows = [f"{mine.iso(mine.days * DAY + HOUR + step * MINUTE)},0.3{step % 7}" for step in range(60)]
    file = ContentFile("\n".join([f"time,{mine.methane[0].tag}", *rows]).encode(), "simulated.csv")
    upload = uploads.receive(mine.site, mine.user, [file], Mapping())
    uploads.confirm(upload, mine.user)
    run_next(Lane.FILES)
    again = rows_of(upload.files)[0] | {"standing_id": None, "same_as": upload.files.get()}
    del again["same_as_id"]
    for _, time in mine.times(36):
        later = mine.site.uploads.create(user=mine.user, imported_at=from_ms(time))
        mine.site.imports.create(**again | {"upload_id": later.pk, "size": 1})


def upkeep(mine: Mine) -> None:
    site, by = mine.site, mine.user.username
    site.members.create(user=mine.user, role=Role.ADMINISTRATOR)
    for number in range(10 * mine.districts):
        site.members.create(user=User.objects.create(username=f"{site.slug}-{number}"), role=Role.OPERATOR)
    Placement.objects.bulk_create(
        Placement(sensor=each, action="placed", since=EARLIEST, airway=each.tag[:3], position=each.pk, by=by)
        for each in site.sensors.all()
    )
    passed = {"is_over": True, "outcome": "passed", "started_by": by}
    Calibration.objects.bulk_create(
        Calibration(sensor=in_turn(mine.methane, n), start_time=time, end_time=time, **passed)
        for n, time in mine.times(650)
    )
    HandReading.objects.bulk_create(
        HandReading(site=site, sensor=in_turn(mine.methane, n), time=time, value=0.3, unit="%", entered_by=by)
        for n, time in mine.times(1100)
    )
    Job.objects.bulk_create(
        Job(site=site, lane=Lane.FILES, title=f"Simulated job {n}", state="done", finished_at=from_ms(time))
        for n, time in mine.times(1000)
    )
    site.jobs.create(function=PREDICT_JOB, title="Simulated prediction", state="cancelled")
    for sensor in mine.methane[::10]:
        set_plan(site, mine.user, "methane", "Withdraw from the face.", sensor=sensor)
    site.destinations.create(name="Nobody", step=3)
    create_token(site=site)
    create_display(site, "Control room", by)
    create_replay(site, mine.user, now_ms() - HOUR, now_ms(), None, wait=True)
    plan = plans.upload(site, mine.user, ContentFile(PICTURE, "Simulated seam.jpg"))
    Pin.objects.bulk_create(
        Pin(plan=plan, sensor=sensor, x=(n % 25 + 0.5) / 25, y=(n // 25 + 0.5) / (2 * mine.districts), since=0)
        for n, sensor in enumerate(site.sensors.all())
    )


def alerts(mine: Mine) -> None:
    sensors, answered = list(mine.site.sensors.all()), {"acknowledged_by": mine.user, "cause": "Simulated"}
    Alert.objects.bulk_create(
        Alert(
            **{"site": mine.site, "sensor": (sensor := in_turn(sensors, n)), "key": f"silent:{sensor.pk}"},
            **{"kind": "silent", "level": "warning", "title": f"{sensor} is silent", **answered},
            **{"start_time": time, "cleared_time": time + 5 * MINUTE, "acknowledged_at": from_ms(time + MINUTE)},
        )
        for n, time in mine.times(1000)
    )
    for number in range(mine.districts):
        raise_alert(mine.site, f"fan-{number}", "A fan has stopped", kind="equipment", level="warning", time=now_ms())


def forecasts(mine: Mine) -> None:
    """Trained hastily on the first day, with the last day's forecasts on record."""
    start_run(mine.site, "forecast", mine.user, model="linear", until=from_ms(now_ms() - (mine.days - 1) * DAY))
    with patch.dict(band_width.SETTINGS, epochs=1):
        run_next(Lane.TRAIN)
    version = active_version(mine.site, "forecast")
    assert version
    origins = range(now_ms() - mine.days * DAY // 365 // MINUTE * MINUTE, now_ms(), MINUTE)
    noise = np.random.default_rng(0).normal(0.3, 0.03, (len(origins) * len(mine.methane), len(VALUES)))
    insert(
        Forecast,
        (
            {"sensor_id": sensor.pk, "version_id": version.pk, "origin": origin, "is_scored": True}
            | dict(zip(VALUES, values, strict=True))
            for (origin, sensor), values in zip(product(origins, mine.methane), noise.round(5).tolist(), strict=True)
        ),
    )
    lapsed = {"site": mine.site, "version": version, "level": "warning", "limit": 0.8, "outcome": "lapsed"}
    PredictedAlert.objects.bulk_create(
        PredictedAlert(sensor=in_turn(mine.methane, n), chance=0.6, raised_time=time, renewed_time=time, **lapsed)
        for n, time in mine.times(1000)
    )
    forecast_upkeep.refresh_site(mine.site)
    start_backtest(mine.site, mine.user, {"from": mine.iso(HOUR)})


def curves(mine: Mine) -> None:
    """500 are labelled and 100 wait, each at an alarm. The search for more is marked as finished."""
    dataset, random, now = own_set(mine.site), np.random.default_rng(0), timezone.now()
    wanted, first = max(600 * mine.days // 365, 12), mine.site.sensors.filter(tag__startswith="D01")
    alarms = Alarm.objects.filter(sensor__in=first, level="warning").exclude(cleared_time=None).order_by("start_time")
    found, episodes = list(alarms.values_list("sensor", "start_time", "end_time", "peak")), []
    for number, (sensor, start, end, peak) in enumerate(found[:: max(len(found) // wanted, 1)][:wanted]):
        assert peak is not None
        values = 0.3 + (peak - 0.3) * np.hanning(60) ** random.uniform(1, 9) + random.normal(0, 0.02, 60)
        place = {"dataset": dataset, "sensor_id": sensor, "start_time": start, "end_time": end, "peak": peak}
        points = packed(start / 1000 + 60 * np.arange(-25, 35), values.round(2))
        label = {"label": in_turn(CAUSES, number), "labelled_by": "Simulation", "labelled_at": now}
        evidence = {"neighbours": [each.pk for each in mine.methane[:4] if each.pk != sensor], "settled": True}
        episodes.append(
            Episode(origin="threshold", evidence=evidence, **place, **points, **label if number % 6 else {})
        )
    Episode.objects.bulk_create(episodes)
    mark_changed(dataset)
    curves_suggestions.refresh(dataset)
    _copy_curves(mine, episodes)
    labelled = dataset.episodes.labelled().values_list("pk", "label")
    Label.objects.bulk_create(Label(episode_id=pk, name=name, by="Simulation") for pk, name in labelled)
    note_changes(mine.site, list(watched_sensors(mine.site)))
    Scan.objects.filter(site=mine.site).update(periods=[], deferred=[])


def _copy_curves(mine: Mine, episodes: list[Episode]) -> None:
    """To the other districts, with what the model made of them."""
    tags, ids = {each.pk: each.tag for each in mine.methane}, {each.tag: each.pk for each in mine.methane}
    rows = rows_of(Episode.objects.filter(dataset=episodes[0].dataset).order_by("pk"))
    opinions = rows_of(Suggestion.objects.filter(episode__in=episodes).order_by("pk"))
    for district in range(2, mine.districts + 1):
        twins = {pk: ids[f"D{district:02}{tag[3:]}"] for pk, tag in tags.items()}
        copies = Episode.objects.bulk_create(Episode(**row | {"sensor_id": twins[row["sensor_id"]]}) for row in rows)
        Suggestion.objects.bulk_create(
            Suggestion(episode=one, **row) for one, row in zip(copies, opinions, strict=True)
        )


def fire(mine: Mine) -> None:
    site, cameras = mine.site, []
    for district, number in product(range(mine.districts), range(4)):
        name, tags = f"Belt {district + 1}.{number + 1}", [tag_of(district, k, number) for k in ("co", "temperature")]
        zone = save_zone(Zone(site=site), mine.user, name, tags)
        mark_as_judged(zone)
        cameras.append(save_camera(Camera(site=site), mine.user, name=name, zone=zone))
    for number, time in mine.times(30):
        camera = in_turn(cameras, number)
        seen = events.Seen(str(number), camera, time, None, PICTURE, [[0.9, 0.5, 0.5, 0.25, 0.25]])
        event = events.record(site, camera.zone, Spell(time, time, 0.9, {"video": 0.9}), Origin.LIVE, [], seen)
        events.close(event, mine.user, Outcome.PLANNED, "Simulated")
        site.clips.create(name="simulated.jpg", is_video=False, uploaded_time=time, frames=1)
    site.cameras.update(heard_time=now_ms())
    site.fire_zones.update(judged_time=now_ms())
    for number, _ in mine.times(50):
        pixels = np.random.default_rng(number).integers(255, size=(32, 32, 3), dtype=np.uint8)
        add_hard_negative(site, to_jpeg(pixels), f"simulated-{number}.jpg", mine.user)


def mark_as_judged(zone: Zone) -> None:
    """Its history, as the server would have done when the zone was new."""
    calm = CalmWeeks(zone, inputs := inputs_of(zone))
    with transaction.atomic():
        for week in weeks(*within_readings(inputs)):
            calm.add(*week)


def heating(mine: Mine) -> None:
    """A point with sensors, and a tube that is sampled every eight hours."""
    sensors, batches = {each.tag: each for each in mine.site.sensors.all()}, []
    times = np.arange(now_ms() - mine.days * DAY, now_ms(), 8 * HOUR)
    gases = Gases.of(times, {name: np.full(len(times), v) for name, v in {"o2": 20, "ch4": 1, "co": 2}.items()})
    for district in range(mine.districts):
        kinds = {"ch4": "methane", "co": "co", "air_speed": "air_speed"}
        joined: dict[str, Any] = {name: sensors[tag_of(district, kind, 0)] for name, kind in kinds.items()}
        save_point(mine.site, None, mine.user, name=f"Return {district + 1}", area=12, **joined)
        point = save_point(mine.site, None, mine.user, name=f"Tube {district + 1}")
        batches.append(Batch([point.name] * len(times), gases, [""] * len(times)))
    add_samples(mine.site, mine.user, batches, "simulated.csv")


def equipment(mine: Mine) -> None:
    for district, number in product(range(mine.districts), range(4)):
        links = [(tag_of(district, kind, number), kind) for kind in ("current", "vibration")]
        machine = save_machine(mine.site, None, links, name=f"Pump {district + 1}.{number + 1}", kind="pump")
        for days in range(1, mine.days, 30):
            log_event(machine, mine.user, "repair", now_ms() - days * DAY)
        attach(machine, mine.user, ContentFile(PICTURE, "simulated.jpg"))
    runs = Runs("runs", ["current"], [Unit("1", np.ones((3, 1), "f4"), life_left=0)])
    import_runs(mine.site, "Simulated runs", runs, "simulated.csv", mine.user)
    faults_upkeep.refresh_site(mine.site)


def reports(mine: Mine) -> None:
    """Yesterday's is made. The older ones are rows that share its files."""
    stored = archive.ask_for(chosen_report(mine.site, {"kind": "daily", "from": mine.iso(DAY)}), mine.user)
    run_next(Lane.REPORTS)
    made: dict[str, Any] = rows_of(mine.site.reports.filter(pk=stored.pk))[0]
    for number, time in mine.times(150):
        mine.site.reports.create(**made | {"key": str(number), "made_at": from_ms(time) + timedelta(hours=1)})


STEPS = [readings, imports, upkeep, alerts, forecasts, curves, fire, heating, equipment, reports]
