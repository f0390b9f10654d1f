import gzip
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.equipment.layouts.reader import read_runs
from apps.equipment.packing import pack_units, unpack_units
from apps.equipment.sound import decode, to_wav
from minesafety.refusal import Refusal
from tests.equipment.plant import jpeg, zipped

CLEAN = "unit,cycle,heat,shake\n1,1,20.5,0.5\n1,2,21.5,\n2,1,19.5,0.25\n"


def cmapss(units, cycles=3):
    rows = [(unit, cycle) for unit in range(1, units + 1) for cycle in range(1, cycles + 1)]
    return "".join(f"{unit} {cycle} {' '.join([f'{unit}.{cycle}5'] * 24)}  \n" for unit, cycle in rows)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Pump trials\n\nUNIT;Cycle;heat;shake\n1;2;21,5;NaN\n\n1;1;20,5;0,5\n2;1;19,5;0,25\n",
        ",engine_id,time (cycles),heat,shake,RUL,who\n0,1.0,1,20.5,0.5,1,Li\n"
        "1,1.0,2,21.5,NA,0,Li\n2,2.0,1,19.5,.25,0,Wu\n",
        CLEAN + "2,1,19.5,0.25\n",
    ],
)
def test_runs_read_alike_however_they_were_saved(write, text):
    runs = read_runs([write("pump runs (1).csv", text)])
    assert runs.signals == ["heat", "shake"]
    assert [(unit.name, unit.life_left) for unit in runs.units] == [("1", 0), ("2", 0)]
    np.testing.assert_array_equal(runs.units[0].values, [[20.5, 0.5], [21.5, np.nan]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("21.5", "2l.5"), "Row 3, column “heat”: “2l.5” is not a number"),
        (CLEAN + "2,1,7,7\n", "Row 5, column “cycle”: “1” comes twice for unit 2"),
        (CLEAN + ",2,7,7\n", "every row must name its unit"),
        ("unit,cycle,heat,fault\n1,1,5,seal\n1,2,6,sael\n2,1,5,gear\n", "Unit 1 fails of both “sael” and “seal”"),
        ("heat,shake\n1,2\n3,4\n", "needs the columns unit and cycle"),
        ("1 2 3\n4 5 6\n", "3 columns where C-MAPSS has 26"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(write, text, message):
    with pytest.raises(Refusal, match=re.escape(message)):
        read_runs([write("runs.csv", text)])


def test_cmapss_test_units_are_never_taken_for_failures(write):
    train, test = write("train_FD009.txt.gz", gzip.compress(cmapss(2).encode())), write("test_FD009.txt", cmapss(2, 2))
    assert [unit.life_left for unit in read_runs([test]).units] == [None, None]
    write("RUL_FD009.txt", "112 \n98 \n")
    assert [(unit.life_left, unit.split) for unit in read_runs([train, test]).units] == [
        *[(0, "")] * 2,
        *[(112, "test"), (98, "test")],
    ]


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [("test_FD009 (1).txt", cmapss(2), None), ("test_FD009.csv", CLEAN, None), ("test.csv", CLEAN, 0)],
)
def test_a_test_file_is_known_when_copied_or_given_a_header(write, name, text, left):
    assert [unit.life_left for unit in read_runs([write(name, text)]).units] == [left, left]


def test_labels_name_states_or_else_what_a_unit_failed_of(write):
    (unit,) = read_runs([write("a.csv", "heat,Label\n1,OK\n2,Bearing\n3,0\n4,\n")]).units
    assert unit.labels.tolist() == ["normal", "bearing", "normal", ""] and unit.life_left is None
    runs = read_runs([write("b.csv", "unit,cycle,heat,fault\n1,1,5,\n1,2,6,Seal.\n1,3,7,ｓｅａｌ\n2,1,5,gear\n")])
    assert [(unit.life_left, unit.fault) for unit in runs.units] == [(0, "seal"), (0, "gear")]
    runs = read_runs([write("c.csv", "unit,cycle,dT,failure\n1,1,5,0\n1,2,6,1\n2,1,5,0\n2,2,5,0\n")])
    assert ([unit.life_left for unit in runs.units], runs.signals) == ([0, None], ["dT"])


def test_media_follow_their_labels_and_survive_storage(write):
    files = {"set/a/1.JPG": jpeg(), "set/b/1.wav": to_wav(np.zeros(8000), 8000), "set/stray.jpg": jpeg()}
    labels = "File;Label;group\na\\1.jpg;Tear;x\nb/1.wav;ok;y\n"
    runs = read_runs([write("set.zip", zipped(files | {"set/labels.csv": labels}))])
    photo, clip = unpack_units(pack_units(runs.units))
    assert (photo.picture, photo.labels.tolist(), photo.group) == (jpeg(), ["tear"], "x")
    assert decode(clip.sound)[1] == 8000 and "1 files" in runs.notes[0]
    with pytest.raises(Refusal, match="is not a recording or photo here"):
        read_runs([write("bad.zip", zipped(files | {"labels.csv": "file,label\ngone.jpg,tear\n"}))])


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from(["1", "2", "-1", "0.5", "", "x", "1e99"]), min_size=3, max_size=4), max_size=5)
)
def test_any_cells_give_ordered_units_or_a_refusal(tmp_path, rows):
    (path := tmp_path / "any.csv").write_text("\n".join(["unit,cycle,heat", *map(",".join, rows)]))
    try:
        units = read_runs([path]).units
    except Refusal:
        return
    assert all((np.diff(unit.cycles) > 0).all() and not np.isinf(unit.values).any() for unit in units)


def test_the_published_sets_read_as_they_are(shared):
    def read(*names):
        return read_runs([shared / "data" / name for name in names])

    engines = read("cmapss/test_FD001.txt.gz")
    assert (len(engines.units), len(engines.signals), engines.units[0].life_left) == (100, 24, 112)
    healthy, faulty = read("tep/d00.dat.gz", "tep/d07_te.dat.gz").units
    assert healthy.values.shape == (500, 52) and faulty.labels[159:161].tolist() == ["normal", "fault 07"]
    (wafers,) = read("secom/secom.data.gz").units
    assert wafers.values.shape == (1567, 590) and (wafers.labels == "fault").sum() == 104
    pump = read("skab/valve1/1.csv")
    assert (pump.layout, len(pump.signals), set(pump.units[0].labels)) == ("skab", 8, {"normal", "fault"})
    assert len(read("propeller-sound/clips.zip").units) == 293
