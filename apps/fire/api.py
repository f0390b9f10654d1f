from typing import Any

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, parsers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.fire import clips, events, serializers
from apps.fire.cameras import remove_camera, renew_token, revoke_token, save_camera
from apps.fire.export import events_csv
from apps.fire.judging import queue_history
from apps.fire.models import Camera, Clip, FireEvent, Sighting, Zone
from apps.fire.zones import remove_zone, save_zone
from apps.jobs.api import JobSerializer
from apps.sensors.api import AS_CSV
from apps.sensors.selection import period
from apps.sites.models import Role
from apps.sites.rest import SiteAPI
from minesafety.tables import csv_download

BY_STATE = [OpenApiParameter("state", str, enum=events.STATES)]
NO_PUT = ["get", "patch", "delete", "head", "options"]


class ZoneAPI(SiteAPI):
    queryset = Zone.objects.prefetch_related("sensors")
    serializer_class = serializers.ZoneSerializer

    def save(self, serializer: Any) -> None:
        zone = serializer.instance or Zone(site=self.site)
        serializer.instance = save_zone(zone, self.user, **serializer.validated_data)

    perform_create = perform_update = save


class Zones(ZoneAPI, generics.ListCreateAPIView):
    """Fire zones: cameras with temperature, smoke and CO sensors."""


class OneZone(ZoneAPI, generics.RetrieveUpdateDestroyAPIView):
    """A change has its stored readings judged again. Its events outlast it."""

    http_method_names = NO_PUT

    def perform_destroy(self, instance: Zone) -> None:
        remove_zone(instance)


class JudgeZone(ZoneAPI):
    """Look for fire in the zone's stored readings. The job's result lists the events."""

    @extend_schema(request=serializers.FirePeriodSerializer, responses={202: JobSerializer})
    def post(self, request: Request, site: str, pk: int) -> Response:
        zone, asked = self.get_object(), self.given(serializers.FirePeriodSerializer)
        return Response(JobSerializer(queue_history(zone, self.user, *period(self.site, asked))).data, status=202)


class CameraAPI(SiteAPI):
    queryset = Camera.objects.select_related("accepted_by")
    serializer_class = serializers.CameraSerializer

    def save(self, serializer: Any) -> None:
        camera = serializer.instance or Camera(site=self.site)
        serializer.instance = save_camera(camera, self.user, **serializer.validated_data)

    perform_create = perform_update = save


class Cameras(CameraAPI, generics.ListCreateAPIView):
    """Fire cameras. An edge process watches each."""


class OneCamera(CameraAPI, generics.RetrieveUpdateDestroyAPIView):
    """Set `is_accepted` once the camera has shown that it does not take lamps for flames."""

    http_method_names = NO_PUT

    def perform_destroy(self, instance: Camera) -> None:
        remove_camera(instance)


class CameraToken(CameraAPI):
    """A new `token` for the camera's edge process. It is shown once, and the one before stops working."""

    @extend_schema(request=None, responses={201: OpenApiTypes.OBJECT})
    def post(self, request: Request, site: str, pk: int) -> Response:
        return Response({"token": renew_token(self.get_object())}, status=201)

    @extend_schema(responses={204: None}, description="Revoke the camera's token.")
    def delete(self, request: Request, site: str, pk: int) -> Response:
        revoke_token(self.get_object())
        return Response(status=204)


@extend_schema(parameters=BY_STATE)
class Events(SiteAPI, generics.ListAPIView):
    """Fire events, newest first."""

    queryset = FireEvent.objects.none()
    serializer_class = serializers.FireEventSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return events.chosen_events(self.site, self.request.GET.get("state", ""))


class EventsFile(SiteAPI):
    """Fire events as CSV, oldest first."""

    @extend_schema(parameters=BY_STATE, responses=AS_CSV, operation_id="fire_events_csv")
    def get(self, request: Request, site: str) -> HttpResponseBase:
        chosen = events.chosen_events(self.site, request.GET.get("state", ""))
        return csv_download(events_csv(self.site, chosen), self.site.file_name("fire-events.csv"))


class EventAPI(SiteAPI):
    write_role = Role.OPERATOR
    queryset = FireEvent.objects.all()
    serializer_class = serializers.FireEventDetailSerializer


class OneEvent(EventAPI, generics.RetrieveAPIView):
    """An event, with its pictures. Boxes are score, x, y, width and height: centre and size, 0 to 1."""


class Confirm(EventAPI):
    """Say that a flame which asked for verification is a fire. That raises it to an alarm."""

    @extend_schema(request=None)
    def post(self, request: Request, site: str, pk: int) -> Response:
        events.confirm(event := self.get_object(), self.user)
        return Response(self.get_serializer(event).data)


class Close(EventAPI):
    """Close an event and its alarm. The pictures of a false alarm become hard negatives."""

    @extend_schema(request=serializers.ClosingSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        event = self.get_object()
        events.close(event, self.user, **self.given(serializers.ClosingSerializer))
        return Response(self.get_serializer(event).data)


class Still(SiteAPI):
    """An event's picture, with nothing drawn on it."""

    queryset = Sighting.objects.filter(has_picture=True)

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, site: str, pk: int) -> HttpResponse:
        headers = {"Cache-Control": "private, max-age=86400"}
        return HttpResponse(bytes(self.get_object().picture), content_type="image/jpeg", headers=headers)


class ClipAPI(SiteAPI):
    write_role = Role.OPERATOR
    queryset = Clip.objects.select_related("camera")
    serializer_class = serializers.ClipSerializer


class Clips(ClipAPI, generics.ListAPIView):
    """Uploaded pictures and videos. Each is looked through by a job."""

    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=serializers.ClipUploadSerializer, responses={202: OpenApiTypes.OBJECT})
    def post(self, request: Request, site: str) -> Response:
        taken = clips.receive(self.site, self.user, **self.given(serializers.ClipUploadSerializer))
        return Response({"results": self.get_serializer(taken, many=True).data}, status=202)


class OneClip(ClipAPI, generics.RetrieveAPIView):
    """`frames` is null until it has been looked through. `event` is null if it shows no flame."""
