from typing import Any

from django.db.models import prefetch_related_objects
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.alarms.answers import acknowledge
from apps.alarms.models import Alarm, Entry, Level
from apps.alarms.plans import attach_plans
from apps.alarms.register import STATES, alarms_csv, chosen_alarms
from apps.alarms.serializers import AlarmSerializer, AnswerSerializer, ShelfSerializer
from apps.alarms.shelving import shelve, take_out_of_service, unshelve
from apps.sensors.api import AS_CSV, SELECTION
from apps.sites.models import Role
from apps.sites.rest import SiteAPI
from minesafety.tables import csv_download

FILTERS = [
    OpenApiParameter("sensor", str, description="A tag."),
    OpenApiParameter("level", str, enum=Level.values),
    OpenApiParameter("state", str, enum=[state for state in STATES if state]),
    *SELECTION[1:],
]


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


class EntryAPI(SiteAPI):
    """An exceedance or an alert: `urls` gives each view the `queryset` and `serializer_class` of either."""

    write_role = Role.OPERATOR

    def describe(self, entry: Entry) -> Response:
        attach_plans(self.site, [entry])
        prefetch_related_objects([entry], "events__user")
        return Response(self.get_serializer(entry).data)


class OneEntry(EntryAPI):
    """One alarm, with its action plan and its lines of the event log."""

    def get(self, request: Request, site: str, pk: int) -> Response:
        return self.describe(self.get_object())


class Acknowledge(EntryAPI):
    """Acknowledge it, and add its cause and the action taken if they are known."""

    @extend_schema(request=AnswerSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        entry = self.get_object()
        acknowledge(entry, self.user, **self.given(AnswerSerializer))
        return self.describe(entry)


class Shelf(EntryAPI):
    """Shelve it and its repeats for some minutes, take it out of service, or undo either. Never for methane."""

    @extend_schema(request=ShelfSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        entry, given = self.get_object(), self.given(ShelfSerializer)
        if given["out_of_service"]:
            assert self.user  # a site's token cannot write here
            take_out_of_service(entry, self.user, given["reason"])
        else:
            shelve(entry, self.user, given["minutes"], given["reason"])
        return self.describe(entry)

    def delete(self, request: Request, site: str, pk: int) -> Response:
        unshelve(self.get_object(), self.user)
        return Response(status=204)
