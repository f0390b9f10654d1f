from django.urls import path

from apps.operations.backups import urls as backups
from apps.operations.retention import urls as retention
from apps.operations.status import api as status_api
from apps.operations.status import views as status

outside_sites = [
    *backups.outside_sites,
    path("healthz", status.healthz, name="healthz"),
    path("metrics", status_api.Metrics.as_view(), name="metrics"),
    path("status/", status.status, name="server-status"),
    path("api/v1/status/", status_api.Status.as_view(), name="api-server-status"),
]
pages, api = retention.pages, retention.api
