import pytest

from apps.datasets.layouts.mapping import Known
from apps.datasets.tables.table import Question

A, B = "2026-03-14 08:00", "2026-03-14 08:01"
BAD = (None, "bad")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((word, BAD) for word in ["Bad Input", "I/O Timeout", "Scan Off", "No Data", "Configure", "NA", "GATED"]),
        *((word, BAD) for word in ["#N/A", "NaN", "---", "断线", "负漂", "Error 502", "OFF", "正常", "Störung"]),
        *((sentinel, BAD) for sentinel in ["-9999", "-999.0", "9999", "32767", "65535", "-3.4E+38"]),
        ("标校", (None, "calibration")),
        ("2.0(调校)", (2.0, "calibration")),
        ("CAL 2.0", (2.0, "calibration")),
        ("1.62 报警", (1.62,)),
        ("1.62%断电", (1.62,)),
        (">4.0", (4.0, "over_range")),
        ("超量程", (None, "over_range")),
        ("Over Range", (None, "over_range")),
        ("报警", (None, "over_range")),
        ("<0.01", (0.01, "uncertain")),
        ("1.7*", (1.7, "uncertain")),
    ],
)
def test_states_in_the_value_cell(read, cell, expected):
    assert read(f"time,T1\n{A},0.4\n{B},{cell}\n").rows[1][2:] == expected


def test_9999_ppm_keeps_its_number(read):
    assert read(f"time,CO\n{A},9999\n").rows[0][2:] == (9999, "bad")


def test_on_and_off_are_numbers_only_for_a_switch(read):
    content = f"time,Fan,T1\n{A},ON,OFF\n{B},停,OFF\n"
    result = read(content, known={"T1": Known("methane", "%")})
    assert [row[2:] for row in result.rows] == [(1,), BAD, (0,), BAD]
    assert result.sensors["Fan"][0] == "state"


def test_a_blank_is_no_reading_in_a_wide_table_and_a_failed_one_in_a_long_table(read):
    assert len(read(f"time,T1,T2\n{A},,0.3\n").rows) == 1
    assert read(f"time,tag,value\n{A},T1,\n{B},T1,0.3\n").rows[0][2:] == BAD


@pytest.mark.parametrize(
    ("system", "codes"),
    [
        ("opc_da", {192: "good", 216: "good", 0: "bad", 24: "bad", 64: "uncertain", 86: "over_range"}),
        ("aveva", {0: "good", 1: "bad", 16: "uncertain"}),
        ("ignition", {0: "good", 192: "good", 257: "uncertain", 516: "bad", -2147483132: "bad"}),
        ("wincc", {1: "good", 0: "bad"}),
        ("sparkplug", {192: "good", 0: "bad", 500: "bad"}),
        ("cdss", {0: "good", 3: "good", 5: "calibration", 9: "over_range", 16: "bad", 128: "bad"}),
        ("opc_ua", {0: "good", "0x40000000": "uncertain", 2147483648: "bad"}),
    ],
)
def test_codes_are_asked_about_and_then_follow_their_system(read, system, codes):
    content = "time,tag,value,Quality\n" + "".join(f"{A}:0{n},T1,1.6,{code}\n" for n, code in enumerate(codes))
    with pytest.raises(Question, match="Quality"):
        read(content)
    assert [(*row, "good")[3] for row in read(content, quality_codes=system).rows] == list(codes.values())


@pytest.mark.parametrize(
    "header", ["T1,T1_Quality,T2,T2_Quality", "T1,Status,T2,Status", "T1,T1状态,T2,T2状态", "T1,Quality,T2,Quality.1"]
)
def test_each_sensor_of_a_wide_table_has_its_own_quality(read, header):
    rows = read(f"time,{header}\n{A},0,Bad,0.3,Good\n{B},,Over range,0.3,who knows\n").rows
    assert [row[2:] for row in rows] == [(0, "bad"), (0.3,), (None, "over_range"), (0.3, "uncertain")]
