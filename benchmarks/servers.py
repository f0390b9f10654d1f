"""Throwaway installations and servers on free loopback ports, for benchmarks and tests."""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import psutil

ROOT = Path(__file__).resolve().parent.parent
T = TypeVar("T")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition: Callable[[], T], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {seconds} s: {condition}")
        time.sleep(0.1)
    return result


def postgres_folder() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return Path(found[0]).resolve().parent if found[0] else None


@dataclass
class Service:
    url: str
    start: Callable[[], None]
    stop: Callable[[], None]  # abruptly

    @contextmanager
    def running(self) -> Iterator["Service"]:
        self.start()
        try:
            yield self
        finally:
            self.stop()

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.start()


@contextmanager
def postgres_service(disk: Path | None = None) -> Iterator[Service]:
    programs, port = postgres_folder() or Path(), free_port()
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        start = partial(
            run, "pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}"
        )
        stop = partial(run, "pg_ctl", "stop", "-m", "immediate")
        with Service(f"postgresql://test@127.0.0.1:{port}/postgres", start, stop).running() as service:
            yield service


@contextmanager
def redis_service() -> Iterator[Service]:
    """It keeps nothing when it is stopped."""
    port, processes = free_port(), []

    def start() -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        processes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, process_group=0))  # away from Ctrl-C
        wait_for(lambda: is_listening(port))

    def stop() -> None:
        with processes.pop() as process:
            process.kill()

    with Service(f"redis://127.0.0.1:{port}/0", start, stop).running() as service:
        yield service


@contextmanager
def postgres() -> Iterator[str]:
    """Yields a DATABASE_URL."""
    with postgres_service() as service:
        yield service.url


@contextmanager
def redis() -> Iterator[str]:
    """Yields a REDIS_URL."""
    with redis_service() as service:
        yield service.url


def mosquitto_program() -> str | None:
    """Debian puts it where an ordinary user's PATH does not reach."""
    return shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


@contextmanager
def mosquitto(folder: Path, port: int, anonymous: bool = True) -> Iterator[None]:
    """An MQTT broker. It keeps its sessions in `folder`, so another on the same port carries on from it."""
    lines = [f"listener {port} 127.0.0.1", f"allow_anonymous {str(anonymous).lower()}", f"user {getpass.getuser()}"]
    (folder / "mosquitto.conf").write_text("\n".join([*lines, "persistence true", f"persistence_location {folder}/\n"]))
    command = [mosquitto_program() or "mosquitto", "-c", str(folder / "mosquitto.conf")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: is_listening(port))
            yield
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    url: str
    log: Path

    @property
    def setup_link(self) -> str:
        return wait_for(lambda: re.findall(r"http://\S+/setup/\S+", self.log.read_text()))[0]

    @property
    def parts(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()

    def part(self, command: str) -> psutil.Process:
        """The supervisor's child that runs this command, such as "work files". It waits for one that is starting."""

        def find() -> Any:
            with suppress(psutil.Error):
                return next((one for one in self.parts if f" minesafety {command} " in " ".join(one.cmdline())), None)

        return wait_for(find)


@dataclass
class Installation:
    """The product as a user runs it: real processes on a data folder of their own."""

    home: Path
    variables: dict[str, str] = field(default_factory=dict)

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[Any]:
        inherited = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        environment = inherited | {"MINESAFETY_HOME": str(self.home)} | self.variables
        command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
        return subprocess.Popen(command, env=environment, **options)

    def run(self, *arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
        output, errors = process.communicate()
        if process.returncode != status:
            raise RuntimeError(f"{arguments} ended with status {process.returncode}:\n{errors}")
        return subprocess.CompletedProcess(process.args, status, output, errors)

    @contextmanager
    def serve(self, *arguments: object, port: int = 0) -> Iterator[Server]:
        port = port or free_port()
        self.home.mkdir(parents=True, exist_ok=True)
        log = self.home / f"serve-{time.time_ns()}.log"
        with log.open("a") as output:
            # In a session of its own, as a service is. Linux shares the processor out between sessions.
            options = {"stdout": output, "stderr": output, "start_new_session": True}
            process = self.start("serve", "--no-browser", "--port", port, *arguments, **options)
        try:
            wait_for(lambda: "is running" in log.read_text() or process.poll() is not None, 600)
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            yield Server(process, f"http://127.0.0.1:{port}", log)
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait()
