"""Matches the tags in a file with the site's sensors and the user's corrections."""

from collections import defaultdict
from collections.abc import Iterable

from apps.datasets.layouts.labels import Label
from apps.datasets.layouts.mapping import Known, Mapping
from apps.datasets.layouts.report import Found
from apps.datasets.tables import limits
from apps.datasets.tables.units import read_unit
from apps.datasets.tables.words import plain
from apps.sensors.kinds import KINDS, UNKNOWN
from minesafety.refusal import Refusal


def loose(tag: str) -> str:
    """Typing changes letter case, and spreadsheets drop the zeros from 001040."""
    tag = " ".join(plain(tag).split())
    return tag.removesuffix(".0").lstrip("0") if tag.removesuffix(".0").isdecimal() else tag


class TagMatcher:
    def __init__(self, tags: Iterable[str]) -> None:
        self._alike = defaultdict(list)
        for tag in tags:
            self._alike[loose(tag)].append(tag)

    def match(self, tag: str) -> str:
        """The one known tag that this is a spelling of, or else the tag itself."""
        alike = self._alike.get(loose(tag), [])
        return alike[0] if len(alike) == 1 else tag


class Roster:
    def __init__(self, known: dict[str, Known], mapping: Mapping, found: dict[str, Found]) -> None:
        self.known, self.mapping, self.found = known, mapping, found
        self._matcher = TagMatcher(known)

    def sensor(self, label: Label, name: str, is_switch: bool) -> Found:
        if label.tag not in self.found:
            if len(self.found) == limits.SENSORS:
                raise Refusal(f"The file names more than {limits.SENSORS:,} sensors. Is the tag column the right one?")
            self.found[label.tag] = self._meet(label, name, is_switch)
        return self.found[label.tag]

    def unit(self, sensor: Found, stated: str) -> str:
        return read_unit(self.mapping.sensors.get(sensor.key, {}).get("unit", "")) or stated

    def _meet(self, label: Label, name: str, is_switch: bool) -> Found:
        given = self.mapping.sensors.get(label.tag, {})
        tag = given.get("tag") or (label.whole if label.whole in self.known else self._matcher.match(label.tag))
        known = self.known.get(tag, Known())
        if known.kind != UNKNOWN:
            kind, falling = known.kind, known.falling
        else:
            kind = given.get("kind") or ("state" if is_switch and label.kind == UNKNOWN else label.kind)
            falling = KINDS[kind].falling or known.falling
        unit = read_unit(given.get("unit", "")) or label.unit
        usual_unit = known.unit or KINDS[kind].standard_unit
        return Found(
            label.tag, tag, name, kind, unit, usual_unit, falling, tag not in self.known, known.kind != UNKNOWN
        )
