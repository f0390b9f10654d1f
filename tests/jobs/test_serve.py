import os
import signal
import time
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest

from benchmarks.servers import Installation, wait_for


def stall_once(job, folder):
    first = Path(folder, "first")
    if not first.exists():
        Path(folder, "pid").write_text(str(os.getpid()))
        Path(folder, "pid").rename(first)
        time.sleep(300)
    Path(folder, "second").touch()


@pytest.mark.parametrize("mode", ["installation", "scaled_installation"])
def test_a_killed_workers_job_is_run_again_and_ctrl_c_stops_everything(request, mode, tmp_path):
    installation = request.getfixturevalue(mode)
    with installation.serve() as server:
        assert urlopen(f"{server.url}/healthz").status == 200
        job = f"enqueue(None, '{__name__}.stall_once', 'Stall', {{'folder': {str(tmp_path)!r}}})"
        installation.run("shell", "-c", f"from apps.jobs.queue import enqueue; {job}")
        wait_for((tmp_path / "first").exists)
        psutil.Process(int((tmp_path / "first").read_text())).kill()
        wait_for((tmp_path / "second").exists)

        supervisor = psutil.Process(server.process.pid)
        workers = supervisor.children()
        assert [c.laddr.ip for c in supervisor.net_connections() if c.status == "LISTEN"] == ["127.0.0.1"]
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0
        assert len(workers) == 7 and not any(worker.is_running() for worker in workers)
        assert "Traceback" not in server.log.read_text()


def test_a_command_before_migrate_says_so_in_one_line(tmp_path):
    refused = Installation(tmp_path).run("export_alarms", "--site", "any", status=1)
    assert refused.stderr.splitlines() == ["CommandError: The database is not set up. Run the command `migrate` first."]


def test_a_wrong_option_is_one_line_with_status_1(tmp_path):
    refused = Installation(tmp_path).run("serve", "--port", "any", status=1)
    assert refused.stderr.splitlines() == ["CommandError: argument --port: invalid int value: 'any'. See --help."]
