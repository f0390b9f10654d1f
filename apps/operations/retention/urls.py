from django.urls import path

from apps.operations.retention import api as endpoints
from apps.operations.retention import views

pages = [path("retention/", views.retention, name="retention")]
api = [
    path("retention/", endpoints.Retention.as_view(), name="api-retention"),
    path("retention/job/", endpoints.RetentionJob.as_view(), name="api-retention-job"),
]
