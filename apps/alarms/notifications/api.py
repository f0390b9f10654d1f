from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.alarms.models import Destination
from apps.alarms.notifications import destinations
from apps.sensors.api import MineTime
from apps.sites.models import Role
from apps.sites.rest import SiteAPI


class DestinationSerializer(serializers.ModelSerializer):
    url = serializers.CharField(write_only=True, help_text="An apprise address. It is never given back.")
    waiting = serializers.IntegerField(read_only=True, help_text="Messages not yet delivered.")
    last_sent = MineTime(source="sent_time", allow_null=True)

    class Meta:
        model = Destination
        fields = ["id", *destinations.EDITABLE, "service", "waiting", "last_sent", "failures", "error"]
        read_only_fields = ["service", "failures", "error"]


class DestinationAPI(SiteAPI):
    read_role = Role.ADMINISTRATOR
    serializer_class = DestinationSerializer

    def get_queryset(self) -> Any:
        return destinations.destinations_of(self.site) if hasattr(self, "site") else Destination.objects.none()

    def perform_update(self, serializer: Any) -> None:
        fields = serializer.validated_data
        serializer.instance = destinations.save_destination(self.site, self.user, serializer.instance, **fields)

    perform_create = perform_update


class Destinations(DestinationAPI, generics.ListCreateAPIView):
    """Where the site's alarms are sent, and how that is going."""


class OneDestination(DestinationAPI, generics.RetrieveUpdateDestroyAPIView):
    http_method_names = ["get", "patch", "delete", "head", "options"]

    def perform_destroy(self, instance: Destination) -> None:
        destinations.remove_destination(instance, self.user)


class TestMessage(DestinationAPI):
    """Put a test message in the outbox. The destination's `waiting` and `error` then tell how it went."""

    @extend_schema(request=None, responses={202: DestinationSerializer})
    def post(self, request: Request, site: str, pk: int) -> Response:
        destinations.queue_test(self.get_object(), self.user)
        return Response(self.get_serializer(self.get_object()).data, status=202)
