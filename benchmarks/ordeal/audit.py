"""Comparing what the server holds with what it acknowledged. The expected alarms owe nothing to the product's code."""

import csv
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from benchmarks.ordeal.crew import ALARM_PPM, TRIALS, Crew, Ledger


class Finding(NamedTuple):
    expected: int
    lost: list[Any]
    extra: list[Any]  # doubled, or never sent

    @classmethod
    def of(cls, expected: Any, found: Any) -> "Finding":
        expected, found = Counter(expected), Counter(found)
        return cls(expected.total(), list((expected - found).elements()), list((found - expected).elements()))


def audit(crew: Crew, labels: Counter[int]) -> dict[str, Finding]:
    """`labels` counts those that the database holds for each episode, since its import."""
    ledger, alarms, log = crew.ledger, _table(crew, "alarms.csv"), _table(crew, "alarm-log.csv")
    sent = ((tag, *reading) for tag, readings in ledger.readings.items() for reading in readings.items())
    stored = ((row["sensor"], _ms(row["time"]), float(row["value"])) for row in _table(crew, "readings.csv"))
    registered = ((row["sensor"], _ms(row["start"]), float(row["peak"])) for row in alarms)
    live = [row["sensor"] for row in alarms if row["historical"].lower() == "false"]
    logged = [row for row in log if row["alarm"]]
    imported = [file for file in crew.json("imports/?page_size=1000")["results"] if file["state"] == "imported"]
    return {
        "readings": Finding.of(sent, stored),
        "alarms": Finding.of(_exceedances(ledger), registered),
        "announcements": Finding.of(live, (row["sensor"] for row in logged if row["event"] == "raised")),
        "answers": Finding.of(ledger.answered, (int(row["alarm"]) for row in logged if row["event"] == "acknowledged")),
        "labels": Finding.of(ledger.labels, labels),
        "imports": Finding.of(
            ["day.csv"] * ledger.imports, (one["name"] for one in imported if one["name"] == "day.csv")
        ),
        "trials": Finding.of(((run, number + 1) for run in ledger.runs for number in range(TRIALS)), _trials(crew)),
        "models": Finding.of(ledger.runs, _models(crew)),
        "reports": Finding.of(ledger.reports, (pk for pk in ledger.reports if _is_whole(crew, pk))),
    }


def _exceedances(ledger: Ledger) -> Iterator[tuple[str, int, float]]:
    for tag, readings in ledger.readings.items():
        for is_over, run in groupby(sorted(readings.items()), lambda reading: reading[1] >= ALARM_PPM):
            if is_over:
                times, values = zip(*run, strict=True)
                yield tag, times[0], max(values)


def _trials(crew: Crew) -> Iterator[tuple[int, int]]:
    for run in crew.ledger.runs:
        trials = crew.json(f"training/runs/{run}/trials/")["results"]
        yield from ((run, trial["number"]) for trial in trials if trial["state"] == "done")


def _models(crew: Crew) -> Iterator[int]:
    """The run of each. A request that had no answer may have started a run of its own."""
    for version in crew.json("training/models/?page_size=1000")["results"]:
        if version["run"] in crew.ledger.runs:
            yield version["run"]


def _is_whole(crew: Crew, report: int) -> bool:
    return crew.call(f"reports/{report}/report.pdf").rstrip().endswith(b"%%EOF")


def _table(crew: Crew, path: str) -> list[dict[str, str]]:
    return list(csv.DictReader(crew.call(path).decode("utf-8-sig").splitlines()))


def _ms(text: str) -> int:
    return round(datetime.fromisoformat(text).timestamp() * 1000)
