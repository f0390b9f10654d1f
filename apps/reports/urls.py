from django.urls import path

from apps.reports import api as endpoints
from apps.reports import views
from apps.reports.files import WRITERS

pages = [
    path("reports/", views.reports, name="reports"),
    *(path(f"report.{ending}", views.download, {"ending": ending}, name=f"report-{ending}") for ending in WRITERS),
]
api = [
    path("report/", endpoints.Figures.as_view(), name="api-report"),
    *(
        path(f"report.{ending}", endpoints.ReportFile.as_view(), {"ending": ending}, name=f"api-report-{ending}")
        for ending in WRITERS
    ),
]
