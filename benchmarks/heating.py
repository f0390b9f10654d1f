"""Time to import and show a simulated tube bundle of 20 hourly tubes, and a point with four sensors read each minute.

python -m benchmarks.heating [--days N] [--postgres]
"""

import argparse
import time

import numpy as np
from django.core.files.base import ContentFile

from benchmarks.in_process import administrator, scratch_django, time_pages, timed

AIR = {"o2": ("o2", 19.9), "co2": ("co2", 0.3), "ch4": ("methane", 0.2), "co": ("co", 2.0)}
MINUTE, TUBES = 60_000, 20


def measure(days: int) -> None:
    from apps.alarms.revisions import revise
    from apps.heating import watch
    from apps.heating.points import save_point
    from apps.sensors.readings import Readings
    from apps.sites.sites import create_site

    site, client, random = create_site("mine", is_simulated=True), administrator(), np.random.default_rng(0)
    times = (int(time.time()) // 60 - np.arange(days * 1440)[::-1]) * MINUTE
    values = {gas: (usual + random.normal(0, 0.02, len(times))).round(2) for gas, (_, usual) in AIR.items()}
    with revise(site, "Benchmark") as draft:
        source = draft.source("history")
        for gas, (kind, _) in AIR.items():
            draft.add(source, draft.sensor(gas, kind=kind), Readings.of(times, values[gas]))
    point = save_point(
        site, None, None, "", name="Return", airflow=20, **{each.tag: each for each in site.sensors.all()}
    )
    rows = zip(times.astype("datetime64[ms]"), *values.values(), strict=True)
    lines = [f"Tube {at % TUBES},{','.join(map(str, row))}\n" for at, row in enumerate(list(rows)[:: 60 // TUBES])]
    file = ContentFile(("point,time,O2,CO2,CH4,CO (ppm)\n" + "".join(lines)).encode(), "tubes.csv")

    print("step,ms,cpu_ms")
    client.get("/healthz")
    with timed(f"upload of {len(lines)} samples"):
        added = client.post("/api/v1/sites/mine/heating/import/", {"file": file}).json()["added"]
    assert added == len(lines)
    with timed("check of a point's last day"):
        watch.check(point)
    url, tube = point.get_absolute_url(), site.sampling_points.latest("id").get_absolute_url()
    pages = {"overview": "/sites/mine/heating/", "a tube's page": tube, "Coward triangle": f"{url}chart/?of=coward"}
    first = times[0].astype("datetime64[ms]")
    for name, start in {"sensors": url, "samples": tube}.items():
        pages |= {f"usual trends of {name}": f"{start}chart/", f"all trends of {name}": f"{start}chart/?from={first}"}
    time_pages(client, pages)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--postgres", action="store_true")
    with scratch_django((options := parser.parse_args()).postgres):
        measure(options.days)
