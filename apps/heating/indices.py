"""The ratios and gas makes that show a heating, and where they mean nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apps.heating.coward import FUELS, Mixtures, Zone
from apps.heating.gases import GASES, LABELS, Gases

OXYGEN_PER_NITROGEN = 0.265  # in fresh air, with argon counted as nitrogen
OXYGEN_PER_TRUE_NITROGEN = 0.268
LEAST_DEFICIENCY = 0.3  # % of oxygen: below it, the ratios are mostly the instruments' error
LEAST_CO2_RISE = 0.1  # %: likewise
HIGHEST_TRICKETT = 1.6  # no fire gives more


@dataclass(frozen=True)
class Index:
    label: str
    unit: str
    limits: tuple[float | None, float | None]  # warning and alarm, until an engineer sets the point's own
    guide: str


INDICES = {
    "graham": Index("Graham's ratio", "", (0.4, 1), "Under 0.4 normal; over 1 heating, 2 serious, 3 fire"),
    "young": Index("Young's ratio", "", (None, None), "Follow its trend only: seam CO₂ distorts it"),
    "co_co2": Index("CO/CO₂", "", (None, 0.15), "0.02 normal; from 0.15, coal near 150 °C"),
    "trickett": Index("Jones-Trickett ratio", "", (0.4, None), "Under 0.4 normal; to 0.5 methane, 1 coal, 1.5 timber"),
    "co_make": Index("CO make", "L/min", (10, 20), "Over 10 investigate, 20 danger; large panels differ"),
    "methane_make": Index("Methane make", "m³/min", (None, None), "Tells more gas from less air"),
    "fuel": Index("Fuel", "% LEL", (None, None), "CH₄, CO and H₂ against their lower explosive limit"),
}
# Why a value is not valid. Up to LAST_LACK, an input is missing.
REASONS = [
    "",
    *(f"no {label} reading" for label in list(LABELS.values())[:-1]),
    "no airflow",
    f"oxygen deficiency under {LEAST_DEFICIENCY}%",
    f"CO₂ rise under {LEAST_CO2_RISE}%",
    "air still or reversed",
    f"over {HIGHEST_TRICKETT}, which no fire gives: check the analysis",
    "an instrument is over range",
    "nitrogen injection makes it read low",
]
LAST_LACK = len(LABELS)
SMALL_DEFICIENCY, SMALL_RISE, NO_FLOW, BAD_ANALYSIS, OVER_RANGE, NITROGEN = range(LAST_LACK + 1, len(REASONS))
Fault = tuple[np.ndarray, int]  # which rows, and their place in REASONS


@dataclass(frozen=True)
class Conditions:
    """What the gases alone do not tell."""

    intake_co: float = 0  # ppm
    intake_co2: float = 0  # %
    n2_excludes_argon: bool = False
    nitrogen_periods: Sequence[Sequence[int | None]] = ()  # start, and end or None


@dataclass(frozen=True)
class Trend:
    at_least: np.ndarray  # the values, and also those known to read low, which can still pass a limit
    reasons: np.ndarray  # 0 where valid

    @property
    def values(self) -> np.ndarray:
        return np.where(self.reasons == 0, self.at_least, np.nan)


def oxygen_deficiency(gases: Gases, conditions: Conditions) -> np.ndarray:
    """In %. Where nitrogen was not measured it is all the rest, argon included."""
    measured = gases.percent("n2") * (OXYGEN_PER_TRUE_NITROGEN if conditions.n2_excludes_argon else OXYGEN_PER_NITROGEN)
    rest = 100 - sum(gases.percent(gas) for gas in ("o2", "co2", "ch4")) - gases.total(["co", "h2"])
    return np.round(np.where(gases.lacks("n2"), OXYGEN_PER_NITROGEN * rest, measured) - gases.percent("o2"), 9)


def trends(gases: Gases, conditions: Conditions) -> dict[str, Trend]:
    """One for each of INDICES."""
    co = np.maximum(gases.percent("co") - conditions.intake_co / 10_000, 0)
    co2 = np.round(np.maximum(gases.percent("co2") - conditions.intake_co2, 0), 9)
    deficiency, airflow, mixtures = oxygen_deficiency(gases, conditions), gases.amounts["airflow"], Mixtures.of(gases)
    # A gas left out of the rest would be taken for nitrogen, and every ratio would read low.
    unsound = [
        *_lacking(gases, "o2"),
        *((rows & gases.lacks("n2"), why) for rows, why in _lacking(gases, "co2", "ch4")),
    ]
    unsound.append((deficiency < LEAST_DEFICIENCY, SMALL_DEFICIENCY))
    low = [(gases.is_over_range(GASES), OVER_RANGE), (_injecting(gases.times, conditions), NITROGEN)]
    no_flow = [*_lacking(gases, "airflow"), (airflow <= 0, NO_FLOW)]

    def trend(values: np.ndarray, needs: list[str], faults: list[Fault], doubts: list[Fault] | None = None) -> Trend:
        return _trend(values, _lacking(gases, *needs) + faults, doubts or [(gases.is_over_range(needs), OVER_RANGE)])

    with np.errstate(divide="ignore", invalid="ignore"):
        trickett = (co2 + 0.75 * co - 0.25 * gases.total(["h2"])) / deficiency
        return {
            "graham": trend(100 * co / deficiency, ["co"], unsound, low),
            "young": trend(co2 / deficiency, ["co2"], unsound, low),
            "co_co2": trend(co / co2, ["co", "co2"], [(co2 < LEAST_CO2_RISE, SMALL_RISE)]),
            "trickett": trend(trickett, ["co", "co2"], [*unsound, (trickett > HIGHEST_TRICKETT, BAD_ANALYSIS)], low),
            "co_make": trend(0.06 * 10_000 * co * airflow, ["co"], no_flow),
            "methane_make": trend(0.6 * gases.percent("ch4") * airflow, ["ch4"], no_flow),
            "fuel": trend(100 * mixtures.fuel / mixtures.lower, ["ch4"], [], [_fuel_over_range(gases)]),
        }


def explosibility(gases: Gases) -> Trend:
    """Its values are of `Zone`. With more fuel than an instrument can show, only "explosive" is worth saying."""
    zones = Mixtures.of(gases).zones
    doubt = gases.is_over_range(["o2", *FUELS]) & (zones != Zone.EXPLOSIVE)
    return _trend(zones.astype(float), _lacking(gases, "o2", "ch4"), [(doubt, OVER_RANGE)])


def _trend(values: np.ndarray, faults: list[Fault], doubts: list[Fault]) -> Trend:
    """A fault voids a value, and a doubt makes it a lower bound."""
    # Rounding sheds the binary error that could leave a value at a limit a hair below it.
    at_least, reasons = np.round(values, 9), np.zeros(len(values), np.uint8)
    for rows, reason in reversed(faults + doubts):  # so that the first reason stands
        reasons[rows] = reason
    for rows, _ in faults:
        at_least[rows] = np.nan
    return Trend(at_least, reasons)


def _lacking(gases: Gases, *names: str) -> list[Fault]:
    return [(gases.lacks(name), 1 + list(LABELS).index(name)) for name in names]


def _fuel_over_range(gases: Gases) -> Fault:
    return gases.is_over_range(list(FUELS)), OVER_RANGE


def _injecting(times: np.ndarray, conditions: Conditions) -> np.ndarray:
    rows = np.zeros(len(times), bool)
    for start, end in conditions.nitrogen_periods:
        rows |= (times >= start) & (times < (end or np.inf))
    return rows
