from django.urls import path

from apps.alarms import api as endpoints
from apps.alarms import response_api, response_views, views
from apps.alarms.models import Alarm, Alert
from apps.alarms.notifications import api as notifications_api
from apps.alarms.notifications import views as notifications
from apps.alarms.sensor_care import urls as sensor_care
from apps.alarms.serializers import AlarmDetailSerializer, AlertDetailSerializer

EXCEEDANCE = {"queryset": Alarm.objects.published(), "serializer_class": AlarmDetailSerializer}
ALERT = {"queryset": Alert.objects.all(), "serializer_class": AlertDetailSerializer}

pages = [
    path("alarms/", views.register, name="alarms"),
    path("alarms/<int:pk>/", views.alarm, name="alarm"),
    path("alarms.csv", views.download, name="alarms-csv"),
    path("alarms/standing/", views.standing, name="alarms-standing"),
    path("alarms/answer/", views.answer_many, name="answer-alarms"),
    path("alerts/", response_views.alerts, name="alerts"),
    path("alerts/<int:pk>/", views.alert, name="alert"),
    path("alerts.csv", response_views.alerts_file, name="alerts-csv"),
    path("alarm-log/", response_views.log, name="alarm-log"),
    path("alarm-log.csv", response_views.log_file, name="alarm-log-csv"),
    path("alarm-statistics/", response_views.statistics, name="alarm-statistics"),
    path("alarm-statistics/chart/", response_views.statistics_chart, name="alarm-statistics-chart"),
    path("handover/", response_views.handover, name="handover"),
    path("action-plans/", response_views.action_plans, name="action-plans"),
    path("action-plans/<int:pk>/", response_views.action_plan, name="action-plan"),
    path("notifications/", notifications.notifications, name="notifications"),
    path("notifications/<int:pk>/", notifications.destination, name="destination"),
    *sensor_care.pages,
]
api = [
    path("alarms/", endpoints.Alarms.as_view(), name="api-alarms"),
    path("alarms/standing/", response_api.Standing.as_view(), name="api-standing"),
    path("alarms/<int:pk>/", endpoints.OneEntry.as_view(**EXCEEDANCE), name="api-alarm"),
    path("alarms/<int:pk>/acknowledge/", endpoints.Acknowledge.as_view(**EXCEEDANCE), name="api-acknowledge"),
    path("alarms/<int:pk>/shelf/", endpoints.Shelf.as_view(**EXCEEDANCE), name="api-alarm-shelf"),
    path("alerts/", response_api.Alerts.as_view(), name="api-alerts"),
    path("alerts/<int:pk>/", endpoints.OneEntry.as_view(**ALERT), name="api-alert"),
    path("alerts/<int:pk>/acknowledge/", endpoints.Acknowledge.as_view(**ALERT), name="api-acknowledge-alert"),
    path("alerts/<int:pk>/shelf/", endpoints.Shelf.as_view(**ALERT), name="api-alert-shelf"),
    path("alerts.csv", response_api.AlertsFile.as_view(), name="api-alerts-csv"),
    path("alarm-log/", response_api.Log.as_view(), name="api-alarm-log"),
    path("alarm-log.csv", response_api.LogFile.as_view(), name="api-alarm-log-csv"),
    path("alarm-statistics/", response_api.AlarmStatistics.as_view(), name="api-alarm-statistics"),
    path("alarm-timings/", response_api.Timings.as_view(), name="api-alarm-timings"),
    path("handover/", response_api.ShiftHandover.as_view(), name="api-handover"),
    path("action-plans/", response_api.ActionPlans.as_view(), name="api-action-plans"),
    path("action-plans/<int:pk>/", response_api.OneActionPlan.as_view(), name="api-action-plan"),
    path("destinations/", notifications_api.Destinations.as_view(), name="api-destinations"),
    path("destinations/<int:pk>/", notifications_api.OneDestination.as_view(), name="api-destination"),
    path("destinations/<int:pk>/test/", notifications_api.TestMessage.as_view(), name="api-destination-test"),
    path("alarms.csv", endpoints.AlarmsFile.as_view(), name="api-alarms-csv"),
    *sensor_care.api,
]
