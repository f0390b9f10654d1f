"""The data-quality page of a sensor, and the same through the API."""

from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.sensors import charts
from apps.sensors.api import SELECTION, MineTime
from apps.sensors.models import Sensor
from apps.sensors.quality import STUCK_AFTER, data_quality
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from apps.sites.rest import SiteAPI
from minesafety.epoch import DAY

SPANS = {"Day": 1, "Week": 7, "Month": 31, "Year": 366}


@site_page()
def page(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    sensor = get_object_or_404(site.sensors, pk=pk)
    if sensor.first_time is None or sensor.last_time is None:
        return render(request, "sensors/quality.html", {"sensor": sensor})
    quality = data_quality(sensor, request.GET)
    start, end = charts.times([quality.figures.start, quality.figures.end], site.zone)
    firsts = {label: max(sensor.last_time - days * DAY, sensor.first_time) for label, days in SPANS.items()}
    firsts["All"] = sensor.first_time
    context = {
        "sensor": sensor,
        "quality": quality,
        "period": {"from": start, "to": end},
        "chart_query": urlencode({"sensor": sensor.tag, "from": start, "to": end}),
        "spans": dict(zip(firsts, charts.times(list(firsts.values()), site.zone), strict=True)),
        "stuck_seconds": STUCK_AFTER / 1000,
    }
    return render(request, "sensors/quality.html", context)


class StretchSerializer(serializers.Serializer):
    start = MineTime()
    end = MineTime()
    seconds = serializers.FloatField()
    value = serializers.FloatField(allow_null=True, help_text="What a stuck sensor read.")


class StretchesSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    seconds = serializers.FloatField()
    longest = StretchSerializer(many=True)


class DisagreementSerializer(serializers.Serializer):
    time = MineTime()
    readings = serializers.ListField(child=serializers.DictField(), help_text="Each with its value and quality.")


class DataQualitySerializer(serializers.Serializer):
    sensor = serializers.CharField(source="figures.sensor.tag")
    start = MineTime(source="figures.start")
    end = MineTime(source="figures.end")
    coverage = serializers.FloatField(source="figures.coverage", help_text="The share of the period that was measured.")
    step_seconds = serializers.FloatField(allow_null=True, help_text="The median time between readings.")
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Readings of each quality.")
    gaps = StretchesSerializer()
    stuck = StretchesSerializer()
    conflicting = serializers.IntegerField(help_text="Moments with more than one value.")
    conflicts = DisagreementSerializer(many=True, help_text="The first of those.")


class SensorQuality(SiteAPI):
    """Coverage, gaps, stuck stretches and conflicts. With no period: up to about a million of the latest readings."""

    queryset = Sensor.objects.all()
    serializer_class = DataQualitySerializer

    @extend_schema(parameters=SELECTION[1:])
    def get(self, request: Request, site: str, pk: int) -> Response:
        return Response(self.get_serializer(data_quality(self.get_object(), request.GET)).data)
