from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.reports.files import report_download
from apps.reports.report import chosen_report
from apps.sensors.api import SELECTION, MineTime
from apps.sites.rest import SiteAPI


class PeakSerializer(serializers.Serializer):
    time = MineTime()
    value = serializers.FloatField(allow_null=True)
    over_range = serializers.BooleanField()


class FiguresSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="sensor.tag")
    unit = serializers.CharField(source="sensor.unit")
    needs = serializers.CharField(source="sensor.needs")
    peak = PeakSerializer(allow_null=True, help_text="The lowest reading, where low values are the danger.")
    mean = serializers.FloatField(allow_null=True, help_text="Weighted by time.")
    seconds_beyond = serializers.DictField(child=serializers.FloatField(allow_null=True), help_text="By limit.")
    coverage = serializers.FloatField()
    count = serializers.IntegerField()


class ReportSerializer(serializers.Serializer):
    start = MineTime()
    end = MineTime()
    is_simulated = serializers.BooleanField(source="site.is_simulated")
    alarm_counts = serializers.DictField(child=serializers.IntegerField(), help_text="`alarms/` lists them.")
    sensors = FiguresSerializer(source="figures", many=True)


class Figures(SiteAPI):
    """A report's figures. With `from` or `to` alone it covers a day, and with neither the last day with data."""

    serializer_class = ReportSerializer

    @extend_schema(parameters=SELECTION)
    def get(self, request: Request, site: str) -> Response:
        return Response(self.get_serializer(chosen_report(self.site, request.GET, request.GET.getlist("sensor"))).data)


class ReportFile(SiteAPI):
    """The report as a file."""

    @extend_schema(parameters=SELECTION, responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, site: str, ending: str) -> HttpResponseBase:
        return report_download(chosen_report(self.site, request.GET, request.GET.getlist("sensor")), ending)
