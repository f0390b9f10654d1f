from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from apps.alarms.serializers import AlarmSerializer, AlertSerializer
from apps.dashboard.demo.loading import start_demo
from apps.dashboard.status import Status
from apps.jobs.api import JobSerializer
from apps.sensors.api import MineTime
from apps.sites.rest import SiteAPI

STATES = "alarm, warning, attention (not to be relied on), forecast, past (uploaded, so not about now) or normal"


class ExpectationSerializer(serializers.Serializer):
    origin = MineTime()
    value = serializers.FloatField(source="at_horizon.forecast", help_text="20 minutes after the origin.")
    low = serializers.FloatField(source="at_horizon.low")
    high = serializers.FloatField(source="at_horizon.high")
    chances = serializers.DictField(child=serializers.FloatField(), help_text="Of reaching each limit by then.")


class PredictionSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="sensor.tag")
    level = serializers.CharField()
    chance = serializers.FloatField()
    raised = MineTime(source="raised_time")


class ConditionSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="sensor.tag")
    state = serializers.CharField(source="state.word", help_text=STATES)
    reasons = serializers.ListField(child=serializers.CharField())
    value = serializers.FloatField(source="sensor.last_value", allow_null=True)
    unit = serializers.CharField(source="sensor.unit")
    time = MineTime(source="sensor.last_time", allow_null=True)
    is_current = serializers.BooleanField(help_text="Whether the value speaks of the air now.")
    warning = serializers.FloatField(source="sensor.warning", allow_null=True)
    alarm = serializers.FloatField(source="sensor.alarm", allow_null=True)
    forecast = ExpectationSerializer(allow_null=True)


class ChoreSerializer(serializers.Serializer):
    label: Any = serializers.CharField()
    text = serializers.CharField()
    url = serializers.CharField()


class WatchedSerializer(serializers.Serializer):
    title = serializers.CharField()
    state = serializers.CharField()
    level = serializers.CharField(help_text="alarm, warning, attention, advisory, or blank when normal")
    time = MineTime(allow_null=True)
    url = serializers.CharField()


class WatchSerializer(serializers.Serializer):
    title = serializers.CharField()
    rows = WatchedSerializer(many=True, help_text="Worst first.")


class StatusSerializer(serializers.Serializer):
    state = serializers.CharField(source="verdict.state.word", help_text=STATES)
    headline = serializers.CharField(source="verdict.headline")
    detail = serializers.CharField(source="verdict.detail")
    is_simulated = serializers.BooleanField(source="site.is_simulated")
    is_live = serializers.BooleanField()
    now = MineTime()
    data_ends = MineTime(allow_null=True)
    open_count = serializers.IntegerField(source="counts.open")
    unacknowledged_count = serializers.IntegerField(source="counts.unacknowledged")
    alarms = AlarmSerializer(source="exceedances", many=True, help_text="The most pressing open or unacknowledged.")
    alerts = AlertSerializer(many=True, help_text="The same, of faults, fire, equipment and other alarms.")
    server_faults = serializers.ListField(child=serializers.CharField(), help_text="The parts that are not running.")
    watches = WatchSerializer(many=True, help_text="Fire and equipment.")
    predicted_alerts = PredictionSerializer(many=True, help_text="From a model, and not measured.")
    chores = ChoreSerializer(many=True)
    sensors = ConditionSerializer(source="conditions", many=True, help_text="Worst first.")


class SiteStatus(SiteAPI):
    """What the home page says: is the mine all right, and what needs someone now?"""

    serializer_class = StatusSerializer

    def get(self, request: Request, site: str) -> Response:
        return Response(self.get_serializer(Status(self.site)).data)


class DemoSerializer(JobSerializer):
    site = serializers.CharField(source="site.slug")

    class Meta(JobSerializer.Meta):
        fields = ["site", *JobSerializer.Meta.fields]


class Demo(generics.GenericAPIView):
    """Load the simulated demo mine. Answers with the job. For the installation's administrators."""

    serializer_class = DemoSerializer

    @extend_schema(request=None, responses={202: DemoSerializer})
    def post(self, request: Any) -> Response:
        if not request.user.is_superuser:
            raise PermissionDenied("Only an administrator of the installation loads the demo mine.")
        return Response(self.get_serializer(start_demo(request.user)).data, status=202)
