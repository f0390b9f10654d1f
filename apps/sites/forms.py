from typing import Any

from django import forms
from django.contrib.auth.models import User

from apps.sites.access import sites_of
from apps.sites.models import Role
from apps.sites.sites import ZONE_EFFECTS, zone_names


class SiteForm(forms.Form):
    name = forms.CharField(max_length=100)
    timezone = forms.ChoiceField(
        label="Time zone",
        choices=lambda: [(name, name.replace("_", " ")) for name in zone_names()],
        initial="UTC",
        help_text="The mine's clock. Pages show it, and files that give no offset are read in it.",
    )


class SiteInUseForm(SiteForm):
    confirm = forms.BooleanField(label="I mean to change the time zone", required=False, help_text=ZONE_EFFECTS)

    def clean_confirm(self) -> bool:
        if "timezone" in self.changed_data and not self.cleaned_data["confirm"]:
            raise forms.ValidationError("The site is in use, so tick this to confirm the change.")
        return self.cleaned_data["confirm"]


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)), initial=Role.VIEWER)


class RemovalForm(forms.Form):
    remove = forms.IntegerField()


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100, required=False)

    def __init__(self, data: Any, user: User | None) -> None:
        super().__init__(data)
        if user:
            self.fields["site"] = forms.ModelChoiceField(
                sites_of(user), label="Where it works", empty_label="At all my sites", required=False
            )
        self.fields["read_only"] = forms.BooleanField(label="It only reads", required=False)
