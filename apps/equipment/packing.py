"""Imported units as one file, in the versioned archive of plain arrays and JSON that models also use."""

import hashlib

import numpy as np

from apps.equipment.layouts.runs import Unit
from apps.training.archive import Archive, pack, unpack
from minesafety.formats import check_format

FORMAT = 1
MOST_LABELS = 200
PLAIN = ("name", "life_left", "fault", "split", "group")
SERIES = ("values", "cycles", "times")
MEDIA = ("sound", "picture")


def digest(unit: Unit) -> str:
    """Equal for the same measurements under any name."""
    content = unit.values.tobytes() + (unit.sound or unit.picture or b"")
    # Single rows of a table may well be alike, and still be different machines.
    return hashlib.sha256(content + unit.name.encode() * (0 < unit.values.size < 100)).hexdigest()[:20]


def pack_units(units: list[Unit]) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    listed = []
    for number, unit in enumerate(units):
        own = {name: getattr(unit, name) for name in SERIES if getattr(unit, name) is not None}
        own |= {name: np.frombuffer(getattr(unit, name), np.uint8) for name in MEDIA if getattr(unit, name)}
        listed.append({name: getattr(unit, name) for name in PLAIN})
        if unit.labels is not None:
            names, codes = np.unique(unit.labels, return_inverse=True)
            listed[-1]["labels"], own["labels"] = names.tolist(), codes.astype(np.uint8)
        arrays |= {f"{number}/{name}": array for name, array in own.items()}
    return pack(Archive({"format": FORMAT}, {"units": listed}, arrays))


def unpack_units(content: bytes) -> list[Unit]:
    archive = unpack(content)
    check_format(archive.record["format"], FORMAT, "This data set")
    listed = archive.state["units"]
    for key, array in archive.arrays.items():
        number, name = key.split("/")
        own = listed[int(number)]
        own[name] = array.tobytes() if name in MEDIA else np.array(own[name])[array] if name == "labels" else array
    return [Unit(**own) for own in listed]
