from typing import Any

from django import forms

from apps.sites.models import Site
from apps.training.catalogue import TUNERS
from apps.training.catalogue.entries import ModelEntry, TaskEntry
from apps.training.ranges import describe_range, parse_range
from apps.training.runs import LARGEST_SEED

BUDGETS = {
    "0": "Quick: fit the defaults once",
    "3600": "One hour: tune the settings",
    "28800": "Overnight: tune for eight hours",
}


class RunForm(forms.Form):
    """One task's run. Its fields for ranges are those of the chosen model."""

    dataset: forms.Field = forms.ModelChoiceField(None, label="Data set", empty_label=None)
    until = forms.CharField(
        label="Use the site's readings before",
        required=False,
        help_text="Leave it blank to use them all.",
        widget=forms.DateInput({"type": "date"}),
    )
    budget = forms.TypedChoiceField(label="Time", choices=BUDGETS, coerce=int, initial="0", widget=forms.RadioSelect)
    activate = forms.BooleanField(
        label="Use the new model as soon as it is ready",
        required=False,
        help_text="The first model is put to use anyway, when its run finishes.",
    )
    model = forms.ChoiceField()
    tuner = forms.ChoiceField(required=False, help_text="For one hour or overnight.")
    seed = forms.IntegerField(min_value=0, max_value=LARGEST_SEED, initial=0)

    def __init__(self, data: Any, site: Site, task: TaskEntry, model: ModelEntry) -> None:
        super().__init__(data, initial={"model": model.name}, label_suffix="")
        self.site, self.entry = site, model
        fields: dict[str, Any] = self.fields
        fields["dataset"].queryset = site.datasets.filter(task=task.name)
        del fields["dataset" if task.trains_on == "site" else "until"]
        fields["model"].choices = [(each.name, each.title) for each in task.models]
        fields["tuner"].choices = [("", "That of the model's own paper"), *TUNERS.items()]
        for setting in model.settings:
            widget = forms.TextInput({"placeholder": describe_range(setting)})
            fields[f"range_{setting.name}"] = forms.CharField(label=setting.label, required=False, widget=widget)

    def range_rows(self) -> list[tuple[forms.BoundField, Any]]:
        return [(self[f"range_{setting.name}"], setting.default) for setting in self.entry.settings]

    def run_arguments(self) -> dict[str, Any]:
        given = self.cleaned_data
        ranges = {setting.name: given[f"range_{setting.name}"] for setting in self.entry.settings}
        return {
            **{name: given.get(name) for name in ("dataset", "model", "seed", "activate")},
            "until": self.site.parse_time(given["until"]) if given.get("until") else None,
            "budget_seconds": given["budget"] or None,
            "tuner": given["tuner"] if given["budget"] else None,
            "ranges": {name: parse_range(text) for name, text in ranges.items() if text},
        }


class ImportForm(forms.Form):
    file = forms.FileField(label="Exported model", widget=forms.FileInput({"accept": ".safetensors"}))
    dataset = forms.CharField(
        label="Data set", required=False, max_length=100, help_text="Only for a model that belongs to one."
    )
