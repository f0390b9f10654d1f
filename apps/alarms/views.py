from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.alarms.answers import acknowledge
from apps.alarms.limits import edit_sensor
from apps.alarms.models import Alarm
from apps.alarms.register import alarms_csv, chosen_alarms
from apps.sensors import charts
from apps.sensors.models import Sensor
from apps.sensors.register import EDITABLE
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.tables import csv_download

AROUND = 3_600_000  # ms of curve either side of an alarm


@site_page()
def register(request: SiteRequest, site: Site) -> HttpResponse:
    alarms = chosen_alarms(site, request.GET).prefetch_related("sensor", "acknowledged_by")
    page = Paginator(alarms, 50).get_page(request.GET.get("page"))
    return render(request, "alarms/register.html", {"page": page, "tags": site.sensors.values_list("tag", flat=True)})


@site_page()
def download(request: SiteRequest, site: Site) -> HttpResponseBase:
    return csv_download(alarms_csv(site, chosen_alarms(site, request.GET)), site.file_name("alarms.csv"))


@site_page(write=Role.OPERATOR)
def alarm(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(Alarm.objects.published(), site=site, pk=pk)
    if request.method == "POST":
        acknowledge(shown, request.user, request.POST.get("cause", ""))
        return redirect(shown)
    start, end = charts.times([shown.start_time - AROUND, shown.end_time + AROUND], site.zone)
    context = {
        "alarm": shown,
        "period": urlencode({"from": start, "to": end}),
        "is_superseded": bool(shown.superseded_by and shown.superseded_by.published_at),
    }
    return render(request, "alarms/alarm.html", context)


class SensorForm(forms.ModelForm):
    reevaluate = forms.BooleanField(
        label="Re-evaluate its history with these limits",
        required=False,
        help_text="Stricter limits always are. Alarms that no longer hold are superseded, never deleted.",
    )

    class Meta:
        model = Sensor
        fields = EDITABLE
        help_texts = {
            "warning": "A reading exactly at a limit counts.",
            "hold_seconds": "Only for logs that record changes alone. After this long without one, there is a gap.",
        }


@site_page(read=Role.ENGINEER)
def limits(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    sensor = get_object_or_404(site.sensors, pk=pk)
    offer = {"reevaluate": sensor.history_outdated or not sensor.limits_confirmed}
    form = SensorForm(request.POST or None, instance=site.sensors.get(pk=pk), initial=offer)
    if not form.is_valid():
        return render(request, "alarms/limits.html", {"sensor": sensor, "form": form})
    # After a change of kind or unit, the limits left on the form mean something else, and confirm nothing.
    untouched = set(EDITABLE) - set(form.changed_data) if {"kind", "unit"} & set(form.changed_data) else set()
    job = edit_sensor(sensor, request.user, **{k: v for k, v in form.cleaned_data.items() if k not in untouched})
    messages.success(request, f"Saved {sensor.tag}.")
    return redirect(job or sensor)
