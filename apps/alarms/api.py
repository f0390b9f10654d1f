from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.alarms.answers import acknowledge
from apps.alarms.limits import edit_sensor
from apps.alarms.models import Alarm, Level
from apps.alarms.register import STATES, alarms_csv, chosen_alarms
from apps.sensors.api import AS_CSV, SELECTION, MineTime, SensorSerializer
from apps.sensors.models import Sensor
from apps.sensors.readings import from_ms
from apps.sites.models import Role
from apps.sites.rest import SiteAPI
from minesafety.tables import csv_download

FILTERS = [
    OpenApiParameter("sensor", str, description="A tag."),
    OpenApiParameter("level", str, enum=Level.values),
    OpenApiParameter("state", str, enum=[state for state in STATES if state]),
    *SELECTION[1:],
]


class AlarmSerializer(serializers.ModelSerializer):
    sensor = serializers.CharField(source="sensor.tag")
    start = MineTime(source="start_time")
    end = serializers.SerializerMethodField(allow_null=True, help_text="The last reading beyond it; null while open.")
    peak_time = MineTime()
    cleared = MineTime(source="cleared_time", allow_null=True)
    historical = serializers.BooleanField(source="is_historical")
    acknowledged_by = serializers.CharField(allow_null=True)

    class Meta:
        model = Alarm
        fields = [
            *("id", "sensor", "level", "start", "end", "peak", "unit", "limit", "peak_time", "cleared", "basis"),
            *("historical", "acknowledged_by", "cause", "suggestion"),
        ]

    @extend_schema_field(OpenApiTypes.DATETIME)
    def get_end(self, alarm: Alarm) -> str | None:
        return None if alarm.is_open else self.context["site"].iso(from_ms(alarm.end_time))


@extend_schema(parameters=FILTERS)
class Alarms(SiteAPI, generics.ListAPIView):
    """The alarm register, newest first."""

    site_token_methods = ("GET",)
    queryset = Alarm.objects.none()
    serializer_class = AlarmSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return chosen_alarms(self.site, self.request.GET).prefetch_related("sensor", "acknowledged_by")


class AlarmsFile(SiteAPI):
    """The alarm register as CSV, oldest first."""

    site_token_methods = ("GET",)

    @extend_schema(parameters=FILTERS, responses=AS_CSV)
    def get(self, request: Request, site: str) -> HttpResponseBase:
        lines = alarms_csv(self.site, chosen_alarms(self.site, request.GET))
        return csv_download(lines, self.site.file_name("alarms.csv"))


class AnswerSerializer(serializers.Serializer):
    cause = serializers.CharField(default="", allow_blank=True)


class Acknowledge(SiteAPI):
    """Acknowledge an alarm, and add its cause if that is known."""

    write_role = Role.OPERATOR
    queryset = Alarm.objects.all().published()
    serializer_class = AlarmSerializer

    @extend_schema(request=AnswerSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        alarm, answer = self.get_object(), AnswerSerializer(data=request.data)
        answer.is_valid(raise_exception=True)
        acknowledge(alarm, self.user, answer.validated_data["cause"])
        return Response(self.get_serializer(alarm).data)


class SensorEditSerializer(SensorSerializer):
    reevaluate = serializers.BooleanField(write_only=True, default=False, help_text="Also when limits are eased.")

    class Meta(SensorSerializer.Meta):
        fields = [*SensorSerializer.Meta.fields, "reevaluate"]


class OneSensor(SiteAPI, generics.RetrieveUpdateAPIView):
    """A sensor. Giving a limit confirms its limits, and a job re-evaluates its history where that is due."""

    http_method_names = ["get", "patch", "head", "options"]
    queryset = Sensor.objects.all()
    serializer_class = SensorEditSerializer

    def perform_update(self, serializer: Any) -> None:
        edit_sensor(serializer.instance, self.user, **serializer.validated_data)
