from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feeds import replays
from apps.feeds.models import Replay
from apps.sensors.api import MineTime
from apps.sensors.selection import period
from apps.sites.rest import SiteAPI


class NewReplaySerializer(serializers.Serializer):
    speed = serializers.FloatField(allow_null=True, default=None, help_text="None: all at once, at the original times.")
    wait = serializers.BooleanField(default=False, help_text="Do not start, so that the copy's limits can be changed.")

    def get_fields(self) -> dict[str, Any]:
        return {"from": serializers.CharField(), "to": serializers.CharField(), **super().get_fields()}


class ReplaySerializer(serializers.ModelSerializer):
    copy = serializers.CharField(source="copy.slug", help_text="The site that it is played into.")
    start = MineTime(source="start_time")
    end = MineTime(source="end_time")
    state = serializers.CharField(help_text="waiting, playing, finished or stopped")
    progress = serializers.FloatField()
    comparison = serializers.SerializerMethodField(help_text="Exceedances by sensor and level, then and in the copy.")

    class Meta:
        model = Replay
        fields = ["id", "copy", "start", "end", "speed", "state", "progress", "error", "comparison"]

    def get_comparison(self, replay: Replay) -> list[dict[str, Any]]:
        return [row._asdict() for row in replays.comparison(replay)]


class ReplayAPI(SiteAPI):
    queryset = Replay.objects.select_related("copy")
    serializer_class = ReplaySerializer


class Replays(ReplayAPI, generics.ListAPIView):
    """Stored periods, played into copies of the site that page nobody."""

    @extend_schema(request=NewReplaySerializer, responses={201: ReplaySerializer})
    def post(self, request: Request, site: str) -> Response:
        given = self.given(NewReplaySerializer)
        replay = replays.create_replay(self.site, self.user, *period(self.site, given), given["speed"], given["wait"])
        return Response(self.get_serializer(replay).data, status=201)


class OneReplay(ReplayAPI, generics.RetrieveDestroyAPIView):
    """Deleting it deletes the copy."""

    def perform_destroy(self, instance: Replay) -> None:
        replays.remove_replay(instance)


class ReplayAction(ReplayAPI):
    """Start one that is waiting, or stop one that is playing."""

    starts = False

    @extend_schema(request=None)
    def post(self, request: Request, site: str, pk: int) -> Response:
        (replays.start_replay if self.starts else replays.stop_replay)(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)
