"""What `minesafety edge` calls, with its camera's token. Times are milliseconds since 1970."""

import base64
from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import FileResponse, Http404
from drf_spectacular.authentication import TokenScheme
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, serializers
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feeds.delays import feed_delays
from apps.fire import events
from apps.fire.cameras import find_camera, hear_from
from apps.fire.inputs import inputs_of
from apps.fire.judging import Progress
from apps.fire.models import Camera, Origin
from apps.pictures.detectors import detector_version, download_onnx
from apps.pictures.sets import TASK
from apps.sensors.charts import numbers
from apps.sensors.readings import CLOCK_ERROR, now_ms
from apps.sites.authentication import TokenAuthentication
from apps.sites.models import Role
from apps.sites.rest import SiteAPI
from apps.sites.tokens import digest
from apps.training.models import ModelVersion
from minesafety import images
from minesafety.fusion.evidence import WARM_UP
from minesafety.fusion.rule import SOURCES
from minesafety.fusion.scoring import Spell
from minesafety.refusal import Refusal

FORMAT = 1
LONGEST_SIDE = 1280  # pixels


def moment() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=2**45)


class Fraction(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if not -0.01 <= (value := super().to_internal_value(data)) <= 1.01:  # NaN fails this too
            raise serializers.ValidationError("This is a number from 0 to 1.")
        return min(max(value, 0), 1)


class StatusSerializer(serializers.Serializer):
    camera = serializers.CharField()
    fault = serializers.CharField(default="", allow_blank=True)
    readings_after = serializers.DictField(child=moment(), default=dict, help_text="By tag, the newest that it has.")


class SightingSerializer(serializers.Serializer):
    format = serializers.IntegerField(min_value=FORMAT, max_value=FORMAT)
    key = serializers.SlugField(max_length=64, help_text="A second delivery with the same key does nothing.")
    camera = serializers.CharField()
    start = moment()
    last = moment()
    score = Fraction()
    strengths = serializers.DictField(child=Fraction(), allow_empty=False, help_text=f"Of {', '.join(SOURCES)}.")
    dead = serializers.ListField(child=serializers.CharField(max_length=200), max_length=100, default=list)
    detector = serializers.IntegerField(allow_null=True, default=None, min_value=1, max_value=2**62)
    picture = serializers.CharField(default="", allow_blank=True, help_text="A JPEG in Base64.")
    boxes = serializers.ListField(
        child=serializers.ListField(child=Fraction(), min_length=5, max_length=5), max_length=100, default=list
    )

    def validate_strengths(self, strengths: dict[str, float]) -> dict[str, float]:
        if not strengths.keys() <= set(SOURCES) or min(strengths.values()) < 0.001:
            raise serializers.ValidationError(f"Name only the abnormal ones among {', '.join(SOURCES)}.")
        return strengths


class CameraAuthentication(TokenAuthentication):
    """No other endpoint knows a camera's token."""

    def authenticate_credentials(self, key: str) -> tuple[Any, Any]:
        camera = Camera.objects.select_related("site").filter(token_digest=digest(key)).first()
        return (AnonymousUser(), camera) if camera else super().authenticate_credentials(key)


class CameraTokenDescription(TokenScheme):
    target_class = "apps.fire.edge_api.CameraAuthentication"
    name = "cameraToken"
    priority = 2


class EdgeAPI(SiteAPI):
    read_role = Role.ENGINEER
    authentication_classes = [CameraAuthentication, SessionAuthentication]

    def check_permissions(self, request: Request) -> None:
        if getattr(self, "swagger_fake_view", False) or not isinstance(request.auth, Camera):
            super().check_permissions(request)
        elif request.auth.site.slug == self.kwargs["site"]:
            self.site = request.auth.site
        else:
            raise Http404

    def version(self, number: int | None) -> ModelVersion | None:
        return ModelVersion.objects.filter(site=self.site, task=TASK, pk=number).first() if number else None

    def said(self) -> tuple[Camera, dict[str, Any]]:
        said, own = self.given(self.serializer_class), self.request.auth
        try:
            camera = find_camera(self.site, said["camera"])
        except Refusal as refusal:  # not 400, at which the edge would give the sighting up
            raise exceptions.NotFound(str(refusal)) from None
        if isinstance(own, Camera) and own != camera:
            raise exceptions.PermissionDenied(f"This token is for the camera “{own}”.")
        return camera, said


class Briefing(EdgeAPI):
    """Say how a camera is, and get its zone's settings and new readings."""

    serializer_class = StatusSerializer

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, site: str) -> Response:
        (camera, status), now = self.said(), now_ms()
        hear_from(camera, status["fault"][:200], now)
        zone, inputs, version = camera.zone, inputs_of(camera.zone), detector_version(self.site)
        readings, described, spreads, delays = {}, [], Progress.of(zone).spreads, feed_delays(self.site)
        for one in inputs:
            tag, facts = one.sensor.tag, {"source": one.source, "scale": one.scale, "offset": one.offset}
            facts["delay"] = delays[one.sensor.fed_by]
            times, values = one.raw(max(now - WARM_UP, status["readings_after"].get(tag, 0) + 1), now + CLOCK_ERROR)
            readings[tag] = times.tolist(), numbers(values)
            described.append({"tag": tag, "hold": one.hold, "spreads": spreads.get(str(one.sensor.pk), {}), **facts})
        settings = {
            "format": FORMAT,
            "timezone": self.site.timezone,
            "rule": asdict(zone.fusion_rule),
            "inputs": described,
            "threshold": camera.threshold,
            "detector": version.pk if version else None,
            "is_accepted": camera.is_accepted,
        }
        is_open = zone.events.filter(closed_time=None, origin=Origin.LIVE).exists()
        return Response({"now": now, "settings": settings, "readings": readings, "has_open_event": is_open})


class Sightings(EdgeAPI):
    """Report signs of fire. 201 means that they are stored durably and have raised or joined an event."""

    serializer_class = SightingSerializer

    @extend_schema(responses={201: OpenApiTypes.OBJECT})
    def post(self, request: Request, site: str) -> Response:
        camera, said = self.said()
        last = min(said["last"], now_ms())  # a wrong clock is no reason to refuse a fire
        spell = Spell(min(said["start"], last), last, said["score"], said["strengths"])
        detector = said["detector"] if self.version(said["detector"]) else None
        seen = events.Seen(said["key"], camera, last, detector, _jpeg(said["picture"]), said["boxes"])
        event = events.record(self.site, camera.zone, spell, Origin.LIVE, said["dead"], seen)
        return Response({"key": seen.key, "event": event.pk}, status=201)


class DetectorFile(EdgeAPI):
    """One of the site's own detectors, as ONNX."""

    @extend_schema(
        parameters=[OpenApiParameter("version", int, description="By default the one in use.")],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, site: str) -> FileResponse:
        number = request.GET.get("version", "")
        wanted = int(number) if number.isdecimal() and len(number) < 19 else None
        if version := self.version(wanted) if number else detector_version(self.site):
            return download_onnx(version)
        raise Refusal("The site has no such detector of its own.")


def _jpeg(text: str) -> bytes:
    """Nor is a broken picture a reason to refuse one."""
    try:
        content = base64.b64decode(text)
        header = images.inspect(content)
        is_plain = header.format == "JPEG" and max(header.width, header.height) <= LONGEST_SIDE
        return content if is_plain else images.to_jpeg(images.decode(content, longest=LONGEST_SIDE))
    except (ValueError, Refusal):
        return b""
