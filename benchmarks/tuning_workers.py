"""The same tuning run on one Celery worker and on two, with throwaway PostgreSQL and Redis. Needs two idle cores.

python -m benchmarks.tuning_workers DATA/longwall
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen
from typing import Any
from urllib.request import Request, urlopen

from benchmarks import servers

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Studio:
    """The training API of one site, as a script would call it."""

    def __init__(self, installation: servers.Installation, server: servers.Server, site: str) -> None:
        installation.run("shell", "-c", "User.objects.create(username='engineer', is_superuser=True)")
        self.token = installation.run("create_token", "--user", "engineer").stdout.strip()
        self.url = f"{server.url}/api/v1/sites/{site}/training/"

    def call(self, path: str, body: dict[str, Any] | None = None) -> Any:
        headers = {"Authorization": f"Token {self.token}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        with urlopen(Request(self.url + path, content, headers)) as response:
            return json.load(response)

    def trials(self, run: int, state: str = "") -> list[dict[str, Any]]:
        trials = self.call(f"runs/{run}/trials/?page_size=1000")["results"]
        return [trial for trial in trials if state in ("", trial["state"])]

    def cancel(self, run: int) -> int:
        """Returns the version that the run keeps."""
        self.call(f"runs/{run}/cancel/", {})
        return servers.wait_for(lambda: self.call(f"runs/{run}/")["version"])

    def finish(self, run: int) -> None:
        while (job := self.call(f"runs/{run}/")["job"])["state"] in ("queued", "running"):
            time.sleep(0.5)
        if job["state"] != "done":
            raise RuntimeError(job)


@contextmanager
def train_worker(installation: servers.Installation, *options: str) -> Iterator[Popen[Any]]:
    process = installation.start("work", "train", *options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def time_run(studio: Studio, request: dict[str, Any]) -> tuple[float, float]:
    """Seconds from the request to the end, and the seconds of all its trials added up."""
    started = time.monotonic()
    studio.finish(run := studio.call("runs/", request)["id"])
    return time.monotonic() - started, sum(trial["seconds"] for trial in studio.trials(run))


def warm_up(studio: Studio, request: dict[str, Any], workers: int) -> None:
    """Trains until every worker has imported torch and taken a trial, so that the clock counts none of that."""
    run = studio.call("runs/", request | {"budget_seconds": 3600})["id"]
    servers.wait_for(lambda: len(studio.trials(run, "running")) == workers)
    started = len(studio.trials(run))
    servers.wait_for(lambda: all(trial["state"] == "done" for trial in studio.trials(run)[:started]))
    studio.cancel(run)
    servers.wait_for(lambda: not studio.trials(run, "running"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=40)
    options = parser.parse_args()
    # Random search asks for the same configurations whenever results arrive, so both runs do nearly the same work.
    request = {"task": "forecast", "model": "mlp", "tuner": "random", "until": "2017-09-25"}
    with tempfile.TemporaryDirectory() as home, servers.postgres() as database, servers.redis() as broker:
        installation = servers.Installation(Path(home), {"DATABASE_URL": database, "REDIS_URL": broker} | ONE_THREAD)
        installation.run("migrate")
        installation.run("import_sensors", options.folder / "sensors.csv", "--site", "longwall")
        installation.run("import_readings", options.folder / "readings-2017.csv", "--site", "longwall")
        with installation.serve("--train-workers", 0) as server, train_worker(installation):
            studio = Studio(installation, server, "longwall")
            warm_up(studio, request, 1)
            one = time_run(studio, request | {"trial_limit": options.trials})
            with train_worker(installation):
                warm_up(studio, request, 2)
                two = time_run(studio, request | {"trial_limit": options.trials})
    print("workers,seconds,trial_seconds,share_of_one")
    for workers, (seconds, trial_seconds) in enumerate((one, two), 1):
        print(f"{workers},{seconds:.1f},{trial_seconds:.1f},{seconds / one[0]:.2f}")


if __name__ == "__main__":
    main()
