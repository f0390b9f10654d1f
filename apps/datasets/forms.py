"""The preview's corrections. Only what the user changed goes into the mapping, so the rest is still worked out."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, cast

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.datasets.layouts.mapping import CHOICES, LONGEST_HOLD, ROLES, Mapping
from apps.datasets.models import Import
from apps.sensors.kinds import KINDS, UNKNOWN
from apps.sensors.models import LONGEST_TAG

LABELS = {"date_order": "Dates", "decimal": "Decimal mark", "encoding": "Encoding", "quality_codes": "Quality codes"}
# Django accepts 1,000 fields in a form. Commands and the API can correct any number.
EDITABLE_ROWS = 96


class QuickSelect(forms.Select):
    """Django renders a template for each option, which is too slow for a table of these."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        options = _options(cast(Hashable, tuple(self.choices)), value)
        return format_html(
            '<select name="{}"{}>{}</select>', name, flatatt(self.build_attrs(self.attrs, attrs)), options
        )


class QuickInput(forms.TextInput):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return format_html(
            '<input type="text"{}>', flatatt({"name": name, "value": value, **self.attrs, **(attrs or {})})
        )


@lru_cache
def _options(choices: tuple[tuple[str, str], ...], chosen: str) -> SafeString:
    rows = ((key, " selected" * (key == chosen), label) for key, label in choices)
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)


class CorrectionForm(forms.Form):
    timezone = forms.CharField(label="Time zone", required=False, widget=forms.TextInput({"list": "zones"}))
    hold_seconds = forms.IntegerField(
        label="A value holds for (seconds)",
        required=False,
        min_value=1,
        max_value=LONGEST_HOLD,
        widget=forms.NumberInput({"placeholder": "Change-only logs"}),
    )

    def __init__(self, file: Import, data: Any = None, rows: int = EDITABLE_ROWS) -> None:
        self.mapping = Mapping.from_json(file.mapping)
        super().__init__(data, prefix=f"file{file.pk}", initial=file.mapping)
        self.fields["timezone"].widget.attrs["placeholder"] = file.site.timezone
        for name, choices in CHOICES.items():
            options = [("", "As the file shows"), *choices.items()]
            self.fields[name] = forms.ChoiceField(label=LABELS[name], choices=options, required=False)
        self.columns = file.preview.get("columns", [])[:rows]
        self.sensors = file.preview.get("sensors", [])[:rows]
        for number, column in enumerate(self.columns):
            self._add(f"role{number}", f"What {column['heading']} holds", column["role"], ROLES)
        for number, sensor in enumerate(self.sensors):
            self._add(f"tag{number}", f"Tag of {sensor['key']}", sensor["tag"])
            self._add(f"unit{number}", f"Unit of {sensor['key']}", sensor["unit"])
            self.fields[f"unit{number}"].widget.attrs |= {"list": "units", "placeholder": sensor["usual_unit"]}
            if not sensor["is_registered"]:
                kinds = {key: kind.label for key, kind in KINDS.items()}
                self._add(f"kind{number}", f"Kind of {sensor['key']}", sensor["kind"] or UNKNOWN, kinds)

    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in ("timezone", *CHOICES, "hold_seconds")]

    def column_rows(self) -> list[dict[str, Any]]:
        return [column | {"field": self[f"role{number}"]} for number, column in enumerate(self.columns)]

    def sensor_rows(self) -> list[dict[str, Any]]:
        return [
            sensor
            | {"kind_label": KINDS[sensor["kind"]].label}
            | {
                f"{key}_field": self[f"{key}{number}"]
                for key in ("tag", "kind", "unit")
                if f"{key}{number}" in self.fields
            }
            for number, sensor in enumerate(self.sensors)
        ]

    def corrected(self) -> Mapping:
        """Of a valid form: the whole mapping, with the changes made."""
        changed = {name: self.cleaned_data[name] for name in self.changed_data if self.add_prefix(name) in self.data}
        columns = {c["heading"]: changed[f"role{n}"] for n, c in enumerate(self.columns) if f"role{n}" in changed}
        sensors = {}
        for number, sensor in enumerate(self.sensors):
            if given := {
                key: changed[f"{key}{number}"] for key in ("tag", "kind", "unit") if f"{key}{number}" in changed
            }:
                sensors[sensor["key"]] = given
        kept = Mapping.from_json(self.mapping.to_json() | changed)
        return kept.updated(Mapping(columns=columns, sensors=sensors))

    def _add(self, name: str, label: str, initial: str, choices: dict[str, str] | None = None) -> None:
        if choices:
            self.fields[name] = forms.ChoiceField(
                choices=list(choices.items()), widget=QuickSelect, required=False, initial=initial
            )
        else:
            self.fields[name] = forms.CharField(
                max_length=LONGEST_TAG, widget=QuickInput, required=False, initial=initial
            )
        self.fields[name].label = self.fields[name].widget.attrs["aria-label"] = label
