"""docker-compose.yml without Docker: its commands and health checks, as real processes on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import yaml

from apps.jobs.models import Lane
from apps.operations.management.commands.serve import parts
from benchmarks import servers
from benchmarks.servers import ROOT, free_port, is_listening, wait_for
from tests.conftest import require

TEXT = (ROOT / "docker-compose.yml").read_text("utf-8")
VARIABLE = re.compile(r"\$\{(\w+)(?::([-?])([^}]*))?\}")
PROGRAMS = {"minesafety": [sys.executable, str(ROOT / "manage.py")], "python": [sys.executable]}


def services(**given):
    """As Compose reads them with these variables in .env."""
    return yaml.safe_load(VARIABLE.sub(lambda found: str(given.get(found[1], found[3] or "")), TEXT))["services"]


def note_lane(job, folder):
    Path(folder, job.lane).touch()


def test_it_has_a_service_for_each_part_of_serve_and_they_share_the_data_folder():
    ours = [service for service in services().values() if "build" in service]
    commands = {" ".join(service["command"]).partition(" --")[0] for service in ours}
    assert commands == {"migrate", "web", *parts()}
    home = re.search(r"MINESAFETY_HOME=(\S+)", (ROOT / "Dockerfile").read_text("utf-8"))[1]
    assert all(f"data:{home}" in service["volumes"] and "hostname" not in service for service in ours)


def test_it_has_no_secret_of_its_own_and_opens_one_port_to_this_machine_alone():
    assert {found[2] for found in VARIABLE.finditer(TEXT) if "PASSWORD" in found[1]} == {"?"}
    given = services(POSTGRES_PASSWORD="one", REDIS_PASSWORD="two")
    passwords = {value for one in given.values() for name, value in one["environment"].items() if "PASS" in name}
    assert passwords == {"one"} and given["redis"]["command"][-2:] == ["--requirepass", "two"]
    assert [port for one in given.values() for port in one.get("ports", [])] == ["127.0.0.1:8000:8000"]
    assert re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text("utf-8"), re.MULTILINE) == ["10001"]


class Machine:
    """Stands in for the engine: it puts loopback ports in place of the network's names, and a folder for the volume."""

    def __init__(self, folder, database, stack):
        self.folder, self.database, self.stack = folder, database, stack
        self.port, self.redis_port = free_port(), free_port()
        self.services = services(POSTGRES_PASSWORD="one", REDIS_PASSWORD="two", MINESAFETY_PORT=self.port)

    def spawn(self, name, command, log="others"):
        variables = {key: value or "" for key, value in self.services[name]["environment"].items()}
        if "DATABASE_URL" in variables:
            variables["DATABASE_URL"] = self.database
            variables["REDIS_URL"] = variables["REDIS_URL"].replace("@redis:6379", f"@127.0.0.1:{self.redis_port}")
        variables |= {"MINESAFETY_HOME": str(self.folder / "home"), "PGPORT": str(urlsplit(self.database).port)}
        variables["PATH"] = f"{servers.postgres_folder()}{os.pathsep}{os.environ['PATH']}"
        program, *arguments = (word.replace("0.0.0.0", "127.0.0.1") for word in command)
        port = str(self.redis_port)
        words = PROGRAMS | {"redis-cli": ["redis-cli", "-p", port]}
        words["redis-server"] = ["redis-server", "--bind", "127.0.0.1", "--port", port]
        with (self.folder / f"{log}.log").open("ab") as output:
            command = [*words.get(program, [program]), *arguments]
            process = subprocess.Popen(
                command, env=os.environ | variables, cwd=self.folder, stdout=output, stderr=output
            )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def up(self, name):
        service = self.services[name]
        return self.spawn(name, ["minesafety"] * ("build" in service) + service["command"], log=name)

    def healthy(self, *names):
        checks = {name: self.spawn(name, self.services[name]["healthcheck"]["test"][1:]) for name in names}
        return {name for name, check in checks.items() if check.wait() == 0}

    def log(self, name):
        return (self.folder / f"{name}.log").read_text("utf-8")

    def health(self):
        with urlopen(f"http://127.0.0.1:{self.port}/healthz") as response:
            return json.load(response)


def test_its_commands_run_every_lane_and_pass_their_health_checks(tmp_path):
    require(servers.postgres_folder(), "PostgreSQL")
    require(shutil.which("redis-server"), "Redis")
    with servers.postgres() as database, ExitStack() as stack:
        machine = Machine(tmp_path, database, stack)
        redis = machine.up("redis")
        wait_for(lambda: machine.healthy("postgres", "redis") == {"postgres", "redis"})
        assert machine.up("migrate").wait() == 0, machine.log("migrate")
        assert not machine.healthy("web", "train")

        running = {name: machine.up(name) for name in machine.services.keys() - {"postgres", "redis", "migrate"}}
        jobs = (
            "from apps.jobs.models import Lane; from apps.jobs.queue import enqueue\n"
            f"for lane in Lane: enqueue(None, '{__name__}.note_lane', lane, {{'folder': {str(tmp_path)!r}}}, lane=lane)"
        )
        assert machine.spawn("migrate", ["minesafety", "shell", "--no-imports", "-c", jobs]).wait() == 0
        wait_for(lambda: all((tmp_path / lane).exists() for lane in Lane) and is_listening(machine.port))
        wait_for(lambda: {name for name, state in machine.health().items() if state != "ok"} <= {"status", "disk"})
        assert machine.healthy(*running) == running.keys()
        with urlopen(re.search(r"http://\S+/setup/\S+", machine.log("web"))[0]) as page:
            assert b'type="password"' in page.read()

        redis.kill()
        redis.wait()
        assert machine.health()["queue"] == "failed" and machine.healthy("web", "redis") == {"web"}
        for name in ("web", "watchdog", "feeds", "scheduler"):
            running[name].terminate()
            assert running[name].wait(30) == 0 and "Traceback" not in machine.log(name)
