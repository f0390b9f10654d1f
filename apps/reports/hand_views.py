"""Hand-held readings, on a page and in the API."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.reports import hand_held
from apps.reports.models import HandReading
from apps.sensors.api import SELECTION, MineTime
from apps.sensors.selection import chosen_sensors, period
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from apps.sites.rest import SiteAPI

PER_PAGE = 15


@site_page(write=Role.OPERATOR)
def page(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        reading = hand_held.enter_as_typed(site, request.user, request.POST)
        messages.success(request, f"Entered the reading at {reading.sensor}.")
        return redirect("hand-readings", site.slug)
    shown = Paginator(site.hand_readings.select_related("sensor"), PER_PAGE).get_page(request.GET.get("page"))
    rows = [(one, hand_held.level_of(one), fixed) for one, fixed in hand_held.beside_fixed(shown)]
    sensors = site.sensors.values_list("tag", "name", "unit")
    return render(request, "reports/hand_held.html", {"page": shown, "rows": rows, "sensors": sensors})


@site_page(write=Role.OPERATOR)
@require_POST
def strike(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    hand_held.strike_out(get_object_or_404(site.hand_readings, pk=pk), request.user, request.POST.get("reason", ""))
    return redirect("hand-readings", site.slug)


class HandReadingSerializer(serializers.ModelSerializer):
    sensor = serializers.CharField(source="sensor.tag")
    time = MineTime()

    class Meta:
        model = HandReading
        exclude = ["site"]


class NewHandReadingSerializer(serializers.Serializer):
    sensor = serializers.CharField(help_text="The tag of the fixed sensor beside which it was taken.")
    value = serializers.FloatField(help_text="In that sensor's unit.")
    time = serializers.CharField(default="", help_text="ISO 8601; now when left out.")
    taken_by = serializers.CharField(default="", allow_blank=True)
    instrument = serializers.CharField(default="", allow_blank=True)
    note = serializers.CharField(default="", allow_blank=True)


class StrikeSerializer(serializers.Serializer):
    reason = serializers.CharField()


class HandAPI(SiteAPI):
    write_role = Role.OPERATOR
    queryset = HandReading.objects.select_related("sensor")
    serializer_class = HandReadingSerializer


@extend_schema(parameters=SELECTION, methods=["GET"])
class HandReadings(HandAPI, generics.ListAPIView):
    """Hand-held readings, newest first. One at a limit raises an alert."""

    def filter_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        (start, end), tags = period(self.site, self.request.GET), self.request.GET.getlist("sensor")
        sensors = {"sensor__in": chosen_sensors(self.site, tags)} if tags else {}
        return rows.filter(time__gte=start, time__lt=end, **sensors)

    @extend_schema(request=NewHandReadingSerializer, responses={201: HandReadingSerializer})
    def post(self, request: Request, site: str) -> Response:
        reading = hand_held.enter_as_typed(self.site, str(self.user), self.given(NewHandReadingSerializer))
        return Response(self.get_serializer(reading).data, status=201)


class Strike(HandAPI):
    """Strike out a wrong reading. It stays on the record."""

    @extend_schema(request=StrikeSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        reading = self.get_object()
        hand_held.strike_out(reading, str(self.user), self.given(StrikeSerializer)["reason"])
        return Response(self.get_serializer(reading).data)
