"""The classes that an episode may be given."""

import re
from dataclasses import dataclass

from apps.anomalies.models import LONGEST_LABEL, Cause
from apps.datasets.models import Dataset
from minesafety.refusal import Refusal

MOST_CAUSES = 200
KEYS = "1234567890qwertyopdfghjklxcvbm"  # a, n, s, u and z are the page's own


@dataclass(frozen=True)
class Class:
    name: str
    title: str
    line: str
    sketch: str = ""  # the points of a polyline in a box of 100 by 40
    blames_sensor: bool = False


BUILT_IN = (
    Class(
        "normal",
        "Normal",
        "Waves that follow the cutting.",
        "0,32 8,27 16,24 24,29 32,33 40,28 48,23 56,27 64,32 72,30 80,24 88,26 100,32",
    ),
    Class(
        "drilling_outburst",
        "Drilling outburst",
        "Steep pulses with a long tail.",
        "0,36 12,36 16,6 22,16 29,23 33,3 40,15 47,22 50,13 60,25 75,32 100,35",
    ),
    Class(
        "reverse_wind_drill",
        "Air reversal drill",
        "Hours long; the air reverses.",
        "0,36 10,35 18,20 28,12 45,10 62,13 70,20 75,12 82,28 90,34 100,36",
    ),
    Class(
        "local_wind_stoppage",
        "Local fan stop",
        "A steady climb, then a fast fall.",
        "0,36 10,36 70,4 74,20 79,30 86,35 100,36",
    ),
    Class(
        "roof_collapse",
        "Roof fall",
        "A jump, then an uneven decay.",
        "0,36 18,36 19,4 28,12 34,10 44,20 52,19 64,26 72,25 85,29 100,29",
    ),
    Class(
        "irregular_calibration",
        "Calibration",
        "A plateau, on one sensor only.",
        "0,33 16,33 19,38 28,38 31,12 35,8 64,8 67,28 71,33 100,33",
        blames_sensor=True,
    ),
    Class(
        "sensor_impact",
        "Sensor impact",
        "A spike of seconds, with no tail.",
        "0,36 46,36 47,3 51,3 52,36 100,36",
        blames_sensor=True,
    ),
    Class(
        "stuck_sensor",
        "Stuck or covered",
        "Flat while its neighbours move.",
        "0,26 7,18 14,27 21,20 28,30 100,30",
        blames_sensor=True,
    ),
    Class("unknown", "Unknown", "The cause cannot be told."),
)
TITLES = {each.name: each.title for each in BUILT_IN}


def title_of(label: str) -> str:
    return TITLES.get(label, label)


def classes_of(dataset: Dataset) -> list[Class]:
    own = [Class(cause.name, cause.name, cause.line, "", cause.blames_sensor) for cause in dataset.causes.all()]
    return [*BUILT_IN, *own]


def sensor_causes(dataset: Dataset) -> set[str]:
    return {each.name for each in classes_of(dataset) if each.blames_sensor}


def folded(name: str) -> str:
    return re.sub(r"\s+", "_", name.strip().casefold())


def find_class(dataset: Dataset, name: str) -> str:
    """The class's own spelling of a name typed in any letter case, with spaces or underscores."""
    known = {folded(each.name): each.name for each in classes_of(dataset)}
    if folded(name) not in known:
        raise Refusal(f"There is no class “{name[:LONGEST_LABEL]}”. Add it first, or use: {', '.join(known.values())}.")
    return known[folded(name)]


def add_class(dataset: Dataset, name: str, line: str = "", blames_sensor: bool = False) -> Cause:
    if folded(name) in {folded(each.name) for each in classes_of(dataset)}:
        raise Refusal(f"There is already a class “{name.strip()}”.")
    if not 0 < len(name.strip()) <= LONGEST_LABEL or not name.isprintable():
        raise Refusal(f"A class's name has 1 to {LONGEST_LABEL} printable characters, unlike “{name[:120]}”.")
    if dataset.causes.count() >= MOST_CAUSES:
        raise Refusal(f"A data set may have {MOST_CAUSES} classes of its own. Is the label column the right one?")
    return dataset.causes.create(name=name.strip(), line=line, blames_sensor=blames_sensor)


def spellings(dataset: Dataset, names: list[str]) -> dict[str, str]:
    """Each of a file's labels as its class is spelt, adding the classes that are new."""
    known = {folded(each.name): each.name for each in classes_of(dataset)} | {"": ""}
    for name in names:
        if folded(name) not in known:
            known[folded(name)] = add_class(dataset, name).name
    return {name: known[folded(name)] for name in names}
