from django import forms

from apps.anomalies.models import Cause

DATE_ORDERS = [("", "As the file shows"), ("dmy", "Day first"), ("mdy", "Month first")]


class LabelsForm(forms.Form):
    file = forms.FileField()
    date_order = forms.ChoiceField(label="Dates such as 03/04/2026", choices=DATE_ORDERS, required=False)
    overwrite = forms.BooleanField(label="Overwrite labels that differ from the file's", required=False)


class CurvesForm(LabelsForm):
    dataset = forms.CharField(label="Into the data set", max_length=100, help_text="A new name makes a new set.")
    field_order = ["file", "dataset"]


class ClassForm(forms.ModelForm):
    class Meta:
        model = Cause
        fields = ["name", "line", "blames_sensor"]


class ThresholdForm(forms.Form):
    sensor = forms.IntegerField(min_value=0, max_value=2**62)
    own = forms.FloatField(required=False)


class AlarmForm(forms.Form):
    alarm = forms.IntegerField()
