"""The mine's gateway, logger and engineer. They send again what had no answer, and note what was acknowledged."""

import json
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.client import HTTPException
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.error import HTTPError

from benchmarks.client import Api

SITE, CURVES = "mine", "curves"
POSTED = [f"G{number:02}" for number in range(24)]  # enough to pass through the live tail
LOGGED, IMPORTED = "L1", POSTED[:3]  # the imports hold the history of sensors that are live
ALARM_PPM = 24
LABELS = ("normal", "roof_collapse", "sensor_impact")
FIRST_DAY, IMPORT_ROWS, TRIALS = datetime(2025, 1, 1, tzinfo=UTC), 2000, 4
PATIENCE_SECONDS = 600
FORM_TYPE = "multipart/form-data; boundary=part"
FORM = (
    '--part\r\nContent-Disposition: form-data; name="confirm"\r\n\r\ntrue\r\n'
    '--part\r\nContent-Disposition: form-data; name="files"; filename="day.csv"\r\n\r\n{}\r\n--part--\r\n'
)


@dataclass
class Ledger:
    """Times are milliseconds since 1970."""

    readings: dict[str, dict[int, float]] = field(default_factory=dict)  # by tag and time
    labels: Counter[int] = field(default_factory=Counter)  # by episode: how many it was given
    answered: set[int] = field(default_factory=set)  # alarms
    runs: list[int] = field(default_factory=list)
    reports: list[int] = field(default_factory=list)
    imports: int = 0

    def note(self, rows: list[tuple[str, int, float]]) -> None:
        for tag, moment, value in rows:
            self.readings.setdefault(tag, {})[moment] = value


class Crew:
    def __init__(self, api: Api, logbook: Path) -> None:
        self.api, self.logbook, self.ledger = api, logbook, Ledger()
        self.refusals: list[Any] = []  # the bodies of the answers with status 503
        self._scans, self._scanning = 0, Lock()

    def call(self, path: str, *content: Any) -> bytes:
        began = time.monotonic()
        while True:
            try:
                return self.api.call(f"sites/{SITE}/{path}", *content)
            except (OSError, HTTPException) as error:
                if isinstance(error, HTTPError) and error.code == 503:
                    self.refusals.append(json.load(error))
                elif isinstance(error, HTTPError) or time.monotonic() - began > PATIENCE_SECONDS:
                    raise
            time.sleep(0.2 + (time.monotonic() - began) / 10)

    def json(self, path: str, body: Any = None) -> Any:
        return json.loads(self.call(path, None if body is None else json.dumps(body).encode()))

    def scan(self) -> None:
        """One reading of every posted sensor. In each run of four scans, another sensor is twice over its limit."""
        with self._scanning:  # a gateway's scans are in order
            (turn, step), moment = divmod(self._scans, 4), time.time_ns() // 10**6
            high = POSTED[turn % len(POSTED)] if step in (1, 2) else None
            rows = [(tag, moment, (30 if tag == high else 2) + self._scans % 97 / 100) for tag in POSTED]
            self.json("readings/", [dict(zip(("sensor", "time", "value"), row, strict=True)) for row in rows])
            self.ledger.note(rows)
            self._scans += 1

    def log(self) -> None:
        """A line in the watched folder. Every other one is over the limit."""
        moment, value = time.time_ns() // 10**6, 40.5 if len(self.ledger.readings.get(LOGGED, ())) % 2 else 1.5
        with self.logbook.open("a", encoding="utf-8") as file:
            file.write("time,sensor,value\n" * (not file.tell()) + f"{_iso(moment)},{LOGGED},{value}\n")
        self.ledger.note([(LOGGED, moment, value)])

    def label(self) -> None:
        """Confirms a curve's label, which adds to its history."""
        dataset = self.json("curve-sets/")["results"][0]["id"]
        episodes = self.json(f"curve-sets/{dataset}/episodes/?page_size=5")["results"]
        episode = min(episodes, key=lambda one: one["stamp"])
        try:
            self.json(f"curve-sets/{dataset}/labels/", {"episodes": [episode], "label": episode["label"]})
        except HTTPError as error:
            if error.code != 409:  # which says that the attempt with no answer was stored
                raise
        self.ledger.labels[episode["id"]] += 1

    def answer(self) -> None:
        for alarm in self.json("alarms/?state=unacknowledged&page_size=1")["results"]:
            self.json(f"alarms/{alarm['id']}/acknowledge/", {})
            self.ledger.answered.add(alarm["id"])

    def start_import(self) -> int:
        """Of a new day, with one exceedance. Each of these three returns its job."""
        day = round((FIRST_DAY + timedelta(days=self.ledger.imports)).timestamp() * 1000)
        rows = [
            (tag, day + 10_000 * row, 50.0 if (row, tag) == (700, IMPORTED[0]) else 1 + row % 89 / 8)
            for row in range(IMPORT_ROWS)
            for tag in IMPORTED
        ]
        text = "time,sensor,value\n" + "".join(f"{_iso(moment)},{tag},{value}\n" for tag, moment, value in rows)
        job = json.loads(self.call("uploads/", FORM.format(text).encode(), FORM_TYPE))["job"]["id"]
        self.ledger.note(rows)
        self.ledger.imports += 1
        return job

    def start_tuning(self) -> int:
        wanted = {"task": "curves", "dataset": CURVES, "model": "lssvm", "tuner": "random", "trial_limit": TRIALS}
        run = self.json("training/runs/", wanted | {"seed": len(self.ledger.runs)})
        self.ledger.runs.append(run["id"])
        return run["job"]["id"]

    def start_report(self) -> int:
        day = FIRST_DAY + timedelta(days=len(self.ledger.reports) - 1)
        report = self.json("reports/", {"kind": "daily", "from": day.isoformat(), "sensor": IMPORTED[:1]})
        self.ledger.reports.append(report["id"])
        return report["job"]["id"]

    def states(self) -> dict[int, str]:
        """Of the latest jobs, none of which may have failed."""
        jobs = self.json("jobs/?page_size=12")["results"]
        if failed := [f"{job['title']}: {job['error']}" for job in jobs if job["state"] == "failed"]:
            raise RuntimeError(failed)
        return {job["id"]: job["state"] for job in jobs}


def register() -> str:
    return "tag,kind,unit,alarm\n" + "".join(f"{tag},co,ppm,{ALARM_PPM}\n" for tag in (*POSTED, LOGGED))


def curves() -> str:
    """Sixteen of each class: flat, a step and a spike."""
    shapes = dict(zip(LABELS, (range(0), range(10, 30), range(10, 12)), strict=True))
    lines = (
        f"{label}{number},{10 * step},{(20 + number * step % 7 + (100 + 5 * number) * (step in high)) / 100},{label}"
        for number in range(16)
        for label, high in shapes.items()
        for step in range(30)
    )
    return "\n".join(["curve,time,value,label", *lines])


def _iso(moment: int) -> str:
    return datetime.fromtimestamp(moment / 1000, UTC).isoformat(timespec="milliseconds")
