from django.urls import path

from apps.dashboard import api as endpoints
from apps.dashboard import views

outside_sites = [
    path("demo/", views.load_demo, name="load-demo"),
    path("api/v1/demo/", endpoints.Demo.as_view(), name="api-load-demo"),
]
pages = [path("", views.home, name="home")]
api = [path("status/", endpoints.SiteStatus.as_view(), name="api-status")]
