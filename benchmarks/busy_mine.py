"""A real server under load: 1,000 simulated live sensors, a training job, and one large import after another."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.client import HTTPConnection
from itertools import product
from pathlib import Path
from threading import Event

import numpy as np

from benchmarks import servers
from benchmarks.client import Api
from benchmarks.imports import START, TAGS, write_export

SITE = "mine"
# Each kind's number of sensors, unit, warning and alarm limits, and usual value.
KINDS = {
    "methane": (400, "%", 0.8, 1.0, 0.3),
    "co": (300, "ppm", 15, 24, 3),
    "air_speed": (150, "m/s", 0.5, 0.25, 2),
    "temperature": (150, "°C", 26, 30, 20),
}
NAMES = [(f"{kind[:2].upper()}{n:03}", kind) for kind, about in KINDS.items() for n in range(about[0])]
SENSORS = [(tag, "methane") for tag in TAGS] + NAMES[len(TAGS) :]  # the imports hold the history of the first
USUAL = np.array([KINDS[kind][-1] for _, kind in SENSORS])
EXCEEDANCE_EVERY, EXCEEDANCE_LASTS = 2, 4  # seconds
# Filling this in is five times quicker than writing JSON, and the sender shares the server's cores.
SCAN = ",".join(f'{{"sensor": "{tag}", "time": "TIME", "value": %r}}' for tag, _ in SENSORS)
MOST_SCANS = 100  # a batch holds at most 100,000 readings


@dataclass
class Exceedance:
    tag: str
    time: float  # of its first reading, in seconds since 1970
    stored_at: float


@dataclass
class Sender:
    """Scans every sensor at a steady rate, and posts the scans that are waiting, over one connection."""

    server: servers.Server
    token: str
    rate: float  # readings a second
    most_scans: int  # in one batch
    delays: list[float] = field(default_factory=list)  # for each scan: the seconds from its time to its answer
    exceedances: list[Exceedance] = field(default_factory=list)
    batches: int = 0
    began: float = 0
    ended: float = 0

    def run(self, stop: Event) -> None:
        connection = HTTPConnection(self.server.url.removeprefix("http://"))
        random, step, self.began = np.random.default_rng(0), len(SENSORS) / self.rate, time.time()
        while not stop.wait(self.began + len(self.delays) * step - time.time()):
            waiting = range(len(self.delays), int((time.time() - self.began) / step) + 1)[: self.most_scans]
            if not (times := [self.began + number * step for number in waiting]):
                continue
            self._post(connection, ",".join(self._scan(due, random) for due in times))
            self.ended, self.batches = time.time(), self.batches + 1
            for due in times:
                self.delays.append(self.ended - due)
                if (turn := self._turn(due)) == len(self.exceedances):
                    self.exceedances.append(Exceedance(SENSORS[_probe(turn)][0], due, self.ended))

    def _turn(self, due: float) -> int:
        return int((due - self.began) // EXCEEDANCE_EVERY)

    def _scan(self, due: float, random: np.random.Generator) -> str:
        values = np.round(USUAL * random.normal(1, 0.03, len(USUAL)), 2)
        values[[_probe(turn) for turn in range(self._turn(due), -1, -1)[: EXCEEDANCE_LASTS // EXCEEDANCE_EVERY]]] += 1
        moment = datetime.fromtimestamp(due, UTC).isoformat(timespec="milliseconds")
        return SCAN.replace("TIME", moment) % tuple(values.tolist())

    def _post(self, connection: HTTPConnection, rows: str) -> None:
        headers = {"Authorization": f"Token {self.token}", "Content-Type": "application/json"}
        connection.request("POST", f"/api/v1/sites/{SITE}/readings/", f"[{rows}]".encode(), headers)
        response = connection.getresponse()
        if (answer := response.read()) and response.status != 201:
            raise RuntimeError(f"A batch was answered with {response.status}: {answer[:500]!r}")


def _probe(turn: int) -> int:
    return len(TAGS) + turn % (KINDS["methane"][0] - len(TAGS))


@dataclass
class Mine:
    installation: servers.Installation
    server: servers.Server
    api: Api  # as an administrator, with paths relative to `api/v1/`
    folder: Path

    @contextmanager
    def sending(self, rate: float, most_scans: int = MOST_SCANS) -> Iterator[Sender]:
        token = self.installation.run("create_token", "--site", SITE).stdout.strip()
        sender = Sender(self.server, token, rate, most_scans)
        with _meanwhile(sender.run):
            yield sender

    @contextmanager
    def training(self) -> Iterator[None]:
        """Tunes a forecast for a second site, on the server's own worker."""
        write_export(self.folder / "other.csv", 100_000, "wide")
        _import_register(self.installation, self.folder, "other", SENSORS[: len(TAGS)])
        self.installation.run("import_readings", self.folder / "other.csv", "--site", "other")
        run = {"task": "forecast", "model": "scba", "tuner": "random", "budget_seconds": 7200}
        path = f"sites/other/jobs/{self.api.json('sites/other/training/runs/', run)['job']['id']}/"
        servers.wait_for(lambda: self.api.json(path)["state"] != "queued")
        yield
        if (job := self.api.json(path))["state"] != "running":
            raise RuntimeError(f"The training job did not last: {job}")
        self.api.json(f"{path}cancel/", {})

    @contextmanager
    def importing(self, rows: int) -> Iterator[list[float]]:
        """Into the live site, for 28 of its live sensors: a month further back each time. Yields their seconds."""
        original, seconds = self.folder / "history.csv", list[float]()
        write_export(original, rows, "wide")

        def run(stop: Event) -> None:
            for year, month in product(range(2025, 1979, -1), range(12, 0, -1)):
                path = self.folder / "earlier.csv"
                path.write_bytes(original.read_bytes().replace(str(START)[:8].encode(), f"{year}-{month:02}-".encode()))
                began = time.monotonic()
                self.installation.run("import_readings", path, "--site", SITE)
                seconds.append(time.monotonic() - began)
                if stop.is_set():
                    return

        with _meanwhile(run):
            yield seconds


@contextmanager
def serving(database: str) -> Iterator[Mine]:
    """On "sqlite", or on "postgresql" with Redis and Celery."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        installation = servers.Installation(folder / "home")
        if database == "postgresql":
            installation.variables["DATABASE_URL"] = stack.enter_context(servers.postgres())
            installation.variables["REDIS_URL"] = stack.enter_context(servers.redis())
        server = stack.enter_context(installation.serve())
        _import_register(installation, folder, SITE, SENSORS)
        try:
            yield Mine(installation, server, Api(installation, server), folder)
        finally:
            if "Traceback" in (log := server.log.read_text()) or sys.exception():
                print(log, file=sys.stderr)


def _import_register(
    installation: servers.Installation, folder: Path, site: str, sensors: list[tuple[str, str]]
) -> None:
    lines = [",".join(map(str, (tag, "", kind, *KINDS[kind][1:4]))) for tag, kind in sensors]
    (folder / "sensors.csv").write_text("\n".join(["tag,name,kind,unit,warning,alarm", *lines]), "utf-8")
    installation.run("import_sensors", folder / "sensors.csv", "--site", site)


@contextmanager
def _meanwhile(run: Callable[[Event], None]) -> Iterator[None]:
    stop = Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, stop)
        try:
            yield
        finally:
            stop.set()
        running.result()
