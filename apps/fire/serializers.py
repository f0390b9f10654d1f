from typing import Any

from django.urls import reverse
from rest_framework import serializers

from apps.fire.models import Camera, Clip, FireEvent, Outcome, Sighting, Zone
from apps.fire.zones import weights_of
from apps.sensors.api import MineTime
from apps.sensors.readings import now_ms


class Tags(serializers.ListField):
    child = serializers.CharField()

    def to_representation(self, data: Any) -> list[str]:
        return [sensor.tag for sensor in data.all()]


class ZoneOfSite(serializers.PrimaryKeyRelatedField):
    def get_queryset(self) -> Any:
        return Zone.objects.filter(site=self.context["site"])


class ZoneSerializer(serializers.ModelSerializer):
    sensors = Tags(required=False)
    rule = serializers.CharField(required=False, help_text="default or paper")
    matrices = serializers.DictField(required=False, help_text="`all` (4 × 4), `sensors` (3 × 3), `gases` (2 × 2).")
    limits = serializers.DictField(child=serializers.FloatField(), required=False, help_text="In °C, 1/m and ppm.")
    rises = serializers.DictField(child=serializers.FloatField(), required=False, help_text="In °C, 1/m and ppm.")
    weights = serializers.SerializerMethodField(help_text="For each matrix, with its consistency ratio.")
    judged = MineTime(source="judged_time", allow_null=True)

    class Meta:
        model = Zone
        fields = ["id", "name", "sensors", "rule", "matrices", "limits", "rises", "weights", "judged"]

    def get_weights(self, zone: Zone) -> dict[str, Any]:
        return weights_of(zone)


class CameraSerializer(serializers.ModelSerializer):
    zone = ZoneOfSite(queryset=Zone.objects.none(), pk_field=serializers.IntegerField(min_value=1, max_value=2**62))
    is_accepted = serializers.BooleanField(required=False, help_text="Whether its flames alarm without verification.")
    accepted_by = serializers.CharField(read_only=True, allow_null=True)
    heard = MineTime(source="heard_time", allow_null=True)
    trouble = serializers.SerializerMethodField(help_text="Why it is dead; empty while it works.")

    class Meta:
        model = Camera
        fields = ["id", "name", "zone", "threshold", "is_accepted", "accepted_by", "heard", "trouble"]

    def get_trouble(self, camera: Camera) -> str:
        return camera.trouble(now_ms())


class StillSerializer(serializers.ModelSerializer):
    time = MineTime()
    camera = serializers.CharField(allow_null=True)
    url = serializers.SerializerMethodField()

    class Meta:
        model = Sighting
        fields = ["time", "camera", "detector", "boxes", "url"]

    def get_url(self, still: Sighting) -> str:
        return reverse("api-fire-still", args=[self.context["site"].slug, still.pk])


class FireEventSerializer(serializers.ModelSerializer):
    start = MineTime(source="start_time")
    last = MineTime(source="last_time")
    closed = MineTime(source="closed_time", allow_null=True)
    level = serializers.CharField(help_text="alarm; warning while it needs verification; advisory if from history")
    origin = serializers.CharField(help_text="live, history or upload")
    outcome = serializers.CharField()
    confirmed_by = serializers.CharField(allow_null=True)
    closed_by = serializers.CharField(allow_null=True)

    class Meta:
        model = FireEvent
        fields = [
            *("id", "zone", "place", "origin", "rule", "level", "needs_verification", "start", "last", "score"),
            *("shares", "dead", "confirmed_by", "closed", "closed_by", "outcome", "note"),
        ]


class FireEventDetailSerializer(FireEventSerializer):
    pictures = StillSerializer(source="stills", many=True)

    class Meta(FireEventSerializer.Meta):
        fields = [*FireEventSerializer.Meta.fields, "pictures"]


class ClosingSerializer(serializers.Serializer):
    outcome = serializers.CharField(help_text=", ".join(Outcome.values))
    note = serializers.CharField(default="", allow_blank=True)


class FirePeriodSerializer(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        return {name: serializers.CharField(required=False) for name in ("from", "to")}


class ClipSerializer(serializers.ModelSerializer):
    camera = serializers.CharField(allow_null=True)
    taken = MineTime(source="taken_time", allow_null=True)

    class Meta:
        model = Clip
        fields = ["id", "name", "is_video", "camera", "taken", "job", "frames", "stretches", "event"]


class ClipUploadSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField())
    camera = serializers.CharField(default="", allow_blank=True, help_text="Its name.")
    taken = serializers.CharField(default="", allow_blank=True, help_text="When the recording starts, in ISO 8601.")
