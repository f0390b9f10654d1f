"""A report as it stands now, in the API."""

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.jobs.api import JobSerializer
from apps.reports import archive
from apps.reports.choosing import SUBJECTS, chosen_report
from apps.reports.files import download_now, is_small
from apps.reports.models import Kind, Signature, StoredReport
from apps.reports.stints import with_figures
from apps.sensors.api import SELECTION, MineTime
from apps.sites.rest import SiteAPI

CHOICE = [
    OpenApiParameter("kind", str, enum=Kind.values, description="A shift, day or month is that of `from`."),
    *SELECTION,
    *(
        OpenApiParameter(name, int, description=f"An id, for its {kind.label.lower()}.")
        for name, kind in SUBJECTS.items()
    ),
]
AS_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


class PeakSerializer(serializers.Serializer):
    time = MineTime()
    value = serializers.FloatField(allow_null=True)
    over_range = serializers.BooleanField()


class FiguresSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="sensor.tag")
    unit = serializers.CharField(source="sensor.unit")
    needs = serializers.CharField(source="sensor.needs")
    start = MineTime()
    end = MineTime()
    place = serializers.CharField()
    limits = serializers.ListField(source="limits.describe", child=serializers.CharField())
    peak = PeakSerializer(source="figures.peak", allow_null=True, help_text="The lowest, where low is the danger.")
    mean = serializers.FloatField(source="figures.mean", allow_null=True, help_text="Weighted by time.")
    seconds_beyond = serializers.DictField(
        source="figures.seconds_beyond", child=serializers.FloatField(allow_null=True)
    )
    coverage = serializers.FloatField(source="figures.coverage")
    count = serializers.IntegerField(source="figures.count")


class ReportSerializer(serializers.Serializer):
    title = serializers.CharField()
    start = MineTime()
    end = MineTime()
    is_simulated = serializers.BooleanField(source="site.is_simulated")
    alarm_counts = serializers.DictField(child=serializers.IntegerField(), help_text="`alarms/` lists them.")
    sensors = FiguresSerializer(source="stints", many=True, help_text="One for each place and limits that it had.")


class SignatureSerializer(serializers.ModelSerializer):
    user = serializers.CharField(source="user.username")

    class Meta:
        model = Signature
        fields = ["name", "capacity", "user", "signed_at"]


class StoredSerializer(serializers.ModelSerializer):
    kind = serializers.CharField()
    state = serializers.CharField(help_text="pending, draft, signed, affected (by later data) or replaced")
    is_ready = serializers.BooleanField(help_text="Whether `report.pdf` and `report.xlsx` can be fetched.")
    changes = serializers.ListField(child=serializers.CharField(), help_text="What later data has changed.")
    signatures = SignatureSerializer(many=True)
    job = JobSerializer(allow_null=True)

    class Meta:
        model = StoredReport
        fields = ["id", "kind", "title", "revision", "reason", "state", "is_ready", "made_at", "digest", "signatures"]
        fields += ["changes", "checked_at", "job"]


class Figures(SiteAPI):
    """A report's figures. With `from` or `to` alone it covers a day, and with neither the last day with data."""

    serializer_class = ReportSerializer

    @extend_schema(parameters=CHOICE)
    def get(self, request: Request, site: str) -> Response:
        report = chosen_report(self.site, request.GET, request.GET.getlist("sensor"))
        report.stints = list(with_figures(report.stints))
        return Response(self.get_serializer(report).data)


class ReportFile(SiteAPI):
    """A small report as a file. A large one is made by a job: the answer is then 202, with the stored report."""

    serializer_class = StoredSerializer

    @extend_schema(parameters=CHOICE, responses={**AS_FILE, 202: StoredSerializer})
    def get(self, request: Request, site: str, ending: str) -> HttpResponseBase:
        report = chosen_report(self.site, request.GET, request.GET.getlist("sensor"))
        if is_small(report):
            return download_now(report, ending)
        return Response(self.get_serializer(archive.ask_for(report, self.user)).data, status=202)
