from django.urls import URLPattern, path

from apps.operations.status import api as status_api
from apps.operations.status import views as status

outside_sites = [
    path("healthz", status.healthz, name="healthz"),
    path("metrics", status_api.Metrics.as_view(), name="metrics"),
    path("status/", status.status, name="server-status"),
    path("api/v1/status/", status_api.Status.as_view(), name="api-server-status"),
]
pages: list[URLPattern] = []
api: list[URLPattern] = []
