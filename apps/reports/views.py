from datetime import timedelta
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from apps.reports.files import report_download
from apps.reports.report import METHOD, Report, chosen_report
from apps.reports.wording import sensor_row
from apps.sensors import charts
from apps.sensors.readings import to_ms
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site

SENSORS_PER_PAGE, ALARMS_SHOWN = 20, 30
SPANS = {"Day": 1, "7 days": 7, "30 days": 30}


@site_page()
def reports(request: SiteRequest, site: Site) -> HttpResponse:
    report = chosen_report(site, request.GET)
    page = Paginator(report.sensors, SENSORS_PER_PAGE).get_page(request.GET.get("page"))
    start, end = report.local(report.start), report.local(report.end)
    context = {
        "report": report,
        "has_data": any(sensor.last_time is not None for sensor in report.sensors),
        "page": page,
        "rows": [sensor_row(figures) for figures in report.figures(page)],
        "alarms": report.alarms.prefetch_related("sensor", "acknowledged_by")[:ALARMS_SHOWN],
        "alarm_count": sum(report.alarm_counts.values()),
        "period": dict(zip(("from", "to"), charts.times([report.start, report.end], site.zone), strict=True)),
        "query": _query(report, report.start, report.end),
        "earlier": _query(report, to_ms(start - (end - start)), report.start),
        "later": _query(report, report.end, to_ms(end + (end - start))),
        "spans": {label: _query(report, to_ms(end - timedelta(days)), report.end) for label, days in SPANS.items()},
        "method": METHOD,
    }
    return render(request, "reports/reports.html", context)


@site_page()
def download(request: SiteRequest, site: Site, ending: str) -> HttpResponseBase:
    return report_download(chosen_report(site, request.GET, request.GET.getlist("sensor")), ending)


def _query(report: Report, start: int, end: int) -> str:
    return urlencode({"from": report.site.iso(report.local(start)), "to": report.site.iso(report.local(end))})
