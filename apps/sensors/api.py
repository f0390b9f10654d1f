from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request

from apps.sensors.export import readings_csv
from apps.sensors.models import Sensor
from apps.sensors.readings import from_ms
from apps.sensors.register import EDITABLE
from apps.sensors.selection import chosen_sensors, period
from apps.sites.rest import SiteAPI
from minesafety.tables import csv_download

SELECTION = [
    OpenApiParameter("sensor", str, many=True, description="Tags; all when left out."),
    OpenApiParameter("from", str, description="ISO 8601, in mine time unless it has an offset. Inclusive."),
    OpenApiParameter("to", str, description="Exclusive."),
]
AS_CSV = {(200, "text/csv"): OpenApiTypes.STR}


@extend_schema_field(OpenApiTypes.DATETIME)
class MineTime(serializers.ReadOnlyField):
    """Milliseconds since 1970, given as ISO 8601 with the site's offset."""

    def to_representation(self, value: Any) -> str:
        return self.context["site"].iso(from_ms(value))


class SensorSerializer(serializers.ModelSerializer):
    first_time = MineTime(allow_null=True)
    last_time = MineTime(allow_null=True)
    last_quality = serializers.CharField(source="last_quality_word", read_only=True)
    needs = serializers.CharField(read_only=True, help_text="What an engineer must still settle, if anything.")

    class Meta:
        model = Sensor
        read_only_fields = ["id", "tag", "limits_confirmed", "is_retired", "last_value"]
        fields = [*read_only_fields, *EDITABLE, "needs", "first_time", "last_time", "last_quality"]


class Sensors(SiteAPI, generics.ListAPIView):
    """The sensor register, with each sensor's latest reading."""

    queryset = Sensor.objects.all()
    serializer_class = SensorSerializer


class ReadingsFile(SiteAPI):
    """Readings as CSV: `time,sensor,value,quality`."""

    @extend_schema(parameters=SELECTION, responses=AS_CSV)
    def get(self, request: Request, site: str) -> HttpResponseBase:
        sensors = chosen_sensors(self.site, request.GET.getlist("sensor"))
        lines = readings_csv(self.site, sensors, *period(self.site, request.GET))
        return csv_download(lines, self.site.file_name("readings.csv"))
