"""The endpoints of what follows an alarm: the board, alerts, the log, statistics, handover and action plans."""

from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.alarms import board, plans, records, serializers
from apps.alarms.handover import Handover, hand_over
from apps.alarms.models import ActionPlan, Alert, AlertKind, AlertLevel, Event, ResponsePolicy
from apps.alarms.statistics import Statistics
from apps.sensors.api import AS_CSV, SELECTION
from apps.sites.models import Role
from apps.sites.rest import SiteAPI
from minesafety.tables import csv_download

PERIOD = SELECTION[1:]
SENSOR = OpenApiParameter("sensor", str, description="A tag.")
ALERT_FILTERS = [
    OpenApiParameter("kind", str, enum=AlertKind.values),
    OpenApiParameter("level", str, enum=AlertLevel.values),
    OpenApiParameter("state", str, enum=list(records.ALERT_STATES)),
    SENSOR,
    *PERIOD,
]
LOG_FILTERS = [OpenApiParameter("kind", str, enum=Event.Kind.values), SENSOR, *PERIOD]


class Standing(SiteAPI, generics.ListAPIView):
    """Exceedances and alerts that are open or unacknowledged, worst first."""

    queryset = Alert.objects.none()
    serializer_class = serializers.EntrySerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return board.standing(self.site)


@extend_schema(parameters=ALERT_FILTERS)
class Alerts(SiteAPI, generics.ListAPIView):
    """Alarms that are not measured exceedances, newest first."""

    queryset = Alert.objects.none()
    serializer_class = serializers.AlertSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return records.chosen_alerts(self.site, self.request.GET)


class AlertsFile(SiteAPI):
    """The alerts as CSV, oldest first."""

    @extend_schema(parameters=ALERT_FILTERS, responses=AS_CSV)
    def get(self, request: Request, site: str) -> HttpResponseBase:
        lines = records.alerts_csv(self.site, records.chosen_alerts(self.site, request.GET))
        return csv_download(lines, self.site.file_name("alerts.csv"))


@extend_schema(parameters=LOG_FILTERS)
class Log(SiteAPI, generics.ListAPIView):
    """The event log, newest first. Nothing changes or deletes a line of it."""

    queryset = Event.objects.none()
    serializer_class = serializers.AlarmEventSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return records.chosen_events(self.site, self.request.GET)


class LogFile(SiteAPI):
    """The event log as CSV, oldest first."""

    @extend_schema(parameters=LOG_FILTERS, responses=AS_CSV)
    def get(self, request: Request, site: str) -> HttpResponseBase:
        lines = records.events_csv(self.site, records.chosen_events(self.site, request.GET))
        return csv_download(lines, self.site.file_name("alarm-log.csv"))


@extend_schema(parameters=PERIOD)
class AlarmStatistics(SiteAPI, generics.RetrieveAPIView):
    """Rate, floods, chatter and the top ten. The last 30 days of data, unless a period is given."""

    serializer_class = serializers.AlarmStatisticsSerializer

    def get_object(self) -> Any:
        return Statistics(self.site, self.request.GET)


class ShiftHandover(SiteAPI, generics.RetrieveAPIView):
    """What the next shift takes over. A POST logs the handover."""

    write_role = Role.OPERATOR
    serializer_class = serializers.HandoverSerializer

    def get_object(self) -> Any:
        return Handover(self.site)

    def post(self, request: Request, site: str) -> Response:
        hand_over(self.site, self.user, self.given(self.serializer_class)["note"])
        return self.get(request)


class ActionPlans(SiteAPI, generics.ListCreateAPIView):
    """The site's action plans. A POST replaces any plan for the same subject, level and sensor."""

    queryset = ActionPlan.objects.select_related("sensor")
    serializer_class = serializers.ActionPlanSerializer

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = plans.set_plan(self.site, self.user, **serializer.validated_data)


class OneActionPlan(SiteAPI, generics.RetrieveDestroyAPIView):
    queryset = ActionPlan.objects.all()
    serializer_class = serializers.ActionPlanSerializer

    def perform_destroy(self, instance: ActionPlan) -> None:
        plans.remove_plan(instance, self.user)


class Timings(SiteAPI, generics.RetrieveUpdateAPIView):
    """How long the site waits before it escalates, and how long it lets an alarm be shelved."""

    http_method_names = ["get", "patch", "head", "options"]
    serializer_class = serializers.AlarmTimingsSerializer

    def get_object(self) -> ResponsePolicy:
        return ResponsePolicy.of(self.site.pk)

    def perform_update(self, serializer: Any) -> None:
        serializer.instance = plans.set_policy(self.site, self.user, **serializer.validated_data)
