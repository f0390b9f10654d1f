"""A report as it stands now, and what a site chooses about its reports."""

from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.reports import archive, schedules
from apps.reports.choosing import beside, chosen_report, report_around
from apps.reports.contents import preview
from apps.reports.files import download_now, is_small
from apps.reports.models import Kind
from apps.reports.report import Report
from apps.sensors import charts, store
from apps.sites import shifts
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site

READINGS_A_PAGE = 1_000_000
TABS = {Kind.SHIFT: "Shift", Kind.DAILY: "Day", Kind.MONTHLY: "Month", Kind.REGISTER: "Exceedance register"}


@site_page()
def reports(request: SiteRequest, site: Site) -> HttpResponse:
    report = chosen_report(site, request.GET or {"kind": Kind.DAILY}, request.GET.getlist("sensor"))
    page = Paginator(report.sensors, _per_page(report)).get_page(request.GET.get("page"))
    context = {
        "report": report,
        "has_data": report.subject or any(sensor.last_time is not None for sensor in report.sensors),
        "page": page,
        "document": preview(report, list(page), archive.ROWS_ON_PAGE),
        "stored": site.reports.filter(key=report.key).order_by("-revision").first(),
        "query": urlencode(report.options, doseq=True),
        "span": urlencode({"sensor": report.tags, **report.span}, doseq=True),
        "period": dict(zip(("from", "to"), charts.times([report.start, report.end], site.zone), strict=True)),
    }
    if report.kind == Kind.INCIDENT:
        context["curves"] = urlencode({"sensor": [sensor.tag for sensor in report.sensors], **report.span}, doseq=True)
    return render(request, "reports/reports.html", context if report.subject else context | _ways_on(report))


def _per_page(report: Report) -> int:
    """Fewer sensors for a longer period, so that the page stays quick."""
    readings = store.extent(report.sensors, report.start, report.end).readings
    return next((count for count in (20, 10) if count * readings <= READINGS_A_PAGE * len(report.sensors)), 5)


def _ways_on(report: Report) -> dict[str, object]:
    newest = max((sensor.last_time or 0 for sensor in report.sensors), default=0)
    within = min(max(newest, report.start), report.end - 1)
    tabs = [(label, kind, report_around(report.site, kind, within)) for kind, label in TABS.items()]
    return {
        "tabs": [(label, kind == report.kind, urlencode(other.options, doseq=True)) for label, kind, other in tabs],
        **{name: urlencode(beside(report, by).options, doseq=True) for name, by in (("earlier", -1), ("later", 1))},
    }


@site_page()
def download(request: SiteRequest, site: Site, ending: str) -> HttpResponseBase:
    report = chosen_report(site, request.GET, request.GET.getlist("sensor"))
    return download_now(report, ending) if is_small(report) else redirect(archive.ask_for(report, request.user))


@site_page()
def schedule(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        if "name" in request.POST:
            rows = zip(request.POST.getlist("name"), request.POST.getlist("start"), strict=False)
            shifts.set_shifts(site, [shifts.parse_shift(name, start) for name, start in rows if name.strip() or start])
        else:
            schedules.set_schedules(site, request.POST.getlist("kind"))
        messages.success(request, "Saved.")
        return redirect("shifts", site.slug)
    chosen, pattern = schedules.scheduled_kinds(site), shifts.pattern(site)
    context = {
        "kinds": [(Kind(kind), when, kind in chosen) for kind, when in schedules.SCHEDULED.items()],
        "shifts": [*pattern, *[("", None)] * 2][: shifts.MOST_SHIFTS],
        "are_usual": not site.shifts.exists(),
    }
    return render(request, "reports/schedule.html", context)
