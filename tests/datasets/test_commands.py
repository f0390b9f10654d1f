import csv
import time

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.alarms.revisions import revise
from apps.datasets import uploads
from apps.datasets.amendments import refresh_statistics
from apps.datasets.datasets import get_dataset, get_or_create_dataset
from apps.datasets.models import Import
from apps.sensors import store
from apps.sensors.readings import Quality, Readings
from apps.sensors.register import change_sensor
from apps.sites.models import Site
from apps.sites.sites import create_site
from minesafety.refusal import Refusal
from minesafety.tables import csv_text
from tests.datasets.conftest import Commands
from tests.datasets.files import REGISTER, WIDE, minutes
from tests.datasets.layouts.test_chinese_uploads import live

VALUES = [("08:00", "T1", 0.42), ("08:00", "T2", 0.3), ("08:01", "T1", 1.62), ("08:01", "T2", 0.31)]
ALARMS = [("T1", "08:01", 1.62)]


@pytest.mark.parametrize("order", ["register first", "readings first", "together"])
def test_register_and_readings_in_any_order(command, write, order):
    files = [write(WIDE.replace("T2", "T2 (%CH4)").replace("0.31", "0.6")), write(REGISTER, "sensors.csv")]
    for step in {"register first": [files[1:], files[:1]], "readings first": [files[:1], files[1:]]}.get(
        order, [files]
    ):
        command("import_readings", *step)
    assert command.alarms() == ALARMS
    assert not any(sensor.needs for sensor in command.site.sensors.all())


def test_a_register_says_which_readings_its_limits_reach(command, write):
    command("import_readings", write(WIDE))
    said = command("import_sensors", write("tag,kind,unit,warning,alarm\nT1,methane,%,2,3\n", "lax.csv"))
    assert "The limits of T1 apply to all history" in said
    strict = write("tag,warning,alarm\nT1,0.8,1\n", "strict.csv")
    said = command("import_sensors", strict)
    assert "hold after 2026-03-14T08:01:00" in said and "--correction" in said and not command.alarms()
    assert "Alarms found: 1; superseded: 0" in command("import_sensors", strict, "--correction")
    assert command.alarms() == ALARMS


def test_a_blank_cell_erases_no_limit_and_a_bad_row_changes_nothing(command, write):
    command("import_sensors", write(REGISTER))
    command("import_sensors", write("Tag;Name;Kind;Unit;Warning;Alarm\nt1;;;;;0,9 %\n"))
    with pytest.raises(CommandError, match="Row 3: T2: the warning limit 2 must be below"):
        command("import_sensors", write("tag,warning,alarm\nT1,0.1,0.2\nT2,2,1\nT3,,\n"))
    with pytest.raises(CommandError, match="Row 2, column “alarm”: “high” is not a number"):
        command("import_sensors", write("tag,warning,alarm\nT1,0.1,high\n"))
    with pytest.raises(CommandError, match="not a sensor register"):
        command("import_sensors", write(WIDE))
    rows = command.site.sensors.values_list("tag", "name", "kind", "warning", "alarm")
    assert list(rows) == [("T1", "Face", "methane", 0.8, 0.9), ("T2", "Return", "methane", 0.8, 1)]


def test_a_kind_that_we_lack_keeps_its_limits_and_needs_attention(command, write):
    assert "“H2S” is not one of the kinds" in command("import_sensors", write("tag,kind,unit,alarm\nS,H2S,ppm,6.6\n"))
    assert (command.site.sensors.get().needs, command.site.sensors.get().alarm) == ("Kind unknown", 6.6)


@pytest.mark.parametrize(("unit", "value"), [("%", 1), ("%LEL", 20), ("ppm", 10_000)])
def test_a_reading_at_the_limit_alarms_in_every_unit(command, write, unit, value):
    command("import_readings", write(REGISTER, "sensors.csv"), write(f"time,T1 ({unit})\n{minutes(1, value)}"))
    assert command.alarms() == [("T1", "00:00", 1)]


def test_a_later_unit_never_relabels_earlier_readings(command, write):
    command("import_readings", write(WIDE))
    command("import_readings", write(f"time,T1 (%LEL)\n{minutes(1, 8)}"))
    assert command.values() == [("00:00", "T1", 0.4), *VALUES]
    assert command.alarms() == ALARMS


def test_one_bad_file_stores_nothing_of_any(command, write, own_files_folder):
    files = [write(REGISTER, "a.csv"), write(WIDE, "b.csv"), write(WIDE.replace("08:01", "08:61"), "c.csv")]
    with pytest.raises(CommandError, match=r"c.csv: Row 3, column “time”: “2026-03-14 08:61:00” is not a date"):
        command("import_readings", *files)
    assert (command.values(), command.site.sensors.count(), Import.objects.count()) == ([], 0, 0)
    assert not list(own_files_folder.rglob("*.zst"))


def test_a_question_names_its_option(command, write):
    path = write("time,T1\n03/04/2026 08:00,0.4\n")
    with pytest.raises(CommandError, match="--date-order dmy"):
        command("import_readings", path)
    command("import_readings", path, "--date-order", "mdy", "--hold-seconds", 600)
    assert command("export_readings")[0][0] == "2026-03-04T08:00:00+00:00"
    assert command.site.sensors.get().hold_seconds == 600


def test_the_same_file_twice_changes_nothing_and_overlaps_keep_both_values(command, write):
    command("import_readings", write(REGISTER, "sensors.csv"), write(WIDE))
    assert "Nothing changed" in command("import_readings", write(WIDE, "copy.csv"))
    assert command.values() == VALUES
    said = command("import_readings", write(WIDE.replace("1.62", "0.2")))
    assert "1 conflict" in said
    assert "T1 at 2026-03-14T08:01:00+00:00: 0.2 % and 1.62 %" in said
    assert (len(command.values()), command.alarms()) == (5, ALARMS)


def test_unreadable_rows_are_counted_and_listed(command, write):
    assert "1 row could not be read" in command("import_readings", write(f"time,T1\n=now(),1.7\n{minutes(20)}"))
    assert command("export_unreadable", "export.csv") == [
        ["export.csv", "2", "time", "'=now()", "is not a date and time"]
    ]


def test_withdraw_reread_and_undo(command, write):
    command("import_readings", write(REGISTER, "sensors.csv"), write(WIDE))
    command("withdraw_import", "export.csv", "--reason", "wrong mine")
    assert (command.values(), command.alarms()) == ([], [])
    command("undo_import", "export.csv")
    assert (command.values(), command.alarms()) == (VALUES, ALARMS)
    command("reread_import", "export.csv", "--timezone", "Europe/Warsaw", "--unit", "T2=%LEL")
    assert command.values()[:2] == [("07:00", "T1", 0.42), ("07:00", "T2", 0.015)]
    assert command.alarms() == [("T1", "07:01", 1.62)]
    command("undo_import", "export.csv")
    assert (command.values(), command.alarms()) == (VALUES, ALARMS)
    trail = [(row[3], row[5]) for row in command("export_imports") if row[2] == "export.csv"]
    assert trail == [("imported", ""), ("withdrawn", "wrong mine"), ("undone", ""), ("reread", ""), ("undone", "")]
    with pytest.raises(CommandError, match="sensor register"):
        command("withdraw_import", "sensors.csv")


def test_statistics_follow_a_sensor_that_proves_to_alarm_on_low_values(command, write, run_jobs):
    command("import_readings", write("time,S max,S min,V max,V min\n2026-03-14 08:00,20.9,17,3,0.1\n"))
    command("import_sensors", write("tag,kind,unit,warning,alarm\nS,o2,%,20,19.5\n", "sensors.csv"))
    assert (command.alarms(), command.values()[1][2]) == ([("S", "08:00", 17)], 3)
    change_sensor(command.site.sensors.get(tag="V"), None, kind="air_speed")
    for _ in range(2):
        refresh_statistics(None)
        run_jobs()
    assert command.values()[1][2] == 0.1
    assert [row[3] for row in command("export_imports")].count("reread") == 2


def test_a_failed_reread_leaves_the_readings(command, write):
    command("import_readings", write(REGISTER, "sensors.csv"), write(WIDE))
    with pytest.raises(CommandError, match="do not convert"):
        command("reread_import", "export.csv", "--unit", "T2=°F")
    Import.objects.filter(name="export.csv").update(sha256="0" * 64)
    with pytest.raises(CommandError, match="no longer matches its hash"):
        command("reread_import", "export.csv")
    assert command.values() == VALUES


def test_a_file_that_grows_meanwhile_is_stored_as_it_was_kept(command, write, monkeypatch):
    def receive_then_append(*arguments, receive=uploads.receive):
        upload = receive(*arguments)
        write(WIDE + "2026-03-14 08:02:00,0.")
        return upload

    monkeypatch.setattr(uploads, "receive", receive_then_append)
    command("import_readings", write(WIDE))
    assert command.values() == VALUES


def test_many_minute_files_make_one_import(command, write):
    command("import_readings", *(write(live(minute), f"1_CDSS_2026031408{minute:02}00.txt") for minute in range(12)))
    assert (len(command.values()), Import.objects.count()) == (12, 1)


TAGS = st.sampled_from(["001040", "1040", "T1", "t1", "=T2", "-5", "回风 T3", 'a,"b"', "Total", "max"])
READING = st.tuples(
    st.integers(1_600_000_000_000, 1_800_000_000_000),
    st.one_of(st.floats(-900, 900), st.just(float("nan"))),
    st.sampled_from(Quality),
)


@settings(max_examples=20)
@given(st.dictionaries(TAGS, st.lists(READING, min_size=1, max_size=8), min_size=1, max_size=4))
def test_export_then_import_is_the_identity(db, write, sensors):
    first, second = (Commands(create_site(f"mine {time.time_ns()} {n}", "Europe/Warsaw")) for n in "ab")
    with revise(first.site, "test") as draft:
        source = draft.source("test")
        for tag, rows in sensors.items():
            rows = [(t, v, max(q, Quality.BAD) if np.isnan(v) else q) for t, v, q in rows]
            draft.add(source, draft.sensor(tag), Readings.of(*zip(*rows, strict=True)))
    exported = first.output("export_readings")
    second("import_readings", write(exported))
    assert second.output("export_readings") == exported


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([1000, 100_000]))
def test_no_summary_of_an_import_loses_its_maximum(db, write, seed, buckets):
    random, command = np.random.default_rng(seed), Commands(create_site(f"mine {time.time_ns()}"))
    times, values = 1_773_475_200 + random.permutation(3000) * 7, random.random(3000).round(4)
    command("import_readings", write("time,T1\n" + csv_text(zip(times.tolist(), values.tolist(), strict=True))))
    start, end = int(times.min()) * 1000, int(times.max()) * 1000 + 1
    summary = store.summarise(command.site.sensors.get(), start, end, 100_000 // buckets)
    assert summary.readings.values.max() == values.max()


def test_a_killed_import_leaves_nothing_and_can_be_repeated(installation, write):
    rows = "".join(f"{1_773_475_200 + second},0.3,0.4\n" for second in range(100_000))
    arguments = ["import_readings", str(write(f"time,T1,T2\n{rows}")), "--site", "mine"]
    kill = "from apps.sensors import store; import os; store.survey = lambda *_: os._exit(9)"
    script = f"{kill}; from django.core.management import call_command; call_command(*{arguments!r})"
    installation.run("shell", "-c", script, status=9)
    export = ["export_readings", "--site", "mine", "--to", "2026-03-14T08:01"]
    assert installation.run(*export).stdout == "time,sensor,value,quality\n"
    installation.run(*arguments)
    assert len(installation.run(*export).stdout.splitlines()) == 121


def test_data_sets_live_in_the_workspace_unless_a_site_is_named(site):
    dataset, created = get_or_create_dataset("events", "curves")
    assert (dataset.site.slug, created) == ("workspace", True)
    assert get_dataset("events", "curves") == dataset
    with pytest.raises(Refusal, match="no data set “events” in Test mine"):
        get_dataset("events", "curves", site.slug)
    with pytest.raises(Refusal, match="is for curves"):
        get_or_create_dataset("events", "faults")


def test_the_sample_exports(shared, db):
    inputs = shared / "inputs"
    expected = list(csv.reader((inputs / "expected.csv").read_text().splitlines()))[1:]
    for path in (inputs / "same").iterdir():
        command = Commands(create_site(path.name))
        command("import_readings", path)
        assert command("export_readings") == expected, path.name
    for name, cause in {"*CDSS*": r"\|\|", "day*": "ambiguous", "header*": "no readings", "no-*": "no time"}.items():
        with pytest.raises(CommandError, match=cause):
            command("import_readings", next((inputs / "refuse").glob(name)))
    assert command("export_readings") == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("historian-text.csv", "0.4 good,bad,bad,0.5 good"),
        ("quality-192.csv", "0.4 good,0 bad,0.45 uncertain,0.5 good"),
        ("*CDSS*", "1.62 good,2 calibration,0.31 good,0 bad"),
        ("clock-goes-back.csv", "0.1 good,0.2 good,0.3 good,0.4 good,0.5 good,0.6 good"),
    ],
)
def test_the_special_sample_exports(shared, command, name, expected):
    command("import_readings", next((shared / "inputs/special").glob(name)), "--timezone", "Europe/Warsaw")
    rows = [f"{value.removesuffix('.0')} {quality}".strip() for _, _, value, quality in command("export_readings")]
    assert rows == expected.split(",")


def test_the_public_tables(shared, command):
    command("import_readings", shared / "inputs/special/units-in-header.csv")
    assert command.alarms() == [("T1 CH4", "08:02", 1.6)]
    command("import_readings", *(shared / "data/polish-longwall").glob("*.csv"), "--timezone", "Europe/Warsaw")
    assert command.site.sensors.count() == 3 + 28


def test_a_refusal_leaves_no_new_site(db, write):
    with pytest.raises(CommandError, match="no time column"):
        call_command("import_readings", write("a,b\n1,2\n"), site="new", timezone="Asia/Shanghai")
    assert not Site.objects.exists()


def test_changes_to_sensors_appear_only_with_the_import(command, write, monkeypatch):
    command("import_sensors", write("tag,kind,unit,warning,alarm\nT1,methane,%,2,3\n", "lax.csv"))
    command("import_readings", write(WIDE))
    strict = write("tag,unit,warning,alarm\nT1,%LEL,16,20\n", "strict.csv")
    later = write("time,T1\n2026-03-14 08:05,4\n2026-03-14 08:06,30\n", "later.csv")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("apps.alarms.revisions.carry_over", lambda *_: 1 / 0)
        command("import_readings", strict, later)
    sensor = command.site.sensors.get(tag="T1")
    assert (sensor.unit, sensor.alarm, sensor.needs, sensor.changes.count(), command.alarms()) == ("%", 3, "", 1, [])
    command("import_readings", strict, later)
    assert [value for _, tag, value in command.values() if tag == "T1"] == [8.4, 32.4, 4, 30]
    assert command.alarms() == [("T1", "08:06", 1.5)]  # 1.62 at 08:01 was within the limit of its time
    command("import_sensors", write("tag,alarm\nT1,20\n", "right.csv"), "--correction", "--reason", "Typed wrongly")
    assert sorted(command.alarms()) == [("T1", "08:01", 1.62), ("T1", "08:06", 1.5)]
    assert sensor.changes.first().reason == "Typed wrongly"


@pytest.mark.parametrize(("tag", "unit", "value", "shown"), [("CH4", "%LEL", 32, 1.6), ("CO", "%", 0.003, 30)])
def test_a_missing_unit_is_asked_where_earlier_files_had_another(command, write, tag, unit, value, shown):
    command("import_readings", write(f"time,{tag} ({unit})\n2026-03-14 08:00,{value}\n"))
    bare = write(f"time,{tag}\n2026-03-14 08:01,{value}\n", "bare.csv")
    with pytest.raises(CommandError, match=f"--unit {tag}={unit}"):
        command("import_readings", bare)
    command("import_readings", bare, "--unit", f"{tag}={unit}")
    assert [row[2] for row in command.values()] == [shown, shown]


def test_each_new_sensor_costs_few_queries(command, write, django_assert_max_num_queries):
    tags = [f"MM{number}" for number in range(200, 300)]
    content = f"time,{','.join(tags)}\n2026-03-14 08:00{',1.6' * len(tags)}\n"
    with django_assert_max_num_queries(5 * len(tags)):
        command("import_readings", write(content))
    assert len(command.alarms()) == len(tags)
