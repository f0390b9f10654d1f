"""A good file of each kind, mangled: every parser gives a result or a refusal, and never crashes."""

import io
import json
import re
import zipfile
from contextlib import suppress
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from apps.equipment.layouts.reader import read_runs
from apps.feeds import mqtt
from apps.feeds.rows import read_rows
from apps.heating.sample_files import Options, read_samples
from apps.pictures.importing import Delivery
from apps.sites.models import Site
from apps.training import archive
from apps.training.exchange import import_version
from minesafety import images
from minesafety.archives import open_members
from minesafety.refusal import Refusal
from tests.datasets.files import REGISTER, WIDE, Read, workbook, zipped
from tests.inputs.faults import EFFORT, Faults
from tests.pictures.files import LINE, picture, voc
from worker.edge import sensors
from worker.edge.briefing import Briefing, Input

NOW = 1_773_475_500_000
ODD = [
    *("", " ", "\n", "\0", '"', "'", ",", ";", "\t", "~", "|", "<", "&", "[", "{}", "[]", "null", "true", "x" * 300),
    *("-1", "0", "00", "13", "24", "60", "9999", "9" * 19, "9" * 5000, "1e999", "1e308", "nan", "inf", "1,5", "."),
    *("²", "٣", "１", "İ", "\ufeff", "\\ud800", "%", "+99:99", "Z", "PM", "time", "max", "quality", "value", "unit"),
]
SLIPS = st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(ODD), st.integers(0, 4)), min_size=1, max_size=4)
READING = '{"sensor": "T1", "time": "2026-03-14T08:00:00+01:00", "value": 0.42, "quality": "good"}'
CDSS = "140000000001;试验煤矿;2026-03-14 08:05:00~14000000000101MN0001001A01;甲烷;T1;1.7;%CH4;3;2026-03-14 08:04:00~||"
RECORD = {
    **{"task": "forecast", "model": "no-change", "seed": 1, "is_simulated": False, "options": {}, "params": {"a": 1}},
    **{"preprocessing": ["a"], "scores": [], "beats_baseline": True, "trained_by": "Bo"},
    "details": {"by_lead": [], "coverage": 0.9, "weights": {"a": 1}, "step_ms": 1, "phase_ms": 0, "sensors": {}},
    "data_start": "2026-03-14T08:00:00Z",
}


def mangled(text, slips):
    """Each slip replaces a word or a mark, or adds to it, or cuts the text short there."""
    for at, odd, way in slips:
        tokens = re.findall(r"(?s)\w+|.", text) or [""]
        at %= len(tokens)
        tokens[at] = tokens[at] + odd if way == 3 else odd
        text = "".join(tokens[: at + 1] if way == 4 and at % 4 == 0 else tokens)
    return text


def table(content, folder):
    (folder / "a").write_bytes(content)
    Read(folder / "a", timezone="Europe/Warsaw", date_order="dmy")


def sheet(content, folder):
    table(zipped(BOOK | {"xl/worksheets/sheet1.xml": content}), folder)


def runs(name, **beside):
    def read(content, folder):
        (folder / "a.zip").write_bytes(zipped({name: content} | {f"{k}.data": v for k, v in beside.items()}))
        read_runs([folder / "a.zip"])

    return read


def samples(content, folder):
    (folder / "a").write_bytes(content)
    read_samples(folder / "a", "Europe/Warsaw", Options())


def labels(name):
    def read(content, folder):
        with open_members(
            [("a.zip", io.BytesIO(zipped({"b.txt": LINE, "data.yaml": "names: [fire]", name: content})))]
        ) as members:
            delivery = Delivery(members, "")
        for label in delivery.labels.values():
            label.flames(delivery.flames, images.Header(200, 100, 6, "JPEG", 0))

    return read


def members_of(content, folder):
    with open_members([("a.zip", io.BytesIO(content))]) as members:
        return [member.read() for member in members]


def message(content, folder):
    rows = mqtt._rows(SimpleNamespace(payload=content, topic="mine/T1"))
    json.dumps(read_rows(Site(timezone="Europe/Warsaw"), rows, NOW).refused, ensure_ascii=False).encode()


def lines(content, folder):
    (folder / "a").write_bytes(content + b"\n")
    turns, found = iter([False, True]), sensors.Sensors()
    briefing, once = Briefing("UTC", inputs=[Input("T1", "co")]), SimpleNamespace(is_set=turns.__next__, wait=bool)
    found.follow(str(folder / "a"), lambda: briefing, lambda: NOW, once)
    found.evidence(briefing, NOW)


def model(content, folder):
    with suppress(ValueError):
        content = archive.pack(archive.Archive(json.loads(content), {}, {"weights": np.ones(2)}))
    import_version(Site.objects.get(), io.BytesIO(content), "Bo")


def parquet():
    pq.write_table(pa.table({"time": [datetime(2026, 3, 14)], "tag": ["T1"], "value": [0.4]}), packed := io.BytesIO())
    return packed.getvalue()


WORKBOOK = workbook({"A": [["time", "T1"], [datetime(2026, 3, 14, 8), (0.0162, "0.00%")]]})
with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as book:
    BOOK = {name: book.read(name) for name in book.namelist()}
TEXTS = {
    "wide": (table, WIDE),
    "long": (
        table,
        "Date;Time;Tag;Value;Unit;Quality\n14.03.2026;08:00;T1;0,4;%;Good\n14.03.2026;08:01;T1;1,4;%;Bad\n",
    ),
    "dates": (table, "time,T1\n14 Mar 2026 8:00:01.5 PM +01:00,0.4\n15 Mar 2026 9:00:00.0 AM +01:00,0.5\n"),
    "dates in parts": (table, "year,month,day,hour,minute,T1\n2026,3,14,8,0,0.4\n2026,3,14,8,1,0.5\n"),
    "epochs": (table, "timestamp,sensor,value\n1773475200,T1,0.4\n1773475260,T1,0.5\n"),
    "summaries": (table, "start,end,tag,max,max time\n2026-03-14 08:00,2026-03-14 08:05,T1,1.7,08:02:09\n"),
    "register": (table, REGISTER),
    "CDSS": (table, CDSS),
    "web page": (table, "<table><tr><td>time<td colspan=1>T1<tr><td>2026-03-14 08:00<td>0.4</table>"),
    "sheet": (sheet, BOOK["xl/worksheets/sheet1.xml"].decode()),
    "YOLO": (labels("a.txt"), LINE + "0 0.1 0.1 0.5 0.1 0.3 0.4\n"),
    "VOC": (labels("a.xml"), voc(("fire", 10, 20, 50, 60), size=(100, 200))),
    "classes": (labels("data.yaml"), "names:\n  0: &a fire\n  1: *a\n"),
    "runs": (runs("a.csv"), "unit,cycle,speed,fault\n1,1,0.5,seal\n1,2,0.6,seal\n2,1,0.4,shaft\n2,2,0.7,shaft\n"),
    "labelled steps": (runs("a.csv"), "datetime;speed;anomaly\n2026-03-14 08:00:00;0.5;0\n2026-03-14 08:00:01;1;1\n"),
    "C-MAPSS": (runs("train_FD001.txt"), "".join(f"1 {cycle}{' 0.5' * 24}\n" for cycle in (1, 2, 3))),
    "Tennessee Eastman": (runs("d01_te.dat"), (" 0.5" * 52 + "\n") * 2),
    "SECOM": (runs("secom_labels.data", secom="1 2\n3 NaN\n"), '-1 "19/07/2008 11:55:00"\n1 "19/07/2008 12:55:00"\n'),
    "gas samples": (samples, "point,date,time,O2 (%),CO (ppm),airflow (m3/s)\nSeal 1,2026-03-14,08:00,20.1,<2,5\n"),
    "MQTT": (message, f'[{READING}, {{"time": 1773475200, "value": "1"}}]'),
    "edge lines": (lines, f"2026-03-14 08:00,T1,4\ntime;T1\n2026/3/14 8:01;1.000,5\n{READING}"),
    "model record": (model, json.dumps(RECORD)),
}
BINARIES = {
    "workbook": (table, WORKBOOK),
    "zip": (table, zipped({"a.csv": WIDE})),
    "Parquet": (table, parquet()),
    "zip of labels": (members_of, zipped({"a.txt": LINE})),
    **{kind: (lambda content, folder: images.decode(content), picture(1, (9, 8), kind, 6)) for kind in ("PNG", "TIFF")},
}


def survives(read, good, contents, folder):
    read(good, folder)
    faults = Faults()

    @settings(max_examples=8 * EFFORT, phases=[Phase.generate])
    @given(contents)
    def each(content):
        with faults.noting(re.sub(rb"(.)\1{20,}", rb"\1\1\1...", content)), suppress(Refusal):
            read(content, folder)

    each()
    faults.check()


@pytest.mark.parametrize("name", TEXTS)
def test_mangled_text(site, tmp_path, monkeypatch, name):
    monkeypatch.setattr(sensors.logger, "disabled", True)
    read, good = TEXTS[name]
    survives(read, good.encode(), SLIPS.map(lambda slips: mangled(good, slips).encode()), tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, of damage that it can pass over
@pytest.mark.parametrize("name", BINARIES)
def test_changed_bytes(tmp_path, name):
    read, good = BINARIES[name]
    changes = st.dictionaries(st.sampled_from(range(len(good))), st.integers(0, 255), min_size=1, max_size=4)
    survives(read, good, changes.map(lambda new: bytes(new.get(*pair) for pair in enumerate(good))), tmp_path)
