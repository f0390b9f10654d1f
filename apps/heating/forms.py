from typing import Any

from django import forms
from django.utils.text import capfirst

from apps.datasets.tables.moments import DATE_ORDERS
from apps.datasets.tables.numbers import DECIMAL_MARKS
from apps.heating.gases import LABELS, UNITS
from apps.heating.indices import INDICES
from apps.heating.models import SENSOR_KINDS, SamplingPoint
from apps.heating.points import SETTINGS, read_periods, write_periods
from apps.heating.samples import LONGEST_NOTE

AS_SHOWN = [("", "As the file shows")]
TRACE_UNITS = [*AS_SHOWN, ("ppm", "ppm"), ("%", "%")]
LEVELS = ("warning", "alarm")


class PointForm(forms.Form):
    nitrogen = forms.CharField(
        label="Nitrogen injection",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "2026-03-01 08:00 to 2026-03-05"}),
        help_text="A period on each line, with no end while it goes on. Oxygen-deficiency ratios are not valid then.",
    )
    reason = forms.CharField(label="Why, for the record", required=False, max_length=LONGEST_NOTE)

    def __init__(self, data: Any, point: SamplingPoint) -> None:
        initial = {name: getattr(point, name) for name in SETTINGS} | {"nitrogen": "\n".join(write_periods(point))}
        super().__init__(data, initial=initial, label_suffix="")
        self.site, fields = point.site, forms.fields_for_model(SamplingPoint, SETTINGS)
        self.fields |= fields
        for name, kind in SENSOR_KINDS.items():
            label = capfirst(fields[name].label)
            sensors = self.site.sensors.filter(kind=kind)
            self.fields[name] = forms.ModelChoiceField(sensors, label=label, required=False, empty_label="None")
        for name, index in INDICES.items():
            for level in LEVELS:
                widget = forms.NumberInput({"aria-label": f"{index.label}: {level}"})
                limit = point.levels(name).get(level)
                self.fields[f"{name}_{level}"] = forms.FloatField(required=False, initial=limit, widget=widget)

    def sections(self) -> dict[str, dict[str, list[forms.BoundField]]]:
        """Each as much of a form as `parts/fields.html` needs."""
        names = {
            "Place": ["name", "is_sealed", "is_retired"],
            "Gas sensors, if it has any": list(SENSOR_KINDS)[:-1],
            "Airflow, for gas make": ["air_speed", "area", "airflow"],
            "What the ratios allow for": ["intake_co", "intake_co2", "n2_excludes_argon", "nitrogen"],
        }
        return {title: {"visible_fields": [self[name] for name in some]} for title, some in names.items()}

    def limit_rows(self) -> list[tuple[Any, ...]]:
        return [(index, [self[f"{name}_{level}"] for level in LEVELS]) for name, index in INDICES.items()]

    def changes(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {name: given[name] for name in (*SETTINGS, "reason")} | {
            "limits": {name: [given[f"{name}_{level}"] for level in LEVELS] for name in INDICES},
            "nitrogen_periods": read_periods(self.site, given["nitrogen"].splitlines()),
        }


class SampleForm(forms.Form):
    time = forms.CharField(label="Taken at", widget=forms.TextInput({"type": "datetime-local"}))

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        for name, unit in UNITS.items():
            self.fields[name] = forms.FloatField(label=f"{LABELS[name]} ({unit})", required=False)
        self.fields["note"] = forms.CharField(required=False, max_length=LONGEST_NOTE)


class FileForm(forms.Form):
    file = forms.FileField(label="File of samples")
    point = forms.CharField(label="Point, if the file names none", required=False, max_length=100)
    trace_unit = forms.ChoiceField(label="CO and H₂ with no unit", choices=TRACE_UNITS, required=False)
    date_order = forms.ChoiceField(label="Dates", choices=[*AS_SHOWN, *DATE_ORDERS.items()], required=False)
    decimal = forms.ChoiceField(label="Decimal mark", choices=[*AS_SHOWN, *DECIMAL_MARKS.items()], required=False)
