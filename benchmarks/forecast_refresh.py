"""A fresh forecast for 500 simulated methane sensors, from the readings store to stored forecasts and alerts.

python -m benchmarks.forecast_refresh [--interval SECONDS] [--sensors N] [--model M]
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import django
import numpy as np
import psutil
from scipy.ndimage import gaussian_filter1d

START, MINUTE = 1_767_225_600_000, 60_000
HISTORY = 2 * 1440  # minutes
FACE = 5  # sensors along one airway, three minutes apart


def methane(sensor: int, times: np.ndarray) -> np.ndarray:
    noise = np.random.default_rng(sensor // FACE).normal(size=HISTORY + 100)
    gas = (0.3 + 0.5 * gaussian_filter1d(noise, 8)).clip(0.02)
    wave = np.interp((times - START) / MINUTE + 3 * (FACE - sensor % FACE), np.arange(len(gas)), gas)
    return (wave + np.random.default_rng([sensor, times[0]]).normal(0, 0.01, len(times))).round(2)


def timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def measure(sensors: int, interval: int, model: str) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from apps.alarms.ingest import ingest
    from apps.alarms.revisions import revise
    from apps.forecasts.current import site_forecasts
    from apps.jobs.runner import run_here
    from apps.sensors import store
    from apps.sensors.readings import Readings, from_ms
    from apps.sites.sites import create_site
    from apps.training.runs import start_run
    from worker.tasks.forecast_upkeep import refresh_site

    def readings(sensor: int, first: int, last: int) -> Readings:
        times = START + np.arange(first * MINUTE, last * MINUTE, 1000 * interval) + 1000 * interval
        return Readings.of(times, methane(sensor, times))

    def report(work: str, samples: list[tuple[float, float]]) -> None:
        print(work, *(f"{statistics.median(each):.2f}" for each in zip(*samples, strict=True)), sep=",", flush=True)

    call_command("migrate", verbosity=0)
    site = create_site("large", is_simulated=True)
    with revise(site, "Benchmark") as draft:
        source = draft.source("history")
        for sensor in range(sensors):
            draft.add(source, draft.sensor(f"T{sensor}", kind="methane"), readings(sensor, 0, HISTORY))
    site.sensors.update(warning=0.8, alarm=1.0)
    print("work,wall_seconds,cpu_seconds")
    run = start_run(site, "forecast", "benchmark", model=model, in_foreground=True)
    report(f"train {model}", [timed(partial(run_here, run.job))])
    samples, fed = [], HISTORY
    # The last three refreshes also score the first three.
    for minute in [*range(HISTORY + 1, HISTORY + 4), *range(HISTORY + 21, HISTORY + 24)]:
        with patch("django.utils.timezone.now", return_value=from_ms(START + minute * MINUTE)):
            site.revisions.update(published_at=from_ms(START))
            ingest(site, {f"T{sensor}": readings(sensor, fed, minute) for sensor in range(sensors)})
            store.tidy()
            samples.append(timed(partial(refresh_site, site)))
            assert all(row.origin == START + minute * MINUTE for row in site_forecasts(site).sensors)
        fed = minute
    report("first refresh", samples[:1])
    report("refresh", samples[3:])
    with patch("django.utils.timezone.now", return_value=from_ms(START + fed * MINUTE)):
        client = Client(headers={"Host": "localhost"})
        client.force_login(User.objects.create_superuser("benchmark"))
        for path in ("/sites/large/forecasts/", "/sites/large/forecasts/chart/", "/api/v1/sites/large/forecasts/"):
            report(path, [timed(partial(client.get, path)) for _ in range(5)])
    score = run.versions.get().scores[0]
    print(f"RMSE / no change on simulated data: {score['value'] / score['baseline']:.3f}")
    print(f"Memory at the end: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensors", type=int, default=500)
    parser.add_argument("--interval", type=int, default=10, choices=[1, 2, 5, 10, 30, 60], help="between readings")
    parser.add_argument("--model", default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ.update(DATABASE_URL="", MINESAFETY_HOME=home, DJANGO_SETTINGS_MODULE="minesafety.settings")
        django.setup()
        measure(options.sensors, options.interval, options.model)


if __name__ == "__main__":
    main()
