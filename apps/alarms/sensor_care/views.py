from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.alarms import calibration_mode, moves
from apps.alarms.limits import edit_sensor, edit_sensors
from apps.alarms.sensor_care import forms as care
from apps.jobs.models import Job
from apps.sensors.calibrations import calibrations_csv, chosen_calibrations, due_dates
from apps.sensors.kinds import UNKNOWN
from apps.sensors.models import Calibration, Sensor
from apps.sensors.placements import airways, current_placements
from apps.sensors.presets import CAUTION, PRESETS, find_preset
from apps.sensors.selection import named_sensors
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.forms import refusals_on
from minesafety.tables import csv_download


@site_page(read=Role.ENGINEER)
def limits(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    sensor = get_object_or_404(site.sensors, pk=pk)
    form = care.SensorForm(request.POST or None, sensor)
    if form.is_valid():
        with refusals_on(form):
            job = edit_sensor(site.sensors.get(pk=pk), request.user, **form.change())
            messages.success(request, f"Saved {sensor.tag}.")
            return redirect(job or sensor)
    return render(request, "sensors/limits.html", {"sensor": sensor, "form": form, "caution": CAUTION})


@site_page()
def presets(request: SiteRequest, site: Site) -> HttpResponse:
    laws = [(law, list(own)) for law, own in groupby(PRESETS.values(), key=lambda preset: preset.law)]
    used = list(site.sensors.filter(is_retired=False).values_list("preset", flat=True))
    rows = [(law, [(preset, used.count(preset.key)) for preset in own]) for law, own in laws]
    return render(request, "sensors/presets.html", {"laws": rows, "caution": CAUTION})


@site_page(read=Role.ENGINEER)
def apply_preset(request: SiteRequest, site: Site) -> HttpResponse:
    preset, tags = find_preset(request.GET.get("preset", "")), request.POST.getlist("sensor")
    form = care.PresetForm(request.POST or None, preset)
    if form.is_valid():
        with refusals_on(form):
            job = edit_sensors(named_sensors(site, tags), request.user, preset=preset.key, **form.cleaned_data)
            messages.success(request, f"Applied to {', '.join(tags[:20])}{' and others' * (len(tags) > 20)}.")
            return redirect(job) if job else redirect("sensors", site.slug)
    suited = site.sensors.filter(kind__in=[preset.limits.kind, UNKNOWN], is_retired=False)
    context = {"preset": preset, "form": form, "sensors": suited, "ticked": tags, "caution": CAUTION}
    return render(request, "sensors/apply_preset.html", context)


@site_page(read=Role.ENGINEER)
def place(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    sensor, placements = get_object_or_404(site.sensors, pk=pk), current_placements(site)
    now, action = placements.get(pk), request.POST.get("action", "")
    initial = {"place": sensor.name, "airway": now and now.airway, "position": now and now.position}
    posted = {action: request.POST}
    offered: dict[str, forms.Form] = {
        "move": care.MoveForm(posted.get("move"), sensor, initial),
        "replace": care.ReplaceForm(posted.get("replace"), prefix="replace"),
        "retire": care.RetireForm(posted.get("retire"), prefix="retire"),
    }
    if action in offered and offered[action].is_valid():
        with refusals_on(offered[action]):
            result = _change_place(site.sensors.get(pk=pk), request, action, offered[action].cleaned_data)
            messages.success(request, f"Recorded for {sensor.tag}.")
            return redirect(result)
    return render(request, "sensors/place.html", {"sensor": sensor, "airways": airways(placements.values()), **offered})


def _change_place(sensor: Sensor, request: SiteRequest, action: str, given: dict[str, Any]) -> Job | Sensor:
    if action == "retire":
        moves.retire_sensor(sensor, request.user, **given)
        return sensor
    if action == "replace":
        heir, job = moves.replace_sensor(sensor, request.user, **given)
        return job or heir
    given = {name: value for name, value in given.items() if name != "preset" or value}
    return moves.move_sensor(sensor, request.user, **given) or sensor


@site_page(write=Role.OPERATOR)
def calibrations(request: SiteRequest, site: Site) -> HttpResponse:
    action, tags = request.POST.get("action"), request.POST.getlist("sensor") or request.GET.getlist("sensor")
    start = care.StartForm(request.POST if action == "start" else None)
    done = care.DoneForm(request.POST if action == "done" else None, prefix="done")
    for form, act in ((start, calibration_mode.start_calibration), (done, calibration_mode.log_calibration)):
        if form.is_valid():
            with refusals_on(form):
                act(named_sensors(site, request.POST.getlist("sensor")), request.user, **form.cleaned_data)
                return redirect("calibrations", site.slug)
    context = {
        "start": start,
        "done": done,
        "ticked": tags,
        "sensors": site.sensors.filter(is_retired=False),
        "running": chosen_calibrations(site, {}).filter(is_over=False),
        "dues": Paginator(due_dates(site), 25).get_page(request.GET.get("due")),
        "page": Paginator(chosen_calibrations(site, request.GET), 25).get_page(request.GET.get("page")),
    }
    return render(request, "sensors/calibrations.html", context)


@site_page(write=Role.OPERATOR)
def calibration(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(Calibration, sensor__site=site, pk=pk)
    initial = {name: getattr(shown, name) for name in ("outcome", "test_gas", "reading")}
    form = care.ResultForm(request.POST or None, initial=initial)
    if unit := shown.sensor.unit:
        form.fields["test_gas"].label, form.fields["reading"].label = f"Test gas ({unit})", f"It read ({unit})"
    if form.is_valid():
        with refusals_on(form):
            calibration_mode.end_calibration(shown, request.user, **form.cleaned_data)
            return redirect("calibrations", site.slug)
    return render(request, "sensors/calibration.html", {"calibration": shown, "form": form})


@site_page()
def calibrations_file(request: SiteRequest, site: Site) -> HttpResponseBase:
    lines = calibrations_csv(site, chosen_calibrations(site, request.GET))
    return csv_download(lines, site.file_name("calibrations.csv"))
