"""Mine plans and the order along airways, in the API."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.dashboard import pins, plans
from apps.dashboard.airways import set_order
from apps.dashboard.models import Plan
from apps.jobs.api import JobSerializer
from apps.sensors.api import MineTime
from apps.sensors.placements import Whereabouts, airways
from apps.sensors.readings import LATEST, to_ms
from apps.sensors.selection import chosen_sensors
from apps.sites.rest import SiteAPI

AT = OpenApiParameter("at", description="As things were at this time, with no readings.")


class PlanSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True, allow_null=True)
    drawing = serializers.FileField(write_only=True)
    name = serializers.CharField(default="", allow_blank=True)

    class Meta:
        model = Plan
        fields = ["id", "name", "width", "height", "job", "drawing"]
        read_only_fields = ["width", "height"]


class PinSerializer(serializers.Serializer):
    sensor = serializers.CharField(help_text="Its tag.")
    x = serializers.FloatField(allow_null=True, help_text="From 0 to 1, across. With no x and y it is unpinned.")
    y = serializers.FloatField(allow_null=True, help_text="From 0 to 1, down.")


class MarkerSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="sensor.tag")
    id = serializers.IntegerField(source="sensor.pk")
    name = serializers.CharField()
    x = serializers.FloatField(source="pin.x", allow_null=True, help_text="Null: at a limit, but not on this drawing.")
    y = serializers.FloatField(source="pin.y", allow_null=True)
    since = MineTime(source="pin.since", allow_null=True)
    by = serializers.CharField(source="pin.by", allow_null=True)
    state = serializers.CharField(help_text="As in `status/`.")
    reading = serializers.CharField(help_text="The latest, with its unit.")
    age = serializers.CharField()
    reasons = serializers.ListField(child=serializers.CharField())
    has_moved = serializers.BooleanField(help_text="A move has been recorded since it was pinned.")


class AirwayOrderSerializer(serializers.Serializer):
    airway = serializers.CharField(allow_blank=True)
    sensors = serializers.ListField(child=serializers.CharField(), help_text="Tags, in the direction of the air.")
    reason = serializers.CharField(default="", allow_blank=True, write_only=True)


class PlanAPI(SiteAPI):
    queryset = Plan.objects.select_related("job")
    serializer_class: Any = PlanSerializer


class Plans(PlanAPI, generics.ListAPIView):
    """The site's drawings. Posting one, as a form's file, starts the job that turns it into a picture."""

    @extend_schema(responses={202: PlanSerializer})
    def post(self, request: Request, site: str) -> Response:
        given = self.given(PlanSerializer)
        plan = plans.upload(self.site, self.user, given["drawing"], given["name"])
        return Response(self.get_serializer(plan).data, status=202)


class OnePlan(PlanAPI, generics.RetrieveDestroyAPIView):
    def perform_destroy(self, instance: Plan) -> None:
        plans.remove(instance)


@extend_schema(responses=MarkerSerializer(many=True))
class Pins(PlanAPI):
    """The sensors on a drawing, and how each stands. Posting pins one, moves its pin or takes it off."""

    serializer_class = PinSerializer
    pagination_class = None

    @extend_schema(parameters=[AT])
    def get(self, request: Request, site: str, pk: int) -> Response:
        plan, at = self.get_object(), request.query_params.get("at")
        markers = pins.markers_at(plan, to_ms(self.site.parse_time(at))) if at else pins.markers_now(plan)
        return Response(MarkerSerializer(markers, many=True, context=self.get_serializer_context()).data)

    def post(self, request: Request, site: str, pk: int) -> Response:
        plan, given = self.get_object(), self.given(PinSerializer)
        pins.pin(plan, chosen_sensors(self.site, [given["sensor"]])[0], given["x"], given["y"], self.user)
        return self.get(request, site, pk)


@extend_schema(responses=AirwayOrderSerializer(many=True))
class AirwayOrder(SiteAPI):
    """Each airway's sensors, in order. Posting sets one airway's, and dates the moves that this takes."""

    serializer_class = AirwayOrderSerializer
    pagination_class = None

    @extend_schema(parameters=[AT])
    def get(self, request: Request, site: str) -> Response:
        at = request.query_params.get("at")
        found = airways(Whereabouts(self.site).all_at(to_ms(self.site.parse_time(at)) if at else LATEST).values())
        return Response([{"airway": name, "sensors": [row.sensor.tag for row in rows]} for name, rows in found.items()])

    def post(self, request: Request, site: str) -> Response:
        given = self.given(AirwayOrderSerializer)
        set_order(self.site, given["airway"], given["sensors"], self.user, given["reason"])
        return self.get(request, site)
