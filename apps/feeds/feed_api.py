"""Feeds, their health and the server's."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feeds import connections, health
from apps.feeds.heartbeats import parts
from apps.feeds.models import Feed
from apps.sensors.api import SELECTION, MineTime
from apps.sensors.selection import period
from apps.sites.models import Role
from apps.sites.rest import SiteAPI

MOST_OUTAGES = 1000


class RefusalSerializer(serializers.Serializer):
    time = MineTime()
    text = serializers.CharField()


class FeedHealthSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="feed.pk")
    name = serializers.CharField()
    kind = serializers.CharField(source="feed.kind")
    state = serializers.CharField(help_text="receiving, idle, refusing, connecting or lost")
    words = serializers.CharField()
    sensors = serializers.IntegerField()
    silent = serializers.IntegerField()
    newest = MineTime(allow_null=True)
    refused = serializers.IntegerField(source="feed.refused_count")
    refusals = RefusalSerializer(source="feed.refusals", many=True)


class FeedSerializer(serializers.ModelSerializer):
    kind = serializers.CharField(help_text="mqtt or folder")
    mapping = serializers.DictField(required=False, help_text="How a folder's files are read, as for an upload.")

    class Meta:
        model = Feed
        fields = ["id", "kind", *dict.fromkeys(name for names in connections.SETTINGS.values() for name in names)]
        extra_kwargs = {"password": {"write_only": True, "trim_whitespace": False}, "name": {"required": False}}

    def create(self, validated_data: dict[str, Any]) -> Feed:
        return connections.add_feed(self.context["site"], user=self.context["request"].user, **validated_data)

    def update(self, instance: Feed, validated_data: dict[str, Any]) -> Feed:
        return connections.change_feed(instance, self.context["request"].user, **validated_data)


class Feeds(SiteAPI, generics.CreateAPIView):
    write_role = Role.ADMINISTRATOR
    serializer_class = FeedSerializer
    pagination_class = None

    @extend_schema(responses=FeedHealthSerializer(many=True))
    def get(self, request: Request, site: str) -> Response:
        """Each feed's health."""
        context = self.get_serializer_context()
        return Response(FeedHealthSerializer(health.feeds_of(self.site), many=True, context=context).data)


class OneFeed(SiteAPI, generics.RetrieveUpdateDestroyAPIView):
    """A feed's settings. Its password is never given out."""

    read_role = Role.ADMINISTRATOR
    http_method_names = ["get", "patch", "delete"]
    queryset = Feed.objects.all()
    serializer_class = FeedSerializer

    def perform_destroy(self, instance: Feed) -> None:
        connections.remove_feed(instance, self.user)


class ServerPartSerializer(serializers.Serializer):
    name = serializers.CharField()
    is_alive = serializers.BooleanField()
    seen_at = MineTime(allow_null=True)


class OutageSerializer(serializers.Serializer):
    start = MineTime(source="start_time")
    end = MineTime(source="end_time")


class ServerHealthSerializer(serializers.Serializer):
    parts = ServerPartSerializer(many=True)
    outages = OutageSerializer(many=True)


class Server(SiteAPI):
    """Which parts of the server are running, and when it was down, newest first."""

    serializer_class = ServerHealthSerializer

    @extend_schema(parameters=SELECTION[1:])
    def get(self, request: Request, site: str) -> Response:
        outages = health.outages(*period(self.site, request.GET))[:MOST_OUTAGES]
        return Response(self.get_serializer({"parts": parts(), "outages": outages}).data)
