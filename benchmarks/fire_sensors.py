"""Both rules on the NIST fires, sensors alone: python -m benchmarks.fire_sensors FOLDER"""

import argparse
import csv
from pathlib import Path

import numpy as np

from minesafety.epoch import MINUTE, SECOND
from minesafety.fusion.rule import DEFAULT, PAPER, Rule
from minesafety.fusion.scoring import judge_sensors
from minesafety.fusion.series import Series


def channels(path: Path) -> dict[str, Series]:
    """Each less the mean of its first three minutes, because the instruments have large offsets."""
    table = np.genfromtxt(path, delimiter=",", names=True)
    clock, *names = table.dtype.names or ()
    times = (table[clock] * SECOND).astype(np.int64)
    first = times < times[0] + 3 * MINUTE
    return {
        name: Series.of(name.split("_")[0], times, table[name] - table[name][first].mean(), None, {}) for name in names
    }


def alarm_times(inputs: list[Series], rule: str) -> tuple[float | None, float | None]:
    """Seconds from ignition to the first sign before it, and to the first from then on."""
    judgment = judge_sensors(inputs, int(inputs[0].times[0]), int(inputs[0].times[-1]), Rule(rule))
    early = [spell.start / SECOND for spell in judgment.spells() if spell.start < 0]
    later = [spell.start / SECOND for spell in judgment.spells(since=0)]
    return min(early, default=None), min(later, default=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--by-place", action="store_true", help="make a zone of each place, not one of all three")
    options = parser.parse_args()
    print("| Test | Scenario | Default: before ignition | after | Paper's: before ignition | after |")
    print("|---|---|---|---|---|---|")
    for test in csv.DictReader((options.folder / "tests.csv").read_text().splitlines()):
        found = channels(options.folder / test["file"])
        for place in "ABC" if options.by_place else [""]:
            inputs = [series for name, series in found.items() if name.endswith(place)]
            times = [time for rule in (DEFAULT, PAPER) for time in alarm_times(inputs, rule)]
            cells = ["none" if time is None else f"{time:.0f}" for time in times]
            print("|", " | ".join([f"{Path(test['file']).stem} {place}".strip(), test["scenario"], *cells]), "|")


if __name__ == "__main__":
    main()
