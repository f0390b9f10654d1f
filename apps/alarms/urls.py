from django.urls import path

from apps.alarms import api as endpoints
from apps.alarms import views

pages = [
    path("alarms/", views.register, name="alarms"),
    path("alarms/<int:pk>/", views.alarm, name="alarm"),
    path("alarms.csv", views.download, name="alarms-csv"),
    path("sensors/<int:pk>/limits/", views.limits, name="limits"),
]
api = [
    path("alarms/", endpoints.Alarms.as_view(), name="api-alarms"),
    path("alarms/<int:pk>/acknowledge/", endpoints.Acknowledge.as_view(), name="api-acknowledge"),
    path("alarms.csv", endpoints.AlarmsFile.as_view(), name="api-alarms-csv"),
    path("sensors/<int:pk>/", endpoints.OneSensor.as_view(), name="api-sensor"),
]
