from django.urls import path

from apps.sensors import api as endpoints
from apps.sensors import quality_views, views

pages = [
    path("sensors/", views.sensors, name="sensors"),
    path("sensors/<int:pk>/", views.sensor, name="sensor"),
    path("sensors/<int:pk>/quality/", quality_views.page, name="sensor-quality"),
    path("curves/", views.explorer, name="explorer"),
    path("curves/chart.json", views.chart, name="chart"),
    path("readings.csv", views.download, name="readings-csv"),
]
api = [
    path("sensors/", endpoints.Sensors.as_view(), name="api-sensors"),
    path("sensors/<int:pk>/quality/", quality_views.SensorQuality.as_view(), name="api-sensor-quality"),
    path("readings.csv", endpoints.ReadingsFile.as_view(), name="api-readings-csv"),
]
