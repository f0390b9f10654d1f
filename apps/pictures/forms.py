from django import forms

from apps.pictures.models import Split


class UploadForm(forms.Form):
    """All but the files themselves."""

    dataset = forms.CharField(label="Add them to the set", max_length=100, help_text="A new name makes a new set.")
    flame_classes = forms.CharField(
        required=False,
        max_length=500,
        help_text="Names or numbers, with commas between. Blank: those called fire or flame.",
    )
    split = forms.ChoiceField(
        label="Split, where no folder names one", choices=[("", "Let training choose"), *Split.choices], required=False
    )
    overwrite = forms.BooleanField(label="Let these files replace labels that are already stored", required=False)
