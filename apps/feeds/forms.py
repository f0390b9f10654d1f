from typing import Any

from django import forms

from apps.datasets.layouts.mapping import CHOICES
from apps.feeds.connections import SETTINGS
from apps.feeds.folder.places import own_area
from apps.feeds.models import Feed
from apps.sites.models import Site

MAPPING_LABELS = {
    "date_order": "Order of dates",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "quality_codes": "Quality codes",
}
SPEEDS = {
    "1": "In real time",
    "10": "10 times as fast",
    "60": "60 times as fast: an hour a minute",
    "600": "600 times as fast",
    "": "All at once, at the original times, to try limits",
}


class FeedForm(forms.Form):
    """The settings of one kind of feed."""

    def __init__(self, data: Any, feed: Feed) -> None:
        super().__init__(data)
        self.feed, names = feed, [name for name in SETTINGS[feed.kind] if name != "mapping"]
        names.sort(key=lambda name: name == "delay_seconds")
        self.fields = forms.fields_for_model(Feed, names)
        self.initial = {name: getattr(feed, name) for name in names} | feed.mapping
        for name in self.fields.keys() & {"host", "topic", "folder"}:
            self.fields[name].required = True
        if feed.kind == Feed.Kind.MQTT:
            self.fields["password"].widget = forms.PasswordInput({"autocomplete": "new-password"})
            self.fields["password"].help_text = "Leave it blank to keep it for the same broker." * bool(feed.password)
            self.fields["authority"].widget.attrs["rows"] = 2
        if feed.kind == Feed.Kind.FOLDER:
            self._add_folder_fields(feed.site)

    def _add_folder_fields(self, site: Site) -> None:
        self.fields[
            "folder"
        ].help_text = (
            f"A name alone makes a folder in {own_area(site)}. An administrator of the installation may give any path."
        )
        self.fields["timezone"] = forms.CharField(
            label="Time zone", required=False, help_text=f"Of times with no offset, if it is not {site.timezone}."
        )
        for name, label in MAPPING_LABELS.items():
            choices = [("", "As the file shows"), *CHOICES[name].items()]
            self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)

    def settings(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if name != "password" or value}
        mapping = {name: given.pop(name) for name in ("timezone", *MAPPING_LABELS) if name in given}
        return given | ({"mapping": self.feed.mapping | mapping} if mapping else {})


class ReplayForm(forms.Form):
    start = forms.CharField(label="From", widget=forms.TextInput({"type": "datetime-local", "step": "any"}))
    end = forms.CharField(label="Up to", widget=forms.TextInput({"type": "datetime-local", "step": "any"}))
    speed = forms.TypedChoiceField(choices=SPEEDS, coerce=float, empty_value=None, required=False, initial="60")
    wait = forms.BooleanField(label="Let me change the copy's limits before it starts", required=False)
