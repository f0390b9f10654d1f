from fractions import Fraction
from itertools import combinations
from typing import Any

from django import forms

from apps.fire.inputs import KINDS
from apps.fire.models import Zone
from minesafety.fusion.ahp import reciprocal
from minesafety.fusion.rule import CASES, LABELS, UNITS

CASE_TITLES = {"all": "The camera sees something", "sensors": "Heat, but no flame seen", "gases": "Smoke and CO only"}
SCALE = [*(float(Fraction(1, step)) for step in range(9, 1, -1)), *map(float, range(1, 10))]


def spelled(judgment: float) -> str:
    return f"{judgment:.3g}" if judgment >= 1 else f"1/{1 / judgment:.3g}"


class ZoneForm(forms.Form):
    name = forms.CharField(max_length=100)
    sensors = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    rule = forms.ChoiceField(choices=Zone._meta.get_field("rule").choices or ())

    def __init__(self, data: Any, zone: Zone) -> None:
        members = list(zone.sensors.values_list("tag", flat=True)) if zone.pk else []
        super().__init__(data, initial={"name": zone.name, "rule": zone.rule, "sensors": members})
        offered = zone.site.sensors.filter(kind__in=KINDS)
        self.fields["sensors"].choices = [  # type: ignore[attr-defined]
            (sensor.tag, f"{sensor} ({sensor.get_kind_display()})") for sensor in offered
        ]
        for source in UNITS:
            for what, levels in (("rise", zone.rises), ("limit", zone.limits)):
                self._add(f"{what}-{source}", forms.FloatField(initial=levels[source]), f"{LABELS[source]} {what}")
        for case, sources in CASES.items():
            for row, column in combinations(range(len(sources)), 2):
                now = zone.matrices[case][row][column]
                # A judgment given through the API may lie between the scale's steps.
                choices = {spelled(value): repr(value) for value in sorted([*SCALE, now])}
                field = forms.TypedChoiceField(
                    choices=[(value, text) for text, value in choices.items()],
                    coerce=float,
                    initial=choices[spelled(now)],
                )
                self._add(f"{case}-{row}-{column}", field, f"{LABELS[sources[row]]} against {LABELS[sources[column]]}")

    def _add(self, name: str, field: forms.Field, label: str) -> None:
        field.widget.attrs["aria-label"] = label
        self.fields[name] = field

    def levels(self) -> list[tuple[str, str, forms.BoundField, forms.BoundField]]:
        return [(LABELS[one], unit, self[f"rise-{one}"], self[f"limit-{one}"]) for one, unit in UNITS.items()]

    def grids(self) -> list[dict[str, Any]]:
        """Each matrix's rows, with a field in each cell above the diagonal."""
        return [
            {
                "case": case,
                "title": CASE_TITLES[case],
                "columns": [LABELS[source] for source in sources[1:]],
                "rows": [
                    (LABELS[source], [self._cell(case, row, column) for column in range(1, len(sources))])
                    for row, source in enumerate(sources[:-1])
                ],
            }
            for case, sources in reversed(CASES.items())
        ]

    def _cell(self, case: str, row: int, column: int) -> forms.BoundField | str:
        return self[f"{case}-{row}-{column}"] if column > row else ""

    def matrices(self) -> dict[str, Any]:
        said = self.cleaned_data
        return {
            case: reciprocal(len(some), [said[f"{case}-{a}-{b}"] for a, b in combinations(range(len(some)), 2)])
            for case, some in CASES.items()
        }

    def changes(self) -> dict[str, Any]:
        said = self.cleaned_data
        levels = {f"{what}s": {source: said[f"{what}-{source}"] for source in UNITS} for what in ("limit", "rise")}
        return {name: said[name] for name in ("name", "sensors", "rule")} | levels | {"matrices": self.matrices()}


class CameraForm(forms.Form):
    threshold = forms.FloatField(required=False)
