"""Server time for any zoom on a year of simulated 1 Hz readings, and whether a one-sample spike is drawn.

python -m benchmarks.zoom [--postgres]
"""

import argparse
import statistics
import time

import numpy as np

from benchmarks.in_process import administrator, scratch_django

START, SECONDS, SPIKE = 1_735_689_600_000, 365 * 86_400, 0.77
SPANS = {"year": 365 * 86_400, "3 months": 90 * 86_400, "month": 30 * 86_400, "2 weeks": 14 * 86_400}
SPANS |= {"9 days": 9 * 86_400, "week": 7 * 86_400, "day": 86_400, "hour": 3600, "minute": 60}


def measure() -> None:
    from apps.alarms.revisions import revise
    from apps.sensors.charts import times
    from apps.sensors.readings import Readings
    from apps.sites.sites import create_site

    site, random = create_site("zoom", "Europe/Warsaw", is_simulated=True), np.random.default_rng(0)
    values = random.integers(10, 30, SECONDS) / 100
    spikes = random.integers(SECONDS, size=15)
    values[spikes] = SPIKE
    with revise(site, "Benchmark") as draft:
        readings = Readings.of(START + 1000 * np.arange(SECONDS), values)
        draft.add(draft.source("year"), draft.sensor("T1", kind="methane"), readings)
    client = administrator()
    client.get("/sites/zoom/sensors/")

    print("span,median_ms,slowest_ms,spikes_drawn")
    for name, span in SPANS.items():
        taken, drawn = [], 0
        for spike in spikes:
            first = int(np.clip(spike - random.integers(span), 0, SECONDS - span))
            start, end = times([START + 1000 * first, START + 1000 * (first + span)], site.zone)
            began = time.perf_counter()
            response = client.get("/sites/zoom/curves/chart.json", {"sensor": "T1", "from": start, "to": end})
            taken.append(1000 * (time.perf_counter() - began))
            line = response.json()["data"][1]
            at = np.array([x for x, y in zip(line["x"], line["y"], strict=True) if y == SPIKE], "datetime64[s]")
            wanted = np.datetime64(times([START + 1000 * spike], site.zone)[0])
            drawn += bool((abs(at - wanted).astype(int) <= span / 700).any())  # within a bucket
        print(f"{name},{statistics.median(taken):.0f},{max(taken):.0f},{drawn}/{len(spikes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="on a throwaway PostgreSQL server, not SQLite")
    with scratch_django(parser.parse_args().postgres):
        measure()


if __name__ == "__main__":
    main()
