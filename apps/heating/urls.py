from django.urls import path

from apps.heating import api as endpoints
from apps.heating import views

POINT = "heating/points/<int:pk>/"

pages = [
    path("heating/", views.overview, name="heating"),
    path("heating/points/new/", views.settings, name="heating-new"),
    path(POINT, views.point, name="heating-point"),
    path(POINT + "settings/", views.settings, name="heating-settings"),
    path(POINT + "chart/", views.chart, name="heating-chart"),
    path(POINT + "trends.csv", views.download, name="heating-download"),
    path(POINT + "samples/<int:sample>/withdraw/", views.withdraw, name="heating-withdraw"),
]
api = [
    path("heating/points/", endpoints.Points.as_view(), name="api-heating-points"),
    path("heating/import/", endpoints.SampleFile.as_view(), name="api-heating-import"),
    path(POINT, endpoints.OnePoint.as_view(), name="api-heating-point"),
    path(POINT + "trends.csv", endpoints.Trends.as_view(), name="api-heating-trends"),
    path(POINT + "samples/", endpoints.Samples.as_view(), name="api-heating-samples"),
    path(POINT + "samples/<int:sample>/withdraw/", endpoints.Withdraw.as_view(), name="api-heating-withdraw"),
]
