"""The pages of what follows an alarm: alerts, the log, statistics, handover and action plans."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.alarms import plans, records
from apps.alarms.handover import Handover, hand_over
from apps.alarms.models import ActionPlan, AlertKind, AlertLevel, Event, ResponsePolicy
from apps.alarms.models.plans import LEVELS, SUBJECTS
from apps.alarms.statistics import Statistics
from apps.sensors import charts
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.tables import csv_download

PER_PAGE = 50


@site_page()
def alerts(request: SiteRequest, site: Site) -> HttpResponse:
    page = Paginator(records.chosen_alerts(site, request.GET), PER_PAGE).get_page(request.GET.get("page"))
    states = [("open", "Not ended"), ("unacknowledged", "Unacknowledged")]
    choices = {"kinds": AlertKind.choices, "levels": AlertLevel.choices, "states": states}
    return render(request, "alarms/alerts.html", {"page": page, **choices})


@site_page()
def alerts_file(request: SiteRequest, site: Site) -> HttpResponseBase:
    lines = records.alerts_csv(site, records.chosen_alerts(site, request.GET))
    return csv_download(lines, site.file_name("alerts.csv"))


@site_page()
def log(request: SiteRequest, site: Site) -> HttpResponse:
    page = Paginator(records.chosen_events(site, request.GET), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "alarms/log.html", {"page": page, "kinds": Event.Kind.choices})


@site_page()
def log_file(request: SiteRequest, site: Site) -> HttpResponseBase:
    lines = records.events_csv(site, records.chosen_events(site, request.GET))
    return csv_download(lines, site.file_name("alarm-log.csv"))


@site_page()
def statistics(request: SiteRequest, site: Site) -> HttpResponse:
    load = Statistics(site, request.GET)
    start, end = charts.times([load.start // 1000 * 1000, -(-load.end // 1000) * 1000], site.zone)
    return render(request, "alarms/statistics.html", {"load": load, "period": {"from": start, "to": end}})


@site_page()
def statistics_chart(request: SiteRequest, site: Site) -> JsonResponse:
    return JsonResponse(Statistics(site, request.GET).figure())


@site_page(write=Role.OPERATOR)
def handover(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        hand_over(site, request.user, request.POST.get("note", ""))
        messages.success(request, "The handover is in the log.")
        return redirect("handover", site.slug)
    return render(request, "alarms/handover.html", {"handover": Handover(site)})


class PlanForm(forms.ModelForm):
    class Meta:
        model = ActionPlan
        fields = ["subject", "level", "sensor", "text"]
        widgets = {"text": forms.Textarea({"rows": 5})}
        help_texts = {"level": "The plan for the highest level reached is shown."}


class PolicyForm(forms.ModelForm):
    class Meta:
        model = ResponsePolicy
        fields = ["escalate_minutes", "longest_shelf_minutes"]


@site_page()
def action_plans(request: SiteRequest, site: Site) -> HttpResponse:
    timings = PolicyForm(request.POST if "timings" in request.POST else None, instance=ResponsePolicy.of(site.pk))
    form = _plan_form(site, request.POST if "subject" in request.POST else None)
    if timings.is_valid():
        plans.set_policy(site, request.user, **timings.cleaned_data)
    elif form.is_valid():
        plans.set_plan(site, request.user, **form.cleaned_data)
    else:
        written = site.action_plans.select_related("sensor")
        return render(request, "alarms/plans.html", {"plans": written, "form": form, "timings": timings})
    messages.success(request, "Saved.")
    return redirect("action-plans", site.slug)


@site_page()
def action_plan(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    """Rewords or removes one."""
    plan = get_object_or_404(site.action_plans, pk=pk)
    if "remove" in request.POST:
        plans.remove_plan(plan, request.user)
    elif request.method == "POST":
        plans.set_plan(site, request.user, plan.subject, request.POST.get("text", ""), plan.level, plan.sensor)
    return redirect("action-plans", site.slug)


def _plan_form(site: Site, data: dict | None) -> PlanForm:
    form = PlanForm(data)
    form.fields["subject"].widget.choices = [("", "Choose one"), *SUBJECTS.items()]
    form.fields["level"].widget.choices = [("", "Any"), *LEVELS.items()]
    form.fields["sensor"] = forms.ModelChoiceField(site.sensors.all(), required=False, empty_label="Any")
    return form
