import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.heating.coward import Mixtures, Zone, in_air
from apps.heating.gases import Gases
from apps.heating.indices import REASONS, Conditions, explosibility, oxygen_deficiency, trends

B = {"o2": 19.5, "co2": 0.5, "ch4": 1.0, "co": 80}
RATIOS = ("graham", "young", "co_co2", "trickett")


def worked_out(amounts, **conditions):
    """Each index's value, or why it is not valid."""
    found = trends(Gases.of([1000], amounts), Conditions(**conditions))
    return {name: REASONS[trend.reasons[0]] or trend.values[0] for name, trend in found.items()}


@pytest.mark.parametrize(
    ("amounts", "deficiency", "ratios"),
    [
        ({"o2": 15.2, "co2": 15.4, "ch4": 0, "co": 100, "n2": 70.4}, 3.456, (0.289, 4.456, 0.00065)),
        (B, 1.433, (0.558, 0.349, 0.016, 0.353)),
        ({"o2": 17, "co2": 2, "ch4": 3, "co": 900, "h2": 200}, 3.641, (2.472, 0.549, 0.045, 0.566)),
    ],
)
def test_the_ratios(amounts, deficiency, ratios):
    found = worked_out(amounts)
    assert oxygen_deficiency(Gases.of([0], amounts), Conditions())[0] == pytest.approx(deficiency, abs=5e-4)
    assert [found[name] for name in RATIOS[: len(ratios)]] == pytest.approx(ratios, rel=2e-3)
    assert len(ratios) == 4 or "check the analysis" in found["trickett"]


def test_each_says_why_it_is_not_valid():
    fresh = worked_out({"o2": 20.8, "co2": 0.08, "ch4": 0.3, "co": 5})
    small = "oxygen deficiency under 0.3%"
    assert [fresh[name] for name in RATIOS] == [small, small, "CO₂ rise under 0.1%", small]
    assert fresh["co_make"] == "no airflow"
    assert worked_out(B | {"ch4": None})["graham"] == "no CH₄ reading"
    assert worked_out(B | {"ch4": None, "n2": 78.992})["graham"] == pytest.approx(0.558, abs=5e-4)
    assert worked_out(B | {"airflow": -3})["co_make"] == "air still or reversed"
    assert "nitrogen injection" in worked_out(B, nitrogen_periods=[[0, None]])["graham"]
    assert worked_out(B, nitrogen_periods=[[0, 1000]])["graham"] == worked_out(B)["graham"]


def test_makes_the_intake_and_argon():
    assert worked_out({"co": 8, "airflow": 50})["co_make"] == 24
    assert worked_out({"ch4": 0.5, "airflow": 50})["methane_make"] == 15
    assert worked_out(B, intake_co=20, intake_co2=0.2)["co_co2"] == 0.02
    true = worked_out(B | {"n2": 78.992 * 0.265 / 0.268}, n2_excludes_argon=True)
    assert true["graham"] == pytest.approx(worked_out(B)["graham"])


MIXED = {"ch4": 8, "co": 50_000, "h2": 30_000}
QUADRANTS = {Zone.EXPLOSIVE: (1, 1), Zone.LEAN: (-1, 1), Zone.RICH: (1, -1), Zone.INERT: (-1, -1)}


@pytest.mark.parametrize(
    ("fuels", "oxygen", "zone"),
    [
        *(({"ch4": ch4}, o2, Zone.EXPLOSIVE) for ch4, o2 in [(9, 18), (5.4, 19.5)]),
        *(({"ch4": ch4}, o2, Zone.RICH) for ch4, o2 in [(20, 15), (30, 5), (8, 10)]),
        ({"ch4": 3}, 20, Zone.LEAN),
        ({"ch4": 2}, 8, Zone.INERT),
        ({"ch4": 0}, 21, Zone.LEAN),
        (MIXED, 12, Zone.RICH),
        (MIXED, 15, Zone.EXPLOSIVE),
    ],
)
def test_the_zone_and_its_ellicott_quadrant(fuels, oxygen, zone):
    mixture = Mixtures.of(Gases.of([0], fuels | {"o2": oxygen}))
    assert mixture.zones[0] == zone
    assert tuple(np.sign(mixture.ellicott).ravel()) == QUADRANTS[zone]


def test_a_mixtures_own_limits():
    mixture = Mixtures.of(Gases.of([0], MIXED))
    found = np.ravel([mixture.lower, mixture.upper, mixture.nose, mixture.excess_nitrogen, mixture.nose_oxygen])
    assert found == pytest.approx([5.818, 23.556, 6.623, 49.248, 9.236], abs=6e-4)


def test_the_limits_themselves_are_explosive_and_over_range_is_never_lean():
    limits = np.array([5.0, 14.0])
    assert (explosibility(Gases.of([0, 1], {"ch4": limits, "o2": in_air(limits)})).values == Zone.EXPLOSIVE).all()
    pegged = Gases.of([0], {"ch4": 4, "o2": 19}, {"ch4": np.array([True])})
    assert REASONS[explosibility(pegged).reasons[0]] == "an instrument is over range"


@given(st.floats(0.01, 30), st.floats(0, 20), st.floats(0, 10), st.floats(0, 1))
def test_adding_air_sets_off_a_rich_mixture_and_never_an_inert_one(ch4, co, h2, share):
    kept = np.linspace(1, 0.001, 20_000)
    oxygen = kept * share * in_air(ch4 + co + h2) + (1 - kept) * in_air(0)
    amounts = {"ch4": kept * ch4, "co": kept * co * 1e4, "h2": kept * h2 * 1e4, "o2": oxygen}
    zones = Mixtures.of(Gases.of(np.zeros(len(kept)), amounts)).zones
    assert (Zone.EXPLOSIVE in zones) == (zones[0] in (Zone.RICH, Zone.EXPLOSIVE))
