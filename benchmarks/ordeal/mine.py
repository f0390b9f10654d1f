"""The server under test, and one round of work in which something befalls it."""

import json
import shutil
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

import psutil

from benchmarks import servers
from benchmarks.client import Api
from benchmarks.ordeal import crew
from benchmarks.ordeal.audit import Finding, audit
from benchmarks.ordeal.crew import LOGGED, PATIENCE_SECONDS, SITE, Crew

# Each activity, and the parts beside the web server that it rests on. The first does its work.
PARTS = {
    "import": ("work files",),
    "intake": ("feeds", "watchdog"),
    "tuning": ("work train", "scheduler", "work live"),
    "report": ("work reports",),
}
SETTINGS = "--settings=benchmarks.ordeal.settings"
FIRST_COST = 0.5  # processor seconds, taken for a job until one has been timed
INTAKE_SECONDS = 0.5  # within which a blow to intake falls
SET_UP = """
from django.core.management import call_command
call_command("import_sensors", {folder!r} + "/sensors.csv", site={site!r})
call_command("import_curves", {folder!r} + "/curves.csv", site={site!r}, dataset={curves!r})
call_command("add_feed", "--folder", {folder!r} + "/logger", site={site!r})
"""
LABELS = """
import json
from apps.anomalies.models import Label
print(json.dumps(list(Label.objects.values_list("episode", flat=True))))
"""


class Mine:
    def __init__(self, stack: ExitStack, is_scaled: bool, migrated: Path | None, disk: Path | None) -> None:
        folder, own = (Path(stack.enter_context(tempfile.TemporaryDirectory(dir=place))) for place in (None, disk))
        (own / "scratch").mkdir()
        # No bytecode, which a limit on the size of files would cut short.
        variables = {"TMPDIR": str(own / "scratch"), "PYTHONDONTWRITEBYTECODE": "1"}
        self.installation = servers.Installation(own / "home", variables)
        if migrated:
            shutil.copytree(migrated, self.installation.home)
        if is_scaled:
            self.postgres = stack.enter_context(servers.postgres_service(disk))
            self.redis = stack.enter_context(servers.redis_service())
            self.installation.variables |= {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url}
        self._port, self._serving = servers.free_port(), stack.enter_context(ExitStack())
        self._start()
        (folder / "logger").mkdir()
        (folder / "sensors.csv").write_text(crew.register(), "utf-8")
        (folder / "curves.csv").write_text(crew.curves(), "utf-8")
        self.shell(SET_UP.format(folder=str(folder), site=SITE, curves=crew.CURVES))
        self.crew = Crew(Api(self.installation, self.server), folder / "logger" / "log.csv")
        self._costs: dict[str, list[float]] = defaultdict(list)  # by activity: the processor seconds of each job

    def shell(self, code: str) -> str:
        return self.installation.run("shell", "--no-imports", "-c", code).stdout

    def kill(self, part: str) -> None:
        """With SIGKILL. Returns once it runs again. The supervisor is started here, as a service manager would."""
        if part == "supervisor":
            orphans = self.server.parts
            self.server.process.kill()
            self._serving.close()
            self._start()
            servers.wait_for(lambda: not any(map(_lives, orphans)))
        else:
            self.server.part(part).kill()
        self.wait_for_heartbeats("" if part == "supervisor" else part.removeprefix("work "))

    def wait_for_heartbeats(self, name: str = "") -> None:
        """Of the part with this name, or of all. The web server has none, but must answer."""
        since = datetime.now(UTC)

        def have_come() -> bool:
            parts = [part for part in self.crew.json("server/")["parts"] if name in ("", part["name"])]
            return all(part["seen_at"] and datetime.fromisoformat(part["seen_at"]) > since for part in parts)

        outwait(have_come)

    def round(self, activity: str = "intake", share: float = 0, blow: Callable[[], object] = bool) -> list[str]:
        """All four activities at once. The blow falls when about this share of one is done.

        Returns once all has been made good, with the activities whose jobs were running just before the blow.
        """
        people, struck, over = self.crew, Event(), Event()
        starts = {"tuning": people.start_tuning, "report": people.start_report, "import": people.start_import}
        workers = {name: self.server.part(PARTS[name][0]) for name in starts}
        idle = {name: _cpu(worker) for name, worker in workers.items()}
        with ThreadPoolExecutor(7) as pool:
            try:
                tasks = [pool.submit(self._feed, activity == "intake", struck, over)]
                jobs = {name: pool.submit(start) for name, start in starts.items()}
                if activity in jobs:
                    due = idle[activity] + share * statistics.median(self._costs[activity] or [FIRST_COST])
                    self._wait_for_work(workers[activity], due, jobs[activity].result())
                tasks += [pool.submit(task) for task in (people.label, people.answer, people.log)]
                time.sleep(share * INTAKE_SECONDS * (activity == "intake"))
                before = people.states()
                blow()
                struck.set()
                ids = {job.result() for job in jobs.values()}
                outwait(lambda: ids <= {job for job, state in people.states().items() if state == "done"})
            finally:
                over.set()
            for task in tasks:
                task.result()
        for name in (name for name, worker in workers.items() if _lives(worker)):
            self._costs[name].append(_cpu(workers[name]) - idle[name])
        for _ in range(4):  # a whole exceedance, however short the round was
            people.scan()
        outwait(self._has_read_the_log)
        return [name for name, job in jobs.items() if before.get(job.result()) == "running"]

    def audit(self) -> dict[str, Finding]:
        held = Counter(json.loads(self.shell(LABELS)))
        return audit(self.crew, held - Counter(held.keys()))

    @property
    def tracebacks(self) -> list[str]:
        logs = (log.read_text("utf-8") for log in sorted(self.installation.home.glob("serve-*.log")))
        return [log for log in logs if "Traceback" in log]

    def _start(self) -> None:
        self.server = self._serving.enter_context(self.installation.serve(SETTINGS, port=self._port))

    def _feed(self, is_pressed: bool, struck: Event, over: Event) -> None:
        """When intake is to be hit, a batch is always under way."""
        began = time.monotonic()
        while not over.is_set():
            self.crew.scan()
            over.wait(0 if is_pressed and not struck.is_set() else 0.3 + (time.monotonic() - began) / 5)

    def _wait_for_work(self, worker: psutil.Process, seconds: float, job: int) -> None:
        """By the worker's processor time, so that a busy machine does not move the moment."""
        for step in count(1):
            if _cpu(worker) >= seconds or (step % 100 == 0 and self.crew.states()[job] == "done"):
                return
            time.sleep(0.01)

    def _has_read_the_log(self) -> bool:
        stored = self.crew.call(f"readings.csv?sensor={LOGGED}").splitlines()[1:]
        return len(stored) >= len(self.crew.ledger.readings[LOGGED])


def outwait(condition: Callable[[], Any]) -> Any:
    """It asks ever more seldom, or on a busy machine the asking would starve the work."""
    began = time.monotonic()
    while not (result := condition()):
        if (waited := time.monotonic() - began) > PATIENCE_SECONDS:
            raise TimeoutError(f"The server has not recovered: {condition}")
        time.sleep(min(0.2 + waited / 5, 5))
    return result


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def working_mine(is_scaled: bool, migrated: Path | None = None, disk: Path | None = None) -> Iterator[Mine]:
    """On SQLite, or else on PostgreSQL with Redis and Celery. It may start from a copy of a data folder.

    The database, the data folder and the server's temporary files all lie under `disk`.
    """
    with ExitStack() as stack:
        yield Mine(stack, is_scaled, migrated, disk)
