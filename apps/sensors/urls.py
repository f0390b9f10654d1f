from django.urls import path

from apps.sensors import api as endpoints
from apps.sensors import views

pages = [
    path("sensors/", views.sensors, name="sensors"),
    path("sensors/<int:pk>/", views.sensor, name="sensor"),
    path("curves/", views.explorer, name="explorer"),
    path("curves/chart.json", views.chart, name="chart"),
    path("readings.csv", views.download, name="readings-csv"),
]
api = [
    path("sensors/", endpoints.Sensors.as_view(), name="api-sensors"),
    path("readings.csv", endpoints.ReadingsFile.as_view(), name="api-readings-csv"),
]
