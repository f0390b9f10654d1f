"""The pages of the fleet and of one machine."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.equipment import attachments, forms, log
from apps.equipment.downloads import fleet_csv
from apps.equipment.fleet import ADVISORY, ATTENTION, horizon_from, standings
from apps.equipment.models import Entry, Machine
from apps.equipment.register import save_machine
from apps.equipment.register_files import upload_table
from apps.equipment.trend import trend_figure
from apps.sensors import charts
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from apps.training.models import ModelVersion
from minesafety.epoch import DAY
from minesafety.forms import refusals_on
from minesafety.tables import csv_download

FEWEST_ROWS, SPARE_ROWS = 6, 3  # for sensors, in the form
MOST_PANELS, SHOWN_ENTRIES, SHOWN_ATTACHMENTS = 4, 10, 8
OUTCOMES = {
    "repair": "The repair is logged. Scores start afresh from it.",
    "new_normal": "Its normal will be learnt from the running after that time.",
    "kept": "Its normal is kept.",
}


@site_page()
def fleet(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        given = forms.cleaned(forms.TableForm(request.POST, request.FILES))
        messages.success(request, upload_table(site, request.user, **given))
        return redirect("fleet", site.slug)
    within = horizon_from(request.GET.get("within"))
    rows = standings(site, within)
    context = {
        "page": Paginator(rows, 50).get_page(request.GET.get("page")),
        "within": within,
        "pressing": sum(row.level == ADVISORY for row in rows),
        "unknown": sum(row.level == ATTENTION for row in rows),
        "has_risks": any(row.found.version for row in rows),
        "form": forms.TableForm(),
    }
    return render(request, f"equipment/fleet{'_table' * ('HX-Request' in request.headers)}.html", context)


@site_page()
def fleet_download(request: SiteRequest, site: Site) -> HttpResponseBase:
    return csv_download(fleet_csv(site, horizon_from(request.GET.get("within"))), site.file_name("fleet.csv"))


@site_page()
def machine(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown, within = get_object_or_404(site.machines, pk=pk), horizon_from(request.GET.get("within"))
    (standing,) = standings(site, within, only=pk)
    channels = list(shown.channels.select_related("sensor"))
    context = {"machine": shown, "standing": standing, "found": standing.found, "within": within, "channels": channels}
    if "HX-Request" in request.headers:
        return render(request, "equipment/standing.html", context)
    order = [driver["name"].lower() for driver in standing.drivers] + [channel.role for channel in channels]
    telling = sorted(channels, key=lambda channel: order.index(channel.role))[:MOST_PANELS]
    faults = Entry.objects.filter(machine__site=site, machine__kind=shown.kind).exclude(fault="").order_by("fault")
    context |= {
        "readings_query": _readings_query(site, [channel.sensor for channel in telling if channel.sensor.last_time]),
        "entries": Paginator(shown.entries.all(), SHOWN_ENTRIES).get_page(request.GET.get("page")),
        "attachments": Paginator(shown.attachments.defer("encoded"), SHOWN_ATTACHMENTS).get_page(
            request.GET.get("media")
        ),
        "version": ModelVersion.objects.filter(site=site, pk=standing.found.version or 0).first(),
        "faults": faults.values_list("fault", flat=True).distinct(),
        "entry_form": forms.EntryForm(),
        "attachment_form": forms.AttachmentForm(auto_id="attachment_%s"),
    }
    return render(request, "equipment/machine.html", context)


def _readings_query(site: Site, sensors: list[Any]) -> str:
    """For the chart of their last week."""
    if not sensors:
        return ""
    last = max(sensor.last_time for sensor in sensors)
    first = max(last - 7 * DAY, min(sensor.first_time for sensor in sensors))
    start, end = charts.times([first, last + 1000], site.zone)
    return urlencode([*(("sensor", sensor.tag) for sensor in sensors), ("from", start), ("to", end)])


@site_page()
def trend(request: SiteRequest, site: Site, pk: int) -> JsonResponse:
    return JsonResponse(trend_figure(get_object_or_404(site.machines, pk=pk)))


@site_page(read=Role.ENGINEER)
def edit(request: SiteRequest, site: Site, pk: int | None = None) -> HttpResponse:
    shown: Machine | None = None if pk is None else get_object_or_404(site.machines, pk=pk)
    form = forms.MachineForm(request.POST or None, site, shown)
    links = list(shown.channels.values_list("sensor__tag", "role")) if shown else []
    if form.is_bound:
        typed = zip(request.POST.getlist("sensor"), request.POST.getlist("role"), strict=False)
        links = [(tag.strip(), role.strip()) for tag, role in typed if tag.strip()]
    if form.is_valid():
        with refusals_on(form):
            return redirect(save_machine(site, shown, links, **form.cleaned_data))
    rows = links + [("", "")] * max(SPARE_ROWS, FEWEST_ROWS - len(links))
    context = {"machine": shown, "form": form, "rows": rows, "sensors": site.sensors.values_list("tag", "name")}
    return render(request, "equipment/edit.html", context)


@site_page()
@require_POST
def add_entry(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.machines, pk=pk)
    given = forms.cleaned(forms.EntryForm(request.POST))
    given["time"] = log.time_from(site, given["time"])
    entry, _ = log.log_event(shown, request.user, **given)
    messages.success(request, OUTCOMES.get(entry.event, f"The {entry.event} is logged."))
    return redirect(shown)


@site_page()
@require_POST
def withdraw_entry(request: SiteRequest, site: Site, pk: int, entry: int) -> HttpResponse:
    shown = get_object_or_404(site.machines, pk=pk)
    log.withdraw(get_object_or_404(shown.entries, pk=entry), request.user)
    return redirect(shown)


@site_page(write=Role.OPERATOR)
@require_POST
def attach(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.machines, pk=pk)
    given = forms.cleaned(forms.AttachmentForm(request.POST, request.FILES))
    given["time"] = log.time_from(site, given["time"])
    added = attachments.attach(shown, request.user, **given)
    messages.success(request, f"{added.name} is attached.")
    return redirect(shown)


@site_page()
def attachment(request: SiteRequest, site: Site, pk: int, attachment: int) -> HttpResponseBase:
    shown = get_object_or_404(site.machines, pk=pk)
    found = get_object_or_404(shown.attachments, pk=attachment)
    if request.method == "POST":
        attachments.remove(found)
        return redirect(shown)
    return attachments.preview(found) if "preview" in request.GET else attachments.download(found)
