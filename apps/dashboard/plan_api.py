"""Mine plans and the order along airways, in the API."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.dashboard import plans, survey
from apps.dashboard.airways import set_order
from apps.dashboard.conditions import Condition
from apps.dashboard.models import Plan
from apps.feeds import health
from apps.jobs.api import JobSerializer
from apps.sensors.placements import airways, current_placements
from apps.sensors.readings import now_ms
from apps.sensors.selection import chosen_sensors
from apps.sites.rest import SiteAPI
from apps.sites.templatetags.mine import age, amount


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
    id = serializers.IntegerField(read_only=True, help_text="The sensor's.")
    name = serializers.CharField(read_only=True)
    state = serializers.CharField(read_only=True, help_text="As in `status/`.")
    reading = serializers.CharField(read_only=True, help_text="The latest, with its unit.")
    age = serializers.CharField(read_only=True)
    reasons = serializers.ListField(child=serializers.CharField(), read_only=True)
    has_moved = serializers.BooleanField(read_only=True, help_text="Its place has changed since it was pinned.")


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


@extend_schema(responses=PinSerializer(many=True))
class Pins(PlanAPI):
    """The sensors on a drawing, and how each stands. Posting pins one, moves its pin or takes it off."""

    serializer_class = PinSerializer
    pagination_class = None

    def get(self, request: Request, site: str, pk: int) -> Response:
        pins = self.get_object().pins.values_list("sensor", "x", "y", "place")
        found = survey.conditions(self.site, survey.open_alerts(self.site), now_ms(), health.is_live(self.site))
        return Response([_pin(found[sensor], x, y, place) for sensor, x, y, place in pins if sensor in found])

    def post(self, request: Request, site: str, pk: int) -> Response:
        plan, given = self.get_object(), self.given(PinSerializer)
        plans.pin(plan, chosen_sensors(self.site, [given["sensor"]])[0], given["x"], given["y"])
        return self.get(request, site, pk)


def _pin(one: Condition, x: float, y: float, place: str) -> dict[str, Any]:
    sensor = one.sensor
    return {
        **{"sensor": sensor.tag, "x": x, "y": y, "id": sensor.pk, "name": sensor.name, "state": one.state.word},
        **{"reading": amount(sensor.last_value, sensor.unit), "age": age(sensor.last_time), "reasons": one.reasons},
        "has_moved": place != sensor.name,
    }


@extend_schema(responses=AirwayOrderSerializer(many=True))
class AirwayOrder(SiteAPI):
    """Each airway's sensors as they are now. Posting sets one airway's, and dates the moves that this takes."""

    serializer_class = AirwayOrderSerializer
    pagination_class = None

    def get(self, request: Request, site: str) -> Response:
        found = airways(current_placements(self.site).values())
        return Response([{"airway": name, "sensors": [row.sensor.tag for row in rows]} for name, rows in found.items()])

    def post(self, request: Request, site: str) -> Response:
        given = self.given(AirwayOrderSerializer)
        set_order(self.site, given["airway"], given["sensors"], self.user, given["reason"])
        return self.get(request, site)
