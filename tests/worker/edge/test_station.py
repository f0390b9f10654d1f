import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.servers import ROOT, wait_for
from tests.fire.scenes import RedDetector, write_video
from tests.worker.edge.rtsp import rtsp_camera
from worker.edge import camera as cameras
from worker.edge.briefing import Briefing
from worker.edge.link import Link
from worker.edge.sensors import reading_of, rows_of
from worker.edge.signals import Signal
from worker.edge.station import Station


@contextmanager
def watching(source, folder, detector=None, program=()):
    stop = threading.Event()
    camera = cameras.Camera(str(source), stop)
    station = Station(camera, detector or RedDetector(), Link(None, folder, Briefing()), Signal(list(program)))
    loop = threading.Thread(target=station.run, args=[stop])
    camera.start()
    loop.start()
    try:
        yield station
    finally:
        stop.set()
        loop.join()
        station.signal.close()


def test_it_drops_frames_rather_than_falling_behind(tmp_path):
    looked_at = []

    class Slow(RedDetector):
        def detect(self, picture, min_score):
            looked_at.append(picture[..., 0].max() > 200)
            wait_for(lambda: station.camera.has_ended, 20)
            return super().detect(picture, min_score)

    with watching(write_video(tmp_path / "a.mp4", [False] * 29 + [True], rate=100), tmp_path, Slow()) as station:
        wait_for(lambda: True in looked_at, 20)
    assert len(looked_at) <= 2 and (station.camera.seen, station.camera.dropped) == (30, 30 - len(looked_at))


def test_an_rtsp_stream_is_signalled_locally_and_rejoined_when_it_breaks(tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.setattr(cameras, "RETRY_SECONDS", 0.05)
    lamp = [sys.executable, "-S", "-c", "import sys; open(sys.argv[1], 'a').write(sys.argv[2])", str(tmp_path / "lamp")]
    with rtsp_camera() as server:
        address = f"rtsp://user:secret@127.0.0.1:{server.server_address[1]}/belt"
        with watching(address, tmp_path, program=lamp) as station:
            wait_for(lambda: server.plays > 1 and station.signal.state, 30)
    assert (tmp_path / "lamp").read_text() == "verify"
    assert json.loads(capsys.readouterr().out)["shares"] == {"video": 1}
    assert "The camera is dead" in caplog.text and "secret" not in caplog.text


def test_a_camera_device_is_read_through_ffmpegs_drivers(tmp_path, monkeypatch):
    monkeypatch.setattr(cameras, "DRIVER", "lavfi")  # which makes pictures up
    monkeypatch.setattr(cameras, "SPELLING", "{}")
    with watching("camera:color=red:size=96x64,realtime", tmp_path) as station:
        assert wait_for(lambda: station.signal.state == "verify", 20)


def test_the_command_needs_neither_torch_nor_django_and_decides_from_piped_readings(tmp_path):
    block = "import sys; sys.modules.update(torch=None, django=None); from minesafety.cli import main; main()"
    video = write_video(tmp_path / "a.mp4", [False] * 100, rate=2)
    command = [sys.executable, "-c", block, "edge", video, "--readings", "-", "--sensor", "T=temperature"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | {"MINESAFETY_HOME": str(tmp_path)}, **pipes) as edge:
        assert "Watching" in edge.stderr.readline()
        for ago in range(600, -1, -5):
            moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - ago))
            print(f"{moment},T,{25 + 30 * (ago < 20)}", file=edge.stdin, flush=True)
        signal = json.loads(edge.stdout.readline())
        edge.terminate()
        assert edge.wait() == 0
    assert (signal["signal"], signal["shares"]) == ("fire", {"temperature": 1})


@given(st.floats(-1e4, 1e4), st.sampled_from(["{t},T 1,{v}\r\n", "{t}; T 1; {comma};GOOD", "{t}\tT 1\t{v}", "{json}"]))
def test_a_reading_is_understood_however_it_is_written(value, form):
    row = {"time": "1970-01-01T08:00:01", "sensor": "T 1", "value": value}
    line = form.format(t=row["time"], v=value, comma=str(value).replace(".", ","), json=json.dumps([row]))
    [found] = rows_of(line)
    assert reading_of(found, Briefing("Asia/Shanghai").zone_info, 0) == ("T 1", 1000, value)


def test_a_decimal_comma_among_commas_is_not_misread():
    with pytest.raises(ValueError, match="5"):
        reading_of(rows_of(",T,24,5")[0], Briefing().zone_info, 0)
