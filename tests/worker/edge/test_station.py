import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager

from hypothesis import given
from hypothesis import strategies as st

from benchmarks.servers import ROOT, wait_for
from tests.fire.scenes import RedDetector, write_video
from tests.worker.edge.rtsp import rtsp_camera
from worker.edge import camera as cameras
from worker.edge.briefing import Briefing, Input
from worker.edge.lines import Layout, lines_of, reading_of
from worker.edge.link import Link
from worker.edge.sensors import Sensors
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
    looked_at, started = [], Future()  # the first frame may come before `watching` has returned

    class Slow(RedDetector):
        def detect(self, picture, min_score):
            looked_at.append(picture[..., 0].max() > 200)
            wait_for(lambda: started.result().camera.has_ended)
            return super().detect(picture, min_score)

    with watching(write_video(tmp_path / "a.mp4", [False] * 29 + [True], rate=100), tmp_path, Slow()) as station:
        started.set_result(station)
        wait_for(lambda: True in looked_at)
    assert len(looked_at) <= 2 and (station.camera.seen, station.camera.dropped) == (30, 30 - len(looked_at))


def test_an_rtsp_stream_is_signalled_locally_and_rejoined_when_it_breaks(tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.setattr(cameras, "RETRY_SECONDS", 0.05)
    lamp = [sys.executable, "-S", "-c", "import sys; open(sys.argv[1], 'a').write(sys.argv[2])", str(tmp_path / "lamp")]
    with rtsp_camera() as server:
        address = f"rtsp://user:secret@127.0.0.1:{server.server_address[1]}/belt"
        with watching(address, tmp_path, program=lamp) as station:
            wait_for(lambda: server.plays > 1 and station.signal.state)
    assert (tmp_path / "lamp").read_text() == "verify"
    assert json.loads(capsys.readouterr().out)["shares"] == {"video": 1}
    assert "The camera is dead" in caplog.text and "secret" not in caplog.text


def test_a_camera_device_is_read_through_ffmpegs_drivers(tmp_path, monkeypatch):
    monkeypatch.setattr(cameras, "DRIVER", "lavfi")  # which makes pictures up
    monkeypatch.setattr(cameras, "SPELLING", "{}")
    with watching("camera:color=red:size=96x64,realtime", tmp_path) as station:
        assert wait_for(lambda: station.signal.state == "verify")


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
    [found] = Layout().rows(line)
    assert found["sensor"] == "T 1" and reading_of(found, Briefing("Asia/Shanghai").zone_info, 0) == (1000, value)


def values_read(monkeypatch, *lines):
    monkeypatch.setattr("worker.edge.sensors.lines_of", lambda *_: lines)
    sensors, briefing = Sensors(), Briefing(inputs=[Input("T", "temperature")])
    sensors.follow("", lambda: briefing, lambda: round(time.time() * 1000), None)
    return sensors._since("T", 0)[1].tolist()


def test_a_header_gives_the_columns_and_a_time_with_no_offset_is_this_computers(monkeypatch):
    now = time.localtime()
    stamp = f"{now.tm_year}/{now.tm_mon}/{now.tm_mday} {now.tm_hour}:{now.tm_min:02}"
    assert values_read(monkeypatch, "Log", "Tag\tValue\tUnit\tTime", f"t\t24,5\t°C\t{stamp}") == [24.5]
    assert values_read(monkeypatch, "Time,S,T", f"{stamp},,24.5") == [24.5]
    for line in (',T,"1,250.5"', ";T;1.250,5", ";T;1 250,5", ";T;1\xa0250,5"):
        assert values_read(monkeypatch, line) == [1250.5]
    assert Briefing().zone_info is None
    assert reading_of({"time": stamp, "value": 1}, None, 2**44)[0] == 1000 * (time.mktime(now) - now.tm_sec)


def test_a_bad_reading_is_named_and_costs_no_other(monkeypatch, caplog):
    batch = json.dumps([{"sensor": "T", "value": "hot"}, 7, {"sensor": "T", "value": 80}])
    wrong = [",T,24,5", ',T,"1,200"', "2999-01-01 08:00,T,1", "03/04/2026 08:00,T,1"]
    assert values_read(monkeypatch, *wrong, batch) == [80]
    assert all(cause in caplog.text for cause in ("not a quality", "thousands", "future", "write its time"))


def test_a_files_lines_may_end_in_any_way_and_a_half_written_one_waits(tmp_path):
    (tmp_path / "log").write_bytes("Ż,1\rb,2\r\nc,3\nd,".encode())
    lines = lines_of(str(tmp_path / "log"), threading.Event())
    assert [next(lines).strip() for _ in range(3)] == ["Ż,1", "b,2", "c,3"]
    with (tmp_path / "log").open("ab") as log:
        log.write(b"4\r")
    assert next(lines).strip() == "d,4"
