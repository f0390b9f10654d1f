from django.urls import path

from apps.jobs import api as endpoints
from apps.jobs import views

pages = [
    path("jobs/", views.jobs, name="jobs"),
    path("jobs/<int:pk>/", views.job, name="job"),
    path("jobs/<int:pk>/progress/", views.progress, name="job-progress"),
    path("jobs/<int:pk>/cancel/", views.cancel, name="job-cancel"),
    path("jobs/<int:pk>/retry/", views.retry, name="job-retry"),
]
api = [
    path("jobs/", endpoints.Jobs.as_view(), name="api-jobs"),
    path("jobs/<int:pk>/", endpoints.OneJob.as_view(), name="api-job"),
    path("jobs/<int:pk>/cancel/", endpoints.Cancel.as_view(), name="api-job-cancel"),
    path("jobs/<int:pk>/retry/", endpoints.Retry.as_view(), name="api-job-retry"),
]
