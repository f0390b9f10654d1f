import errno
import time
from itertools import pairwise
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.alarms.models import Alarm
from apps.feeds.connections import add_feed, change_feed
from apps.feeds.folder import portions
from apps.feeds.folder.watching import Watcher
from apps.sensors import store
from apps.sites.models import Role
from apps.sites.sites import create_site
from minesafety.refusal import Refusal
from tests.feeds.conftest import API
from tests.history import add_sensor

HEADER = "time,sensor,value\n"
CDSS = (
    "140000000001;示例煤矿;2026-03-14 08:01:00~"
    "14000000000101MN0001001A01;甲烷;工作面T1;1.62;%CH4;3;2026-03-14 08:00:01~"
    "14000000000101MN0004001A02;一氧化碳;皮带;0;ppm;128;2026-03-14 08:00:02~||"
)


def line(second, value, tag="T1"):
    return f"2026-03-14 08:00:{second:02},{tag},{value}\n"


def values(sensor):
    return store.read(sensor).values.tolist()


@pytest.fixture
def watcher(site, feed_folders):
    return Watcher(add_feed(site, "folder", None, folder="gas"))


def write(watcher, text, name="log.csv", mode="ab"):
    with (watcher.folder / name).open(mode) as file:
        file.write(text.encode() if isinstance(text, str) else text)
    while not watcher.look():
        pass


def later(watcher, monkeypatch, seconds):
    now = time.monotonic() + seconds
    with monkeypatch.context() as patch:
        patch.setattr("apps.feeds.folder.watching.time.monotonic", lambda: now)
        watcher.look()
    watcher.feed.refresh_from_db()


def test_a_cdss_file_waits_for_its_end_and_then_alarms(site, watcher):
    name, data = "140000000001_CDSS_20260314080100.txt", CDSS.encode()
    write(watcher, "140000000001;示例煤矿;2026-03-14 08:01:00~a;b~||", name.replace("CDSS", "YCBJ"))
    for part in (data[:20], data[20:-1]):
        write(watcher, part, name)
        assert not site.sensors.exists()
    write(watcher, data[-1:], name)
    assert list(site.sensors.values_list("kind", "last_value", "last_quality")) == [("methane", 1.62, 0), ("co", 0, 2)]
    assert not Alarm.objects.current().get(level="alarm").is_historical
    assert ((watcher.folder / name).read_bytes(), site.feeds.get().refused_count) == (data, 0)


def test_half_a_line_of_a_growing_log_is_never_stored(site, watcher, monkeypatch):
    sensor = add_sensor(site)
    write(watcher, HEADER + line(0, 1.25))
    write(watcher, line(1, 0.95)[:-2])
    later(watcher, monkeypatch, 600)
    assert values(sensor) == [1.25]
    write(Watcher(watcher.feed), "5\n")  # as after a restart
    assert (values(sensor), sum(sensor.chunks.values_list("count", flat=True))) == ([1.25, 0.95], 2)


def test_a_file_that_is_written_anew_with_no_last_line_end_is_read_in_full(site, watcher, monkeypatch):
    sensor = add_sensor(site)
    for first in (0, 2):
        write(watcher, HEADER + line(first, 0.11) + line(first + 1, 0.22).strip(), mode="wb")
        assert len(values(sensor)) == first + 1
        later(watcher, monkeypatch, portions.WAIT_IF_LIKELY_WHOLE)
    assert values(sensor) == [0.11, 0.22] * 2


@settings(max_examples=10)
@given(st.lists(st.integers(1, 150), max_size=4), st.booleans(), st.integers(0, 10**9))
def test_a_log_gives_the_same_readings_wherever_its_writes_end(site, watcher, cuts, is_european, number):
    text = "Gas log\n\ntime;W{0};X{0}\n" + "".join(f"14.03.2026 08:00:0{n};1,{n}5;0,{n}5\r\n" for n in range(5))
    text = text if is_european else text.replace(",", ".").replace(";", ",")
    data, edges = text.format(tag := f"{number}-{site.sensors.count()}").encode(), [0, *sorted(cuts), None]
    for start, end in pairwise(edges):
        write(watcher, data[start:end], f"{tag}.csv")
    assert values(site.sensors.get(tag=f"X{tag}")) == [0.05, 0.15, 0.25, 0.35, 0.45]


def test_valid_rows_are_stored_in_their_own_unit_and_the_others_listed(site, watcher):
    sensor = add_sensor(site)
    rows = "2026-03-14 08:00:00,T1,12000,ppm\nnoon,T1,3,%\n2126-03-14 08:00:00,T1,0,%\n2026-03-14 08:00:09,T1,2,m/s\n"
    write(watcher, "time,sensor,value,unit\n" + rows)
    assert (site.sensors.get().last_value, sensor.chunks.get().unit, site.feeds.get().refused_count) == (1.2, "ppm", 3)
    assert Alarm.objects.current().open().filter(level="alarm").exists()


def test_an_unclear_file_is_read_once_the_setting_is_given(site, watcher):
    sensor = add_sensor(site)
    write(watcher, HEADER + "03/04/2026 08:00:00,T1,0.3\n")
    assert (values(sensor), "03/04/2026" in site.feeds.get().refusals[0]["text"]) == ([], True)
    Watcher(change_feed(site.feeds.get(), None, mapping={"date_order": "dmy"})).look()
    assert values(sensor) == [0.3]


def test_a_growing_file_that_is_refused_goes_on_being_reported(site, watcher, monkeypatch):
    write(watcher, HEADER + "03/04/2026 08:00:00,T1,0.3\n")
    write(watcher, "03/04/2026 08:00:01,T1,0.3\n")
    assert site.feeds.get().refused_count == 1
    monkeypatch.setattr("apps.feeds.folder.watching.REMINDER_SECONDS", 0)
    write(watcher, "03/04/2026 08:00:02,T1,1.3\n")
    assert site.feeds.get().refused_count == 2


def test_links_and_temporary_files_are_not_read(site, watcher, tmp_path):
    (tmp_path / "log.csv").write_text(HEADER + line(0, 1))
    (watcher.folder / "link.csv").symlink_to(tmp_path / "log.csv")
    for name in ("log.csv.part", ".log.csv", "~$log.csv"):
        write(watcher, HEADER + line(0, 1), name)
    watcher.folder.rename(tmp_path / "moved")
    with pytest.raises(Refusal, match="Cannot read the folder"):
        watcher.look()
    watcher.folder.symlink_to(tmp_path)
    with pytest.raises(Refusal, match="link"):
        watcher.look()
    assert not site.sensors.exists()


def test_who_may_watch_which_folder(site, member, feed_folders, tmp_path, settings):
    def post(client, folder):
        return client.post(f"{API}/feeds/", {"kind": "folder", "folder": str(folder)}, "application/json").status_code

    other, administrator, owner = create_site("Other"), member(Role.ADMINISTRATOR), member(Role.VIEWER)
    owner.user.is_superuser = True
    owner.user.save()
    for name in ("theirs", "free"):
        (tmp_path / name).mkdir()
    theirs = [Path(add_feed(other, "folder", None, folder=str(path)).folder) for path in ("gas", tmp_path / "theirs")]
    assert (post(member(Role.ENGINEER), "gas"), post(administrator, "gas")) == (403, 201)
    (feed_folders / site.slug / "link").symlink_to(theirs[0])
    never = [*theirs, "../other/gas", "../other/new", "link", settings.HOME, settings.HOME / "files", tmp_path]
    assert {post(client, folder) for folder in never for client in (administrator, owner)} == {400}
    assert (post(administrator, tmp_path / "free"), post(owner, tmp_path / "free")) == (400, 201)


def test_a_file_that_waits_for_room_on_the_disk_says_so_and_is_then_read(site, watcher, monkeypatch):
    sensor = add_sensor(site)
    with monkeypatch.context() as patch:
        patch.setattr("tempfile.gettempdir", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        write(watcher, HEADER + line(0, 1.75))
        watcher.look()
    assert (values(sensor), "disk is full" in site.feeds.get().problem) == ([], True)
    for _ in range(2):
        watcher.look()
    assert (values(sensor), site.feeds.get().problem, site.feeds.get().refused_count) == ([1.75], "", 0)
