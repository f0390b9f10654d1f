from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.datasets.tables.moments import read_moments, shown_order
from apps.datasets.tables.table import Question
from apps.datasets.tables.zones import plausible
from apps.sensors.readings import to_ms
from minesafety.refusal import Refusal

EXPECTED = to_ms(datetime(2026, 3, 14, 20, 5, tzinfo=UTC))
SPELLINGS = """
2026-03-14 20:05|2026-03-14T20:05:00.000Z|2026/3/14 20:05:00|2026.03.14 20:05| 2026-03-14  20:05:00 |2026-03-14_20-05-00
14.03.2026 20:05|14. 3. 2026 20:05|14.03.2026, 20:05:00,000|14/03/26 20:05|14.03.2026 20.05.00|14/03/2026 20h05
20:05:00 14/03/2026|3/14/2026 8:05:00 PM|3/14/26 8:05 p.m.|14/03/2026 8:05:00 p. m.|3/14/2026 8:05PM
14-Mar-26 20:05:00|14MAR2026 20:05|March 14, 2026 8:05 PM|Mar 14th 2026 20:05|Sat, 14 Mar 2026 20:05:00 GMT
Sat Mar 14 20:05:00 UTC 2026|14. März 2026 20:05 Uhr|14 marca 2026 r. 20:05|14 марта 2026 г. 20:05
14 de marzo de 2026 20:05
2026年3月14日 20时05分00秒|2026年03月14日 下午8:05|2026/3/14 下午 8:05:00|２０２６-０３-１４ ２０：０５
2026-03-14 星期六 20:05
2026-03-15 04:05:00 +0800|2026-03-15T01:35+05:30|2026-03-14 15:05:00-05|14.03.2026 21:05 CET|2026/03/15 04:05 UTC+8
20260314200500|202603142005|20260314T200500Z|20260314 2005|2026-03-14T20:05:00.0000000
1773518700|1773518700.0|1773518700000|1773518700000000|1773518700000000000|46095.8368055556|46095,83681|46095836805,5556
"""


@pytest.mark.parametrize("text", SPELLINGS.strip("\n").replace("\n", "|").split("|"))
def test_every_spelling_gives_the_same_moment(text):
    cells = pa.array([text])
    moments = read_moments(cells, shown_order(cells))
    assert plausible(moments)[0]
    assert moments.ms[0] == EXPECTED


@pytest.mark.parametrize(
    "text", ["", "soon", "2026-02-30 08:00", "2026-03-14 25:00", "13/13/2026 08:00", "0.42", "1970-01-01", "08:00"]
)
def test_what_is_no_date_and_time_spoils_only_its_own_cell(text):
    assert plausible(read_moments(pa.array(["2026-03-14 20:05", text]), "dmy")).tolist() == [True, False]


def test_midnight_and_noon():
    texts = ["3/14/2026 12:00 AM", "3/14/2026 12:00 PM", "3/14/2026 24:00", "3/15/2026"]
    ms = read_moments(pa.array(texts), "mdy").ms
    assert ((ms - ms[0]) / 3_600_000).tolist() == [0, 12, 24, 24]


def test_day_or_month_is_asked_only_where_it_matters():
    assert read_moments(pa.array(["03/03/2026 08:00"]), "").valid.all()
    with pytest.raises(Question, match="ambiguous"):
        read_moments(pa.array(["03.04.2026 08:00"]), "")
    with pytest.raises(Refusal, match="other way round"):
        read_moments(pa.array(["14/03/2026 08:00", "03/14/2026 08:00"]), "dmy")


FORMATS = {"%Y-%m-%d %H:%M:%S": "", "%d.%m.%Y %H:%M:%S": "dmy", "%m/%d/%y %I:%M:%S %p": "mdy", "%d %B %Y %H:%M:%S": ""}


@given(st.lists(st.integers(0, 2 * 10**9), min_size=1), st.sampled_from(sorted(FORMATS)))
def test_printing_then_reading_is_the_identity(seconds, form):
    times = [datetime(1990, 1, 1, tzinfo=UTC) + timedelta(seconds=second) for second in seconds]
    moments = read_moments(pa.array([time.strftime(form) for time in times]), FORMATS[form])
    assert moments.ms.tolist() == list(map(to_ms, times))


@given(st.lists(st.text("0123456789-/.:, TZ+apmr年日", max_size=25)))
def test_any_text_is_read_or_marked_invalid(texts):
    try:
        assert len(read_moments(pa.array(texts, pa.string()), "dmy").valid) == len(texts)
    except Refusal as refusal:
        assert "other way round" in str(refusal)
