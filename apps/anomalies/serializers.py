from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.anomalies.models import Episode, Suggestion
from apps.anomalies.sets import is_fresh
from apps.anomalies.thresholds import settings_of, threshold_of
from apps.datasets.models import Dataset
from apps.sensors.models import Sensor
from apps.sensors.readings import from_ms, to_ms

MOST_AT_ONCE = 500


@extend_schema_field(str)
class CurveTime(serializers.Field):
    """ISO 8601, in mine time unless it has an offset; or seconds, on an imported curve without dates."""

    def to_internal_value(self, data: Any) -> int:
        if isinstance(data, str):
            return to_ms(self.context["site"].parse_time(data))
        return round(1000 * serializers.FloatField(min_value=-1e13, max_value=1e13).run_validation(data))

    def get_attribute(self, episode: Episode) -> Any:
        time: Any = super().get_attribute(episode)
        return self.context["site"].iso(from_ms(time)) if episode.is_dated else time / 1000

    def to_representation(self, value: Any) -> Any:
        return value


class SuggestionSerializer(serializers.ModelSerializer):
    probability = serializers.FloatField(source="chance")
    probabilities = serializers.DictField(source="chances", child=serializers.FloatField())

    class Meta:
        model = Suggestion
        fields = ["label", "probability", "probabilities", "reason", "source", "nearest", "cluster"]


class EpisodeSerializer(serializers.ModelSerializer):
    sensor = serializers.CharField(source="sensor.tag", default=None, allow_null=True)
    start = CurveTime(source="start_time")
    end = CurveTime(source="end_time")
    suggestion = SuggestionSerializer(allow_null=True)

    class Meta:
        model = Episode
        fields = [
            *("id", "sensor", "name", "start", "end", "peak", "origin", "evidence"),
            *("label", "labelled_by", "labelled_at", "stamp", "suggestion"),
        ]


class NewEpisodeSerializer(serializers.Serializer):
    sensor = serializers.CharField(default="", help_text="A tag.")
    part_of = serializers.IntegerField(default=0, min_value=0, help_text="Or the id of an imported curve.")
    start = CurveTime()
    end = CurveTime()


class StampSerializer(serializers.Serializer):
    stamp = serializers.IntegerField(min_value=0, help_text="As you last read it. If it has changed since: 409.")


class AdjustmentSerializer(StampSerializer):
    start = CurveTime()
    end = CurveTime()


class SeenSerializer(StampSerializer):
    id = serializers.IntegerField(min_value=0, max_value=2**62)


class UndoSerializer(serializers.Serializer):
    episodes = serializers.ListField(child=SeenSerializer(), min_length=1, max_length=MOST_AT_ONCE)


class LabellingSerializer(UndoSerializer):
    label = serializers.CharField()  # type: ignore[assignment]


class CurveClassSerializer(serializers.Serializer):
    name = serializers.CharField()
    line = serializers.CharField(default="", allow_blank=True, max_length=200)
    blames_sensor = serializers.BooleanField(default=False)


class CurveSetSerializer(serializers.ModelSerializer):
    waiting = serializers.IntegerField()
    labelled = serializers.IntegerField()
    is_fresh = serializers.SerializerMethodField(help_text="Whether the suggestions allow for every change.")

    class Meta:
        model = Dataset
        fields = ["id", "name", "waiting", "labelled", "is_fresh"]

    def get_is_fresh(self, dataset: Dataset) -> bool:
        return is_fresh(dataset)


class LabelFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    overwrite = serializers.BooleanField(default=False, help_text="Replace labels that differ from the file's.")
    date_order = serializers.RegexField("^(dmy|mdy)$", default="", allow_blank=True, help_text="For 03/04/2026.")


class CurveFileSerializer(LabelFileSerializer):
    dataset = serializers.CharField(help_text="Its name. It is created if need be.")


class CurveImportSerializer(serializers.Serializer):
    dataset = serializers.IntegerField()
    added = serializers.IntegerField()
    labelled = serializers.IntegerField()
    unchanged = serializers.IntegerField()


class ThresholdSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="tag")
    own = serializers.FloatField(source="threshold.own", default=None, allow_null=True)
    unit = serializers.CharField(read_only=True)
    threshold = serializers.SerializerMethodField()
    normal_maximum = serializers.SerializerMethodField(allow_null=True)

    def get_threshold(self, sensor: Sensor) -> float:
        return threshold_of(sensor)

    def get_normal_maximum(self, sensor: Sensor) -> float | None:
        return settings_of(sensor).normal_maximum


class NewThresholdSerializer(serializers.Serializer):
    sensor = serializers.CharField()
    own = serializers.FloatField(allow_null=True, help_text="Null goes back to the maximum of normal curves.")
