from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.alarms.calibration_mode import USUAL_MINUTES
from apps.sensors.api import MineTime, SensorSerializer
from apps.sensors.models import Calibration
from apps.sensors.readings import to_ms


@extend_schema_field(OpenApiTypes.DATETIME)
class GivenTime(serializers.CharField):
    """Optional. ISO 8601, in mine time unless it has an offset."""

    def __init__(self, help_text: str = "Now, when left out.") -> None:
        super().__init__(required=False, write_only=True, help_text=help_text)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return to_ms(self.context["site"].parse_time(super().run_validation(data)))


def _optional_text() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, write_only=True)


class WhenAndWhy(serializers.Serializer):
    since = GivenTime()
    reason = _optional_text()


class SensorEditSerializer(SensorSerializer):
    reason = _optional_text()
    since = GivenTime("From when the limits hold. Left out: all history for a first set-up, and otherwise now.")
    correction = serializers.BooleanField(write_only=True, default=False, help_text="Apply them to all history.")

    class Meta(SensorSerializer.Meta):
        fields = [*SensorSerializer.Meta.fields, "reason", "since", "correction"]


class MoveSerializer(WhenAndWhy):
    place = _optional_text()
    airway = _optional_text()
    position = serializers.FloatField(required=False, help_text="It rises in the direction of the air.")
    preset = serializers.CharField(required=False, help_text="For the limits of the new place.")
    ambient = serializers.FloatField(required=False)


class ReplaceSerializer(WhenAndWhy):
    tag = serializers.CharField(required=False, allow_blank=True, help_text="If the new instrument has another.")


class PresetSerializer(serializers.Serializer):
    key = serializers.CharField()
    jurisdiction = serializers.CharField(source="law.jurisdiction")
    edition = serializers.CharField(source="law.edition")
    clause = serializers.CharField()
    place = serializers.CharField()
    kind = serializers.CharField(source="limits.kind")
    limits = serializers.DictField(source="limits._asdict")
    over_ambient = serializers.BooleanField()
    note = serializers.CharField()


class PeriodSerializer(serializers.Serializer):
    start = MineTime(allow_null=True, help_text="Null: it always held.")
    end = MineTime(allow_null=True, help_text="Null: it still holds.")


class LimitPeriodSerializer(PeriodSerializer):
    limits = serializers.DictField(source="what._asdict")


class PlacePeriodSerializer(PeriodSerializer):
    action = serializers.CharField(source="what.action")
    place = serializers.CharField(source="what.place")
    airway = serializers.CharField(source="what.airway")
    position = serializers.FloatField(source="what.position", allow_null=True)
    by = serializers.CharField(source="what.by")
    reason = serializers.CharField(source="what.reason")


class Tags(serializers.ListField):
    child = serializers.CharField()

    def to_representation(self, data: Any) -> list[str]:
        return [sensor.tag for sensor in data]


class NeighbourPeriodSerializer(PeriodSerializer):
    upwind = Tags(source="what.upwind", help_text="The nearest first.")
    downwind = Tags(source="what.downwind")


class SensorChangeSerializer(serializers.Serializer):
    made_at = MineTime(source="made_time")
    by = serializers.CharField()
    reason = serializers.CharField()
    changed = serializers.DictField(source="fields", help_text="Each field's value before and after.")
    since = MineTime(source="dated", allow_null=True)
    all_history = serializers.BooleanField(source="is_for_all_history")


class HistorySerializer(serializers.Serializer):
    limits = LimitPeriodSerializer(many=True)
    places = PlacePeriodSerializer(many=True)
    neighbours = NeighbourPeriodSerializer(many=True)
    changes = SensorChangeSerializer(many=True)


class CalibrationSerializer(serializers.ModelSerializer):
    sensor = serializers.CharField(source="sensor.tag")
    start = MineTime(source="start_time")
    end = MineTime(source="end_time")
    outcome = serializers.CharField()

    class Meta:
        model = Calibration
        fields = [
            *("id", "sensor", "start", "end", "is_over", "started_by", "ended_by"),
            *("outcome", "test_gas", "reading", "note"),
        ]


class StartSerializer(serializers.Serializer):
    sensors = serializers.ListField(child=serializers.CharField(), help_text="Tags.")
    minutes = serializers.IntegerField(default=USUAL_MINUTES)
    note = _optional_text()


class ResultSerializer(serializers.Serializer):
    outcome = serializers.CharField(required=False, allow_blank=True, help_text=", ".join(Calibration.Outcome.values))
    test_gas = serializers.FloatField(required=False, allow_null=True)
    reading = serializers.FloatField(required=False, allow_null=True)
    note = _optional_text()


class DoneSerializer(ResultSerializer):
    sensors = serializers.ListField(child=serializers.CharField(), help_text="Tags.")
    time = GivenTime()


class DueSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="sensor.tag")
    last = MineTime(source="last_time", allow_null=True)
    due = MineTime(source="time", allow_null=True)
    overdue = serializers.BooleanField(source="is_overdue")
