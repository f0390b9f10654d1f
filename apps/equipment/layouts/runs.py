"""What every layout is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from minesafety.refusal import Refusal

NORMAL, FAULT = "normal", "fault"
MOST_UNITS, MOST_VALUES = 20_000, 50_000_000
LARGEST_VALUE = 1e30  # well within float32


@dataclass(frozen=True)
class Unit:
    """One machine's run, or one recording or photo."""

    name: str
    values: np.ndarray  # (steps, signals) float32, oldest first; NaN where missing
    cycles: np.ndarray | None = None  # its age at each step
    times: np.ndarray | None = None  # ms
    labels: np.ndarray | None = None  # at each step: "normal", a fault, or "" if nobody knows
    life_left: float | None = None  # in cycles after the last step: 0 if it ran to failure, None if nobody knows
    fault: str = ""  # what it fails of
    split: str = ""  # "train" or "test", where its publisher says which
    group: str = ""  # units of one group are never split between training and testing
    sound: bytes | None = None
    picture: bytes | None = None


@dataclass(frozen=True)
class Runs:
    layout: str  # runs, cmapss, labelled, tep, secom, skab or media
    signals: list[str]
    units: list[Unit]
    notes: list[str] = field(default_factory=list)  # what was assumed or left out


def joined(parts: Sequence[Runs]) -> Runs:
    """Several files as one, with their columns in the order of the first."""
    first = parts[0]
    units = [unit for part in parts for unit in aligned(part, first.signals, exactly=True)]
    if len(units) > MOST_UNITS or sum(unit.values.size for unit in units) > MOST_VALUES:
        raise Refusal(f"A data set holds at most {MOST_UNITS:,} units and {MOST_VALUES:,} values.")
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    return Runs(first.layout, first.signals, units, notes)


def aligned(runs: Runs, signals: Sequence[str], exactly: bool = False) -> list[Unit]:
    """The units with just these columns, found by name in any letter case."""
    runs = named_like(runs, signals)
    own, wanted = ([_key(name) for name in names] for names in (runs.signals, signals))
    if own == wanted:
        return runs.units
    missing = [name for name in signals if _key(name) not in own]
    extra = [name for name in runs.signals if _key(name) not in wanted] if exactly else []
    if missing or extra:
        said = {"lacks": missing, "has the extra": extra}
        faults = " and ".join(f"{verb} {', '.join(names)[:200]}" for verb, names in said.items() if names)
        raise Refusal(f"The columns differ from those that came before: the file {faults}.")
    columns = [own.index(name) for name in wanted]
    return [replace(unit, values=unit.values[:, columns]) for unit in runs.units]


def named_like(runs: Runs, signals: Sequence[str]) -> Runs:
    """C-MAPSS has no header, so beside a table that has one its columns can only go by position."""
    by_position = len(runs.signals) == len(signals) and cmapss_signals() in (runs.signals, list(signals))
    is_renamed = by_position and {*map(_key, runs.signals)} != {*map(_key, signals)}
    return replace(runs, signals=list(signals)) if is_renamed else runs


def cmapss_signals() -> list[str]:
    return [*(f"setting_{number}" for number in range(1, 4)), *(f"sensor_{number}" for number in range(1, 22))]


def _key(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())
