from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.forecasts.current import site_forecasts
from apps.forecasts.history import Stored
from apps.forecasts.models import Forecast, Policy, PredictedAlert, Study
from apps.forecasts.packs import VALUES
from apps.forecasts.policy import SETTINGS, change_policy, policy_of
from apps.forecasts.studies import start_backtest, start_comparison
from apps.forecasts.units import shown
from apps.jobs.api import JobSerializer
from apps.sensors.api import SELECTION, MineTime
from apps.sensors.selection import chosen_sensors, period
from apps.sites.rest import SiteAPI
from minesafety.epoch import DAY


class LeadSerializer(serializers.Serializer):
    minutes = serializers.IntegerField()
    forecast = serializers.FloatField()
    low = serializers.FloatField(help_text="With `high`, bounds the 90% band.")
    high = serializers.FloatField()


class DriverSerializer(serializers.Serializer):
    input = serializers.CharField()
    effect = serializers.FloatField(help_text="The 20-minute forecast, less that made without this input.")


class RecordSerializer(serializers.Serializer):
    """Stored 20-minute forecasts against what happened, over about the last day, in % CH4."""

    rmse = serializers.FloatField()
    no_change = serializers.FloatField()
    coverage = serializers.FloatField()
    drift = serializers.CharField(help_text="Blank unless the model has drifted.")

    class Meta:
        ref_name = "ForecastRecord"


class SensorForecastSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="sensor.tag")
    unit = serializers.CharField(source="sensor.unit")
    reason = serializers.CharField(help_text="Why there is no forecast; blank when there is one.")
    origin = MineTime(allow_null=True)
    leads = LeadSerializer(many=True)
    expected_peak = serializers.FloatField(source="peak", allow_null=True)
    chances = serializers.DictField(child=serializers.FloatField(), help_text="Of each level, within 20 minutes.")
    drivers = DriverSerializer(many=True)
    missing = serializers.ListField(child=serializers.CharField(), help_text="Neighbours that it had to do without.")
    record = RecordSerializer(allow_null=True)


class SiteForecastsSerializer(serializers.Serializer):
    version = serializers.IntegerField(source="version.pk", allow_null=True)
    beats_baseline = serializers.BooleanField(source="version.beats_baseline", allow_null=True)
    is_live = serializers.BooleanField(help_text="Otherwise the forecasts start where the uploaded data ends.")
    is_simulated = serializers.SerializerMethodField()
    record = RecordSerializer(allow_null=True)
    sensors = SensorForecastSerializer(many=True)

    def get_is_simulated(self, forecasts: Any) -> bool:
        return self.context["site"].is_simulated


class Current(SiteAPI):
    """Each methane sensor's newest forecast, in its own unit, or the reason why it has none."""

    serializer_class = SiteForecastsSerializer

    def get(self, request: Request, site: str) -> Response:
        return Response(self.get_serializer(site_forecasts(self.site)).data)


class ForecastSerializer(serializers.ModelSerializer):
    sensor = serializers.CharField(source="sensor.tag")
    origin = MineTime()

    class Meta:
        model = Forecast
        fields = ["sensor", "origin", "version", *VALUES]

    def to_representation(self, forecast: Forecast) -> dict[str, Any]:
        row = super().to_representation(forecast)
        return row | {name: shown(forecast.sensor, row[name], 5) for name in VALUES if row[name] is not None}


@extend_schema(parameters=SELECTION)
class History(SiteAPI, generics.ListAPIView):
    """Every 20-minute forecast that was issued, and what then happened, by sensor and newest first.

    There is one a minute for each sensor, so without `from` it covers the day up to `to` or to the newest reading.
    """

    queryset = Forecast.objects.none()
    serializer_class = ForecastSerializer

    def get_queryset(self) -> Any:
        if not hasattr(self, "site"):
            return self.queryset
        sensors = chosen_sensors(self.site, self.request.GET.getlist("sensor"))
        newest = max((sensor.last_time or 0 for sensor in sensors), default=0)
        last = period(self.site, self.request.GET, end=newest)[1]
        start, end = period(self.site, self.request.GET, start=last - DAY)
        return Stored(sensors, start, end)


class PredictedAlertSerializer(serializers.ModelSerializer):
    sensor = serializers.CharField(source="sensor.tag")
    predicted_level = serializers.CharField(source="level")
    raised = MineTime(source="raised_time")
    ended = MineTime(source="ended_time", allow_null=True)

    class Meta:
        model = PredictedAlert
        fields = ["id", "sensor", "predicted_level", "limit", "unit", "chance", "raised", "ended", "outcome", "version"]


class PredictedAlerts(SiteAPI, generics.ListAPIView):
    """Forecasts that a limit would be reached, newest first. None is a measured alarm."""

    queryset = PredictedAlert.objects.select_related("sensor")
    serializer_class = PredictedAlertSerializer


class PolicySerializer(serializers.ModelSerializer):
    class Meta:
        model = Policy
        read_only_fields = ["changed_by"]
        fields = [*SETTINGS, "changed_by"]


class SitePolicy(SiteAPI, generics.RetrieveUpdateAPIView):
    """When predicted alerts are raised, and when the forecast is retrained."""

    http_method_names = ["get", "patch", "head", "options"]
    serializer_class = PolicySerializer

    def get_object(self) -> Policy:
        return policy_of(self.site)

    def perform_update(self, serializer: Any) -> None:
        serializer.instance = change_policy(self.site, self.user, **serializer.validated_data)


class StudySerializer(serializers.ModelSerializer):
    kind = serializers.CharField(help_text="backtest or comparison")
    job = JobSerializer()

    class Meta:
        model = Study
        fields = ["id", "kind", "job", "result"]


class OneStudy(SiteAPI, generics.RetrieveAPIView):
    """A backtest or comparison. Its `result` is complete once its job is done."""

    queryset = Study.objects.select_related("job")
    serializer_class = StudySerializer


class BacktestSerializer(serializers.Serializer):
    to = serializers.CharField(required=False)
    limit = serializers.FloatField(required=False, help_text="In the sensors' unit; by default each one's warning.")

    def get_fields(self) -> dict[str, Any]:
        return {"from": serializers.CharField(required=False), **super().get_fields()}  # a word that Python reserves


class Backtests(SiteAPI):
    """Start a backtest of predicted alerts against plain lower thresholds."""

    serializer_class = BacktestSerializer

    @extend_schema(responses={202: StudySerializer})
    def post(self, request: Request, site: str) -> Response:
        given = self.given(self.serializer_class)
        return Response(StudySerializer(start_backtest(self.site, self.user, given)).data, 202)


class ComparisonSerializer(serializers.Serializer):
    models = serializers.ListField(child=serializers.CharField(), default=list, help_text="All when left out.")


class Comparisons(SiteAPI):
    """Start a comparison of forecast models on the site's readings."""

    serializer_class = ComparisonSerializer

    @extend_schema(responses={202: StudySerializer})
    def post(self, request: Request, site: str) -> Response:
        given = self.given(self.serializer_class)
        return Response(StudySerializer(start_comparison(self.site, self.user, **given)).data, 202)
