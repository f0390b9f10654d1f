import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.datasets.tables.numbers import find_decimal_mark, to_number
from apps.datasets.tables.table import Question


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[("0,42", 0.42), ("0,420", 0.42), ("1.234,5", 1234.5), ("1,234.5", 1234.5), ("1\xa0234,5", 1234.5)],
        *[("1'234.5", 1234.5), ("1.234.567", 1234567), ("１．６２", 1.62), ("−3.5", -3.5), ("3.5-", -3.5)],
        *[("(3.5)", -3.5), ("4,2E-01", 0.42), (".5", 0.5)],
    ],
)
def test_a_number_that_shows_its_own_marks(text, number):
    assert {to_number(text, decimal) for decimal in ("", "point", "comma")} == {number}


def test_one_mark_before_three_digits_follows_the_rest_of_the_file():
    assert to_number("1,620", find_decimal_mark(["1,620", "0,42"], ";")) == 1.62
    assert to_number("1,620", find_decimal_mark(["1,620", "0.42"], ",")) == 1620
    with pytest.raises(Question):
        to_number("1,620", find_decimal_mark(["1,620", "7"], ","))
    with pytest.raises(Question):
        find_decimal_mark(["1.620", "7"], ";")


@given(st.decimals(-(10**7), 10**7, places=3), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_grouping_reads_back(number, marks):
    text = f"{number:,}".translate(str.maketrans(",.", marks))
    assert to_number(text, "comma" if marks[1] == "," else "point") == float(number)
