from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.datasets.tables.moments import DATE_ORDERS
from apps.datasets.tables.numbers import DECIMAL_MARKS
from apps.heating import status
from apps.heating.gases import UNITS
from apps.heating.models import SENSOR_KINDS, Sample, SamplingPoint
from apps.heating.points import SETTINGS, read_periods, write_periods
from apps.heating.samples import LONGEST_NOTE
from apps.sensors.api import MineTime
from apps.sensors.readings import to_ms
from apps.sensors.selection import chosen_sensors


class HeatingValueSerializer(serializers.Serializer):
    value = serializers.FloatField(allow_null=True)
    unit = serializers.CharField()
    level = serializers.CharField(help_text="The limit that it has reached: warning, alarm or blank.")
    not_valid = serializers.CharField(help_text="Why, or blank.")


class AnalysisSerializer(serializers.Serializer):
    taken_by = serializers.CharField(source="source", help_text="sensors or samples")
    time = MineTime()
    is_stale = serializers.BooleanField()
    gases = serializers.DictField(child=HeatingValueSerializer())
    indices = serializers.DictField(child=HeatingValueSerializer())
    explosibility = serializers.CharField(source="zone.label")
    doubts = serializers.ListField(child=serializers.CharField())


class SensorTag(serializers.CharField):
    def to_internal_value(self, data: Any) -> Any:
        return chosen_sensors(self.context["site"], [super().to_internal_value(data)])[0]

    def to_representation(self, value: Any) -> str:
        return value.tag


class Periods(serializers.ListField):
    child = serializers.CharField()

    def get_attribute(self, instance: Any) -> Any:
        return write_periods(instance)

    def to_internal_value(self, data: Any) -> Any:
        return read_periods(self.context["site"], super().to_internal_value(data))


class SamplingPointSerializer(serializers.ModelSerializer):
    limits = serializers.DictField(
        child=serializers.ListField(child=serializers.FloatField(allow_null=True), min_length=2, max_length=2),
        required=False,
        help_text='Warning and alarm by index, such as {"graham": [0.4, 1]}.',
    )
    nitrogen_periods = Periods(required=False, help_text='Such as "2026-03-01T08:00 to 2026-03-05", or only a start.')
    reason = serializers.CharField(write_only=True, required=False, max_length=LONGEST_NOTE)
    latest = serializers.SerializerMethodField()

    class Meta:
        model = SamplingPoint
        fields = ["id", *SETTINGS, "limits", "limits_confirmed", "nitrogen_periods", "reason", "latest"]
        read_only_fields = ["limits_confirmed"]

    def get_fields(self) -> dict[str, Any]:
        tags = {name: SensorTag(required=False, allow_null=True, help_text="A sensor's tag.") for name in SENSOR_KINDS}
        return super().get_fields() | tags

    @extend_schema_field(AnalysisSerializer(many=True))
    def get_latest(self, point: SamplingPoint) -> Any:
        found = self.context.get("latest") or status.latest([point])
        return AnalysisSerializer(found[point], many=True, context=self.context).data


class SampleTime(serializers.CharField):
    def to_internal_value(self, data: Any) -> Any:
        return to_ms(self.context["site"].parse_time(super().to_internal_value(data)))


class GasSampleSerializer(serializers.ModelSerializer):
    time = MineTime()
    withdrawn_at = MineTime(allow_null=True)

    class Meta:
        model = Sample
        fields = ["id", "time", *UNITS, "over_range", "note", "file", "added_by", "withdrawn_at", "withdrawn_why"]


class NewGasSampleSerializer(serializers.ModelSerializer):
    time = SampleTime(help_text="ISO 8601, in mine time unless it has an offset.")

    class Meta:
        model = Sample
        fields = ["time", *UNITS, "note"]
        extra_kwargs = {name: {"help_text": unit} for name, unit in UNITS.items()}


class GasSampleFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    point = serializers.CharField(required=False, max_length=100, help_text="If the file names none.")
    trace_unit = serializers.ChoiceField(["ppm", "%"], required=False, help_text="Of CO and H2, if the file has none.")
    date_order = serializers.ChoiceField(list(DATE_ORDERS.items()), required=False)
    decimal = serializers.ChoiceField(list(DECIMAL_MARKS.items()), required=False)


class GasSampleOutcomeSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    known = serializers.IntegerField()
    new_points = serializers.ListField(child=serializers.CharField())
    measured = serializers.ListField(child=serializers.CharField())


class GasSampleWithdrawalSerializer(serializers.Serializer):
    why = serializers.CharField(max_length=LONGEST_NOTE)
    whole_file = serializers.BooleanField(default=False, help_text="With all that came in the same file.")
