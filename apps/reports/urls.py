from collections.abc import Callable
from typing import Any

from django.urls import URLPattern, path

from apps.reports import api as endpoints
from apps.reports import archive_api, archive_views, hand_views, views
from apps.reports.files import WRITERS


def _files(folder: str, view: Callable[..., Any], name: str) -> list[URLPattern]:
    return [path(f"{folder}report.{ending}", view, {"ending": ending}, name=f"{name}-{ending}") for ending in WRITERS]


pages = [
    path("reports/", views.reports, name="reports"),
    *_files("", views.download, "report"),
    path("reports/schedule/", views.schedule, name="shifts"),
    path("reports/stored/", archive_views.stored_reports, name="stored-reports"),
    path("reports/stored/<int:pk>/", archive_views.stored_report, name="stored-report"),
    path("reports/stored/<int:pk>/verdict/", archive_views.verdict, name="stored-report-verdict"),
    path("reports/stored/<int:pk>/sign/", archive_views.sign, name="stored-report-sign"),
    path("reports/stored/<int:pk>/revise/", archive_views.revise, name="stored-report-revise"),
    path("reports/stored/<int:pk>/again/", archive_views.make_again, name="stored-report-again"),
    path("reports/stored/<int:pk>/discard/", archive_views.discard, name="stored-report-discard"),
    *_files("reports/stored/<int:pk>/", archive_views.stored_file, "stored-report"),
    path("reports/hand-held/", hand_views.page, name="hand-readings"),
    path("reports/hand-held/<int:pk>/strike/", hand_views.strike, name="hand-reading-strike"),
]
api = [
    path("report/", endpoints.Figures.as_view(), name="api-report"),
    *_files("", endpoints.ReportFile.as_view(), "api-report"),
    path("report-schedule/", archive_api.ReportSchedule.as_view(), name="api-report-schedule"),
    path("reports/", archive_api.StoredReports.as_view(), name="api-stored-reports"),
    path("reports/<int:pk>/", archive_api.OneStored.as_view(), name="api-stored-report"),
    path("reports/<int:pk>/sign/", archive_api.Sign.as_view(), name="api-stored-report-sign"),
    path("reports/<int:pk>/revise/", archive_api.Revise.as_view(), name="api-stored-report-revise"),
    *_files("reports/<int:pk>/", archive_api.StoredFile.as_view(), "api-stored-report"),
    path("hand-held/", hand_views.HandReadings.as_view(), name="api-hand-readings"),
    path("hand-held/<int:pk>/strike/", hand_views.Strike.as_view(), name="api-hand-reading-strike"),
]
