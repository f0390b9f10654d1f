from typing import Any

from django import forms

from apps.anomalies.forms import DATE_ORDERS
from apps.equipment.models import Entry, Machine
from apps.equipment.sets import LOG_KINDS, sets_of
from apps.sites.models import Site
from minesafety.refusal import Refusal

MUST_RUN = [("unknown", "Only if it is a fan"), ("true", "Yes"), ("false", "No, it stops by design")]
ADVANCED = ("must_run", "drive", "stopped_below", "dataset", "cycle_minutes", "is_retired")


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """For the small forms within a page, whose faults are shown as refusals are."""
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Refusal(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


def _time_field(label: str) -> forms.CharField:
    widget = forms.DateTimeInput({"type": "datetime-local"})
    return forms.CharField(label=label, required=False, widget=widget, help_text="Blank means now.")


class MachineForm(forms.Form):
    name = forms.CharField(max_length=100)
    kind = forms.ChoiceField(choices=Machine.Kind.choices)
    place = forms.CharField(max_length=200, required=False)
    must_run = forms.NullBooleanField(label="Raise an alert when it stops", required=False)
    drive = forms.CharField(
        label="Role of the sensor that shows it running",
        max_length=100,
        required=False,
        help_text="Blank: an on/off state, or else its current, power, speed or flow.",
    )
    stopped_below = forms.FloatField(
        label="It is stopped at or under",
        required=False,
        help_text="In that sensor's unit. Blank: learnt from history.",
    )
    dataset: forms.Field = forms.ModelChoiceField(
        None, label="Remaining life and risk come from", required=False, empty_label="The log of machines of its kind"
    )
    cycle_minutes = forms.IntegerField(
        label="Minutes of running in one cycle",
        initial=60,
        help_text="For a model trained on an imported table: how long one of its rows lasts.",
    )
    is_retired = forms.BooleanField(
        label="Retired", required=False, help_text="It is no longer scored. Its history is still learnt from."
    )

    def __init__(self, data: Any, site: Site, machine: Machine | None) -> None:
        initial = {name: getattr(machine, name) for name in self.base_fields} if machine else None
        super().__init__(data, initial=initial, label_suffix="")
        fields: dict[str, Any] = self.fields
        fields["dataset"].queryset = sets_of(site).exclude(name__in=LOG_KINDS)
        fields["must_run"].widget.choices = MUST_RUN

    def parts(self) -> dict[str, dict[str, list[forms.BoundField]]]:
        """Each can stand in for a form in `parts/fields.html`."""
        fields = self.visible_fields()
        return {
            "basic": {"visible_fields": [field for field in fields if field.name not in ADVANCED]},
            "advanced": {"visible_fields": [field for field in fields if field.name in ADVANCED]},
        }


class EntryForm(forms.Form):
    event = forms.ChoiceField(
        choices=[("", "Choose…"), *Entry.Event.choices],
        help_text="A repair resets its scores. A new normal has its health learnt afresh, as after a change of duty.",
    )
    time = _time_field("When")
    fault = forms.CharField(max_length=60, required=False, widget=forms.TextInput({"list": "faults"}))
    note = forms.CharField(required=False)


class AttachmentForm(forms.Form):
    file = forms.FileField(label="Recording or photo", widget=forms.FileInput({"accept": "audio/*,image/*"}))
    time = _time_field("Taken")
    note = forms.CharField(required=False)


class DatedForm(forms.Form):
    date_order = forms.ChoiceField(label="Dates such as 03/04/2026", choices=DATE_ORDERS, required=False)


class RunsForm(DatedForm):
    dataset = forms.CharField(label="Into the data set", max_length=100, help_text="A new name makes a new set.")
    field_order = ["dataset"]


class TableForm(DatedForm):
    file = forms.FileField()
    holds = forms.ChoiceField(label="It lists", choices=[("machines", "Machines"), ("log", "Failures and repairs")])
    field_order = ["holds", "file"]
