import signal
import time
from pathlib import Path

import pytest

from benchmarks.servers import Installation, wait_for


def stall(job, started):
    Path(started).touch()
    time.sleep(300)


@pytest.mark.parametrize("mode", ["installation", "scaled_installation"])
def test_ctrl_c_stops_everything_and_a_running_job_waits_for_the_next_start(request, mode, tmp_path):
    installation, started = request.getfixturevalue(mode), tmp_path / "started"
    with installation.serve() as server:
        job = f"enqueue(None, '{__name__}.stall', 'Stall', {{'started': {str(started)!r}}})"
        installation.run("shell", "-c", f"from apps.jobs.queue import enqueue; {job}")
        wait_for(started.exists)
        parts = server.parts
        listening = [one.laddr.ip for part in parts for one in part.net_connections() if one.status == "LISTEN"]
        server.process.send_signal(signal.SIGINT)
        assert (server.process.wait(30), listening) == (0, ["127.0.0.1"])
        assert len(parts) == 9 and not any(part.is_running() for part in parts)
        assert "Traceback" not in server.log.read_text()
    shown = installation.run("shell", "-c", "print(Job.objects.values_list('state', 'deaths').get(title='Stall'))")
    assert shown.stdout.endswith("('queued', 0)\n")


def test_a_command_before_migrate_says_so_in_one_line(tmp_path):
    refused = Installation(tmp_path).run("export_alarms", "--site", "any", status=1)
    assert refused.stderr.splitlines() == ["CommandError: The database is not set up. Run the command `migrate` first."]


def test_a_wrong_option_is_one_line_with_status_1(tmp_path):
    refused = Installation(tmp_path).run("serve", "--port", "any", status=1)
    assert refused.stderr.splitlines() == ["CommandError: argument --port: invalid int value: 'any'. See --help."]
