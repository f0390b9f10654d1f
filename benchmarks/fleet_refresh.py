"""Fresh scores for 200 simulated fans, from the readings store to stored health, remaining life, reasons and alerts.

python -m benchmarks.fleet_refresh [--machines N] [--model M]
"""

import argparse
import os
import statistics
import tempfile
from functools import partial
from unittest.mock import patch

import django
import numpy as np

from benchmarks.forecast_refresh import MINUTE, START, timed
from minesafety.cli import collect_garbage_rarely

HOUR = 60 * MINUTE
AGE, ROUNDS = 140, 5  # running hours before the first round, which every simulated life outlasts
YEAR, SLOWER = 8760, 63  # the hours that each machine remembers, and by how much lives are drawn out to outlast them
TAUGHT = 24  # lives


def measure(count: int, model: str) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from apps.alarms.ingest import ingest
    from apps.equipment.fleet import standings
    from apps.equipment.layouts.runs import Runs, Unit
    from apps.equipment.memory import TREND_BUCKETS, Past
    from apps.equipment.models import Memory
    from apps.equipment.register import save_machine
    from apps.equipment.sets import import_runs
    from apps.jobs.runner import run_here
    from apps.sensors.readings import Readings, from_ms
    from apps.sites.sites import create_site
    from apps.training.runs import start_run
    from worker.ml.faults.simulator import CHANNELS, NOISE, simulate
    from worker.tasks.faults_upkeep import refresh_site

    def feed(first: int, last: int) -> None:
        """A reading a minute from each sensor."""
        minutes = np.arange(first, last)
        for fan in fans:
            values = fan.signals[minutes // 60] + rng.normal(0, NOISE, (len(minutes), len(NOISE)))
            columns = zip(CHANNELS, values.round(2).T, strict=True)
            ingest(site, {f"{fan.name} {role}": Readings.of(START + minutes * MINUTE, each) for role, each in columns})

    def report(work: str, samples: list[tuple[float, float]]) -> None:
        print(work, *(f"{statistics.median(each):.3f}" for each in zip(*samples, strict=True)), sep=",", flush=True)

    def drawn_out(signals: np.ndarray) -> np.ndarray:
        return signals.repeat(SLOWER, axis=0).astype("f4")

    def remember_a_year() -> None:
        """What a year of refreshes leaves behind, with a full trend. Its readings would take hours to store."""
        end = START + AGE * HOUR
        for fan in fans:
            past = Past(drawn_out(fan.signals)[:YEAR], end - HOUR * np.arange(YEAR)[::-1])
            past.health_times, past.life_times = past.cycle_times[-2 * TREND_BUCKETS :], past.cycle_times[-2000::6]
            past.healths, past.lives = rng.random(len(past.health_times)), rng.random((len(past.life_times), 4))
            Memory.objects.filter(machine__name=fan.name).update(archive=past.to_bytes())

    call_command("migrate", verbosity=0)
    site, fans, rng = create_site("large", is_simulated=True), simulate(count, seed=1), np.random.default_rng(0)
    units = [Unit(one.name, drawn_out(one.signals), life_left=0, fault=one.fault) for one in simulate(TAUGHT, seed=2)]
    dataset, _ = import_runs(site, "fans", Runs("runs", list(CHANNELS), units), "simulated", "benchmark")
    run_here(start_run(site, "faults", "benchmark", dataset=dataset, model=model, in_foreground=True).job)
    print("work,wall_seconds,cpu_seconds")
    with patch("django.utils.timezone.now", return_value=from_ms(START + AGE * HOUR)) as now:
        feed(0, AGE * 60)
        for fan in fans:
            links = [(f"{fan.name} {role}", role) for role in CHANNELS]
            save_machine(site, None, links, name=fan.name, kind="fan", dataset=dataset)
        report("first scoring of the whole history", [timed(partial(refresh_site, site))])
        remember_a_year()
        hourly: list[tuple[float, float]] = []
        each_minute: list[tuple[float, float]] = []
        for hour in range(AGE, AGE + ROUNDS):
            for samples, first, last in ((each_minute, 0, 1), (hourly, 1, 60)):
                now.return_value = from_ms(START + hour * HOUR + last * MINUTE)
                feed(hour * 60 + first, hour * 60 + last)
                samples.append(timed(partial(refresh_site, site)))
            newest = START + (hour + 1) * HOUR - MINUTE
            assert all(row.found.model_time == row.found.health_time == newest for row in standings(site))
        report("health and remaining life and reasons for all", hourly)
        report("health alone for all", each_minute)
        report("nothing new", [timed(partial(refresh_site, site))])
        client = Client(headers={"Host": "localhost"})
        client.force_login(User.objects.create_superuser("benchmark"))
        one = site.machines.all()[0].get_absolute_url()
        for path in ("/sites/large/equipment/", one, one + "trend.json", "/api/v1/sites/large/fleet/?page_size=200"):
            report(path, [timed(partial(client.get, path)) for _ in range(5)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machines", type=int, default=200)
    parser.add_argument("--model", default="auto")
    options = parser.parse_args()
    collect_garbage_rarely()  # as a worker does
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ.update(DATABASE_URL="", MINESAFETY_HOME=home, DJANGO_SETTINGS_MODULE="minesafety.settings")
        django.setup()
        measure(options.machines, options.model)


if __name__ == "__main__":
    main()
