from django import forms

from apps.sites.models import Role
from apps.sites.sites import zone_names


class SiteForm(forms.Form):
    name = forms.CharField(max_length=100)
    timezone = forms.ChoiceField(
        label="Time zone",
        choices=lambda: [(name, name.replace("_", " ")) for name in zone_names()],
        initial="UTC",
        help_text="The mine's clock. Pages show it, and files that give no offset are read in it.",
    )


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)), initial=Role.VIEWER)


class RemovalForm(forms.Form):
    remove = forms.IntegerField()
