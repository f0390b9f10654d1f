"""The first day at a real mine: `export_anomalies` on the longwall readings, with no labels.

    python -m benchmarks.curves_longwall DATA [--seed N]

It runs once on the readings as they are, and once with simulated gas events added. Three in four of those reach the
sensors downwind later and lower; the rest show on one sensor alone, so that only their shape can clear it.
"""

import argparse
import io
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.servers import Installation
from worker.ml.curves.curve import GAS_CAUSES, SENSOR_CAUSES, Curve
from worker.ml.curves.episodes import Span
from worker.ml.curves.simulator import event
from worker.ml.curves.stuck import cell_means, stuck_spans

DOWNWIND = ["044A02", "044A03", "044A11"]
EVENTS, STEP = 120, 120
SLACK = pd.Timedelta(minutes=4)


def episodes_in(readings: Path, sensors: Path) -> tuple[pd.DataFrame, float]:
    with tempfile.TemporaryDirectory() as folder:
        mine = Installation(Path(folder))
        mine.run("migrate")
        mine.run("import_sensors", sensors, "--site", "longwall")
        mine.run("import_readings", readings, "--site", "longwall")
        started = time.perf_counter()
        text = mine.run("export_anomalies", "--site", "longwall").stdout
        seconds = time.perf_counter() - started
    found = pd.read_csv(io.StringIO(text), dtype={"sensor": str})
    return found.assign(**{end: pd.to_datetime(found[end]).dt.tz_localize(None) for end in ("start", "end")}), seconds


def with_gas(readings: pd.DataFrame, spikes: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng, readings, events = np.random.default_rng(seed), readings.copy(), []
    moments = readings.index[np.linspace(500, len(readings) - 500, 2 * EVENTS).astype(int)]
    clear = [moment for moment in moments if (spikes.start - moment).abs().min() > pd.Timedelta(hours=8)]
    for number, row in enumerate(rng.permutation(len(clear))[:EVENTS]):
        label, start = sorted(GAS_CAUSES)[number % 4], clear[row]
        added, length = event(label, rng, 3600)
        area = np.cumsum(added.values * np.clip((added.times[-1] - added.times) / 1800, 0, 1)) * added.interval
        seconds = (readings.index - start).total_seconds().to_numpy() - rng.uniform(0, STEP)
        sensors = DOWNWIND[rng.integers(2) :] if number // 4 % 4 else [str(rng.choice(DOWNWIND))]
        lag, share = 0.0, 1.0
        for sensor in sensors:
            late = seconds - lag
            readings[sensor] += (
                share * (np.interp(late, added.times, area) - np.interp(late - STEP, added.times, area)) / STEP
            )
            lag, share = lag + rng.uniform(60, 420), share * rng.uniform(0.35, 0.9)
        events.append((label, len(sensors) == 1, start, start + pd.Timedelta(seconds=length + lag)))
    return readings.round(3), pd.DataFrame(events, columns=["label", "alone", "start", "end"])


def stuck_found(readings: pd.DataFrame, hours: int, is_frozen: bool) -> str:
    """Freeze or cover one sensor at a time, in periods when it really swung by 0.2% or more."""
    rng, seconds = np.random.default_rng(0), (readings.index - readings.index[0]).total_seconds().to_numpy()
    known = readings[["009A13", *DOWNWIND]].notna()
    means = {tag: cell_means(Curve(seconds[known[tag]], readings[tag].dropna().to_numpy())) for tag in known}
    found = []
    for tag in DOWNWIND:
        times, values, faults = means[tag].times, means[tag].values.copy(), []
        for start in times[350:-200:500]:
            if np.ptp(values[held := (times >= start) & (times < start + 3600 * hours)]) >= 0.2:
                values[held] = values[held][0] if is_frozen else rng.normal(0.06, 0.004, held.sum())
                faults.append(Span(start, start + 3600 * hours))
        spans = stuck_spans(Curve(times, values), [means[other] for other in means if other != tag])
        found += [any(map(fault.overlaps, spans)) for fault in faults]
    return f"{sum(found)} of {len(found)}"


def during(found: pd.DataFrame, row: pd.Series) -> pd.DataFrame:
    return found[(found.start <= row.end + SLACK) & (found.end >= row.start - SLACK)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = options.data / "longwall"
    spikes = pd.read_csv(folder / "spikes-2017.csv", parse_dates=["start", "end"], dtype={"sensor": str})
    found, seconds = episodes_in(folder / "readings-2017.csv", folder / "sensors.csv")
    matches = [during(found[found.sensor == spike.sensor], spike) for _, spike in spikes.iterrows()]
    blamed = sum(match.label.isin(["irregular_calibration", "sensor_impact"]).any() for match in matches)
    others = found.drop(pd.concat(matches).index)
    real = pd.read_csv(folder / "readings-2017.csv", parse_dates=[0], index_col=0)
    readings, events = with_gas(real, spikes, options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        readings.to_csv(path := Path(scratch, "readings.csv"))
        gassy = episodes_in(path, folder / "sensors.csv")[0]
    seen = [during(gassy, row) for _, row in events.iterrows()]
    rises = [each[each.label != "stuck_sensor"] for each in seen]
    wrong = np.array([each.label.isin(SENSOR_CAUSES).any() for each in rises])
    named = [
        each.label[each.peak.idxmax()] == label for each, label in zip(rises, events.label, strict=True) if len(each)
    ]
    print("figure,value")
    print(f"spikes put down to calibration or impact,{blamed} of {len(spikes)}")
    print(f"other episodes,{len(others)}\nof them put down to the sensor,{others.label.isin(SENSOR_CAUSES).sum()}")
    print(f"seconds for export_anomalies,{seconds:.1f}")
    print(
        f"simulated gas events that became episodes,{len(named)} of {len(events)}\nof them named rightly,{sum(named)}"
    )
    print(f"put down to the sensor though seen downwind,{(wrong & ~events.alone).sum()} of {(~events.alone).sum()}")
    print(f"put down to the sensor when on one sensor alone,{(wrong & events.alone).sum()} of {events.alone.sum()}")
    print(f"with a calm neighbour called stuck,{sum((each.label == 'stuck_sensor').any() for each in seen)}")
    for hours in (2, 4, 8):
        print(f"frozen for {hours} hours and found,{stuck_found(real, hours, is_frozen=True)}")
        print(f"covered for {hours} hours and found,{stuck_found(real, hours, is_frozen=False)}")


if __name__ == "__main__":
    main()
