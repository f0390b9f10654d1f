from datetime import datetime
from typing import Any

from django import forms

from apps.alarms.calibration_mode import MOST_MINUTES, USUAL_MINUTES
from apps.alarms.limits import LONGEST_REASON
from apps.sensors.kinds import KINDS, UNKNOWN
from apps.sensors.limit_changes import ONLY_FOR
from apps.sensors.limits import LIMIT_FIELDS
from apps.sensors.models import LONGEST_TAG, Calibration, Sensor
from apps.sensors.presets import PRESETS, Preset
from apps.sensors.readings import to_ms
from apps.sensors.register import EDITABLE

ADVANCED = ("falling", "exclusive", "deadband", "hold_seconds")
ABOUT = ("name", "kind", "unit", "calibration_days")
DATING = ("reason", "since", "correction")


class TimeField(forms.DateTimeField):
    """Optional, in mine time, and cleaned to milliseconds."""

    def __init__(self, label: str, help_text: str = "Blank means now.") -> None:
        widget = forms.DateTimeInput({"type": "datetime-local", "step": "any"})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def clean(self, value: Any) -> Any:
        moment: datetime | None = super().clean(value)
        if moment and moment.year < 1900:
            raise forms.ValidationError("Give a year from 1900 on.")
        return moment and to_ms(moment)


def reason_field(required: bool = False) -> forms.CharField:
    return forms.CharField(required=required, max_length=LONGEST_REASON)


def preset_choices(kind: str, blank: str) -> list[Any]:
    """By jurisdiction, those that suit a kind of sensor."""
    groups: dict[str, list[tuple[str, str]]] = {}
    for preset in PRESETS.values():
        if kind in (UNKNOWN, preset.limits.kind):
            label = f"{preset.kind_label}: " * (kind == UNKNOWN) + f"{preset.place}. {', '.join(preset.describe())}"
            groups.setdefault(f"{preset.law.jurisdiction}: {preset.law.edition}", []).append((preset.key, label))
    return [("", blank), *groups.items()]


class Dated(forms.Form):
    reason = reason_field()
    since = TimeField("In force since")
    correction = forms.BooleanField(
        label="This corrects a mistake: apply it to all history",
        required=False,
        help_text="Alarms that no longer hold are superseded, never deleted.",
    )


class SensorForm(Dated, forms.ModelForm):
    preset = forms.ChoiceField(
        label="Legal preset", required=False, help_text="On saving, a new one sets each limit that you have not edited."
    )

    class Meta:
        model = Sensor
        fields = EDITABLE
        labels = {"name": "Name"}
        help_texts = {
            "cutoff": "Where field devices should cut the power. Here it is only recorded and announced.",
            "restore": "A cut-off lasts until the value is back past this.",
            "ambient": "As approved in the ventilation plan. A preset's limits are added to it.",
            "opposite": "Such as the highest air speed allowed.",
            "fall_24h": "No law sets these. Mines might start from 1, 3 and 8 hPa.",
            "deadband": "How far back within a limit a value must come to end an alarm at once. Blank: the usual.",
            "hold_seconds": "Only for logs that record changes alone. After this long without one, there is a gap.",
        }

    def __init__(self, data: Any, sensor: Sensor) -> None:
        super().__init__(data, instance=Sensor.objects.get(pk=sensor.pk))  # validating writes to the instance
        self.sensor, kind = sensor, KINDS[sensor.kind]
        choices = preset_choices(sensor.kind, "None: the site's own limits")
        self.fields["preset"].choices = choices  # type: ignore[attr-defined]
        needless = [name for name, only in ONLY_FOR.items() if only != sensor.kind] + ["preset"] * (len(choices) < 2)
        needless += ["falling", "opposite"] * kind.is_gas + list(DATING) * (not sensor.limits_confirmed)
        for name in needless:
            del self.fields[name]

    def sections(self) -> dict[str, list[forms.BoundField]]:
        limits = ["preset", *(name for name in LIMIT_FIELDS if name not in ("preset", *ADVANCED))]
        names = {"about": ABOUT, "limits": limits, "advanced": ADVANCED, "dating": DATING}
        return {section: [self[name] for name in some if name in self.fields] for section, some in names.items()}

    def change(self) -> dict[str, Any]:
        """What was touched. Saving strict defaults as they stand confirms them, unless they now mean something else."""
        names = set(self.changed_data)
        if not self.sensor.limits_confirmed and not names & {"kind", "unit", "preset"}:
            names |= {"warning", "alarm"}
        return {name: self.cleaned_data[name] for name in names}


class PresetForm(Dated):
    ambient = forms.FloatField(label="Ambient CO of the ventilation plan, in the sensors' unit", min_value=0)
    field_order = ["ambient"]

    def __init__(self, data: Any, preset: Preset) -> None:
        super().__init__(data)
        if not preset.over_ambient:
            del self.fields["ambient"]


class MoveForm(forms.Form):
    place = forms.CharField(max_length=200, required=False)
    airway = forms.CharField(
        max_length=100,
        required=False,
        widget=forms.TextInput({"list": "airways"}),
        help_text="Sensors that the same air passes are neighbours.",
    )
    position = forms.FloatField(required=False, help_text="Metres along it, or 1, 2, 3, rising the way the air flows.")
    preset = forms.ChoiceField(label="Limits at the new place", required=False)
    since = TimeField("Moved at")
    reason = reason_field()

    def __init__(self, data: Any, sensor: Sensor, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial, prefix="move")
        self.fields["preset"].choices = preset_choices(sensor.kind, "Keep its limits")  # type: ignore[attr-defined]


class ReplaceForm(forms.Form):
    tag = forms.CharField(
        label="New tag", max_length=LONGEST_TAG, required=False, help_text="Blank if it reports under the same tag."
    )
    since = TimeField("Replaced at")
    reason = reason_field()


class RetireForm(forms.Form):
    since = TimeField("Retired at")
    reason = reason_field(required=True)


class StartForm(forms.Form):
    minutes = forms.IntegerField(initial=USUAL_MINUTES, min_value=1, max_value=MOST_MINUTES)
    note = reason_field()


class ResultForm(forms.Form):
    outcome = forms.ChoiceField(choices=[("", "Not known yet"), *Calibration.Outcome.choices], required=False)
    test_gas = forms.FloatField(required=False)
    reading = forms.FloatField(label="It read", required=False)
    note = reason_field()


class DoneForm(ResultForm):
    time = TimeField("Done at")
