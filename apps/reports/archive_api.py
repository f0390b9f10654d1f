"""Stored reports, their schedules and the site's shifts, in the API."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.reports import archive, checks, schedules, signing
from apps.reports.api import AS_FILE, StoredSerializer
from apps.reports.choosing import chosen_report
from apps.reports.models import Kind, StoredReport
from apps.sites import shifts
from apps.sites.models import Role
from apps.sites.rest import SiteAPI

FILTERS = [OpenApiParameter("kind", str, enum=Kind.values), OpenApiParameter("state", str, enum=[*archive.STATES][1:])]


class WantedSerializer(serializers.Serializer):
    kind = serializers.CharField(required=False, help_text=", ".join(Kind.values))
    to = serializers.CharField(required=False)
    sensor = serializers.ListField(child=serializers.CharField(), required=False, max_length=10_000)
    alarm = serializers.IntegerField(required=False, help_text="For an incident report.")
    alert = serializers.IntegerField(required=False, help_text="For an incident report.")
    model_version = serializers.IntegerField(required=False, help_text="For a model card.")

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"from": serializers.CharField(required=False)}  # a word of Python's


class SigningSerializer(serializers.Serializer):
    digest = serializers.CharField(help_text="That of the report which you have read.")
    name = serializers.CharField(help_text="Your full name.")
    capacity = serializers.CharField(default="", allow_blank=True)


class RevisingSerializer(serializers.Serializer):
    reason = serializers.CharField(default="", allow_blank=True, help_text="Needed unless later data affects it.")


class CheckedSerializer(StoredSerializer):
    is_being_checked = serializers.SerializerMethodField(help_text="If so, ask again: `changes` may be about to grow.")

    class Meta(StoredSerializer.Meta):
        fields = [*StoredSerializer.Meta.fields, "is_being_checked"]

    def get_is_being_checked(self, stored: StoredReport) -> bool:
        return checks.is_being_checked(stored)


class StoredAPI(SiteAPI):
    write_role = Role.OPERATOR
    queryset = StoredReport.objects.defer("preview")
    serializer_class: Any = StoredSerializer

    def answer(self, stored: StoredReport, status: int = 200) -> Response:
        return Response(self.get_serializer(stored).data, status=status)


@extend_schema(parameters=FILTERS, methods=["GET"])
class StoredReports(StoredAPI, generics.ListAPIView):
    """Stored reports, newest first. Posting has a draft made by a job, unless that report is signed already."""

    def filter_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return archive.listed(self.site, self.request.GET)

    @extend_schema(request=WantedSerializer, responses={202: StoredSerializer})
    def post(self, request: Request, site: str) -> Response:
        wanted = self.given(WantedSerializer)
        return self.answer(archive.ask_for(chosen_report(self.site, wanted, wanted.get("sensor")), self.user), 202)


class OneStored(StoredAPI, generics.DestroyAPIView):
    """A stored report, and whether later data affects it. Only a draft can be deleted."""

    write_role = Role.ENGINEER
    serializer_class = CheckedSerializer

    def get(self, request: Request, site: str, pk: int) -> Response:
        checks.check_soon(stored := self.get_object())
        return self.answer(stored)

    def perform_destroy(self, instance: StoredReport) -> None:
        archive.discard(instance)


class StoredFile(StoredAPI):
    @extend_schema(responses=AS_FILE)
    def get(self, request: Request, site: str, pk: int, ending: str) -> HttpResponseBase:
        return archive.download(self.get_object(), ending)


class Sign(StoredAPI):
    """Sign it, which freezes it. An operator may sign a shift report, and an engineer any."""

    @extend_schema(request=SigningSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        signing.sign(stored := self.get_object(), self.user, **self.given(SigningSerializer))
        return self.answer(stored)


class Revise(StoredAPI):
    """Have the next revision of a signed report made, as a draft."""

    @extend_schema(request=RevisingSerializer, responses={202: StoredSerializer})
    def post(self, request: Request, site: str, pk: int) -> Response:
        return self.answer(signing.revise(self.get_object(), self.user, **self.given(RevisingSerializer)), 202)


class ShiftSerializer(serializers.Serializer):
    name = serializers.CharField()
    start = serializers.CharField(help_text="By the mine's clock, such as 06:00.")


class ReportScheduleSerializer(serializers.Serializer):
    kinds = serializers.ListField(
        child=serializers.CharField(), required=False, help_text=", ".join(schedules.SCHEDULED)
    )
    shifts = ShiftSerializer(many=True, required=False)


class ReportSchedule(SiteAPI):
    """Which reports are made by themselves, and the site's shifts."""

    serializer_class = ReportScheduleSerializer

    def get(self, request: Request, site: str) -> Response:
        pattern = [{"name": name, "start": f"{start:%H:%M}"} for name, start in shifts.pattern(self.site)]
        return Response({"kinds": schedules.scheduled_kinds(self.site), "shifts": pattern})

    def patch(self, request: Request, site: str) -> Response:
        given = self.given(ReportScheduleSerializer)
        pattern = [shifts.parse_shift(**shift) for shift in given["shifts"]] if "shifts" in given else None
        schedules.set_up(self.site, given.get("kinds"), pattern)
        return self.get(request, site)
