from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.alarms.models import ActionPlan, Alarm, AlertKind, Event, ResponsePolicy, Rule, State
from apps.sensors.api import MineTime
from apps.sensors.models import Sensor
from apps.sensors.readings import from_ms


class EntrySerializer(serializers.Serializer):
    """What an exceedance and an alert share."""

    id = serializers.IntegerField()
    type = serializers.CharField(source="noun", help_text="alarm (a measured exceedance) or alert.")
    title = serializers.CharField()
    sensor = serializers.CharField(source="sensor.tag", allow_null=True)
    level = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    start = MineTime(source="start_time")
    cleared = MineTime(source="cleared_time", allow_null=True)
    repeats = serializers.IntegerField(help_text="On the board: earlier, unanswered occurrences that it stands for.")
    acknowledged_by = serializers.CharField(allow_null=True)
    acknowledged_at = serializers.SerializerMethodField(allow_null=True)
    cause = serializers.CharField()
    action = serializers.CharField()
    shelved_until = MineTime(source="shelf_end", allow_null=True)
    escalations = serializers.IntegerField()

    @extend_schema_field(OpenApiTypes.DATETIME)
    def get_acknowledged_at(self, entry: Any) -> str | None:
        return entry.acknowledged_at and self.context["site"].iso(entry.acknowledged_at)


class AlarmSerializer(EntrySerializer):
    end = serializers.SerializerMethodField(allow_null=True, help_text="The last reading beyond it; null while open.")
    peak = serializers.FloatField(allow_null=True)
    unit = serializers.CharField()
    limit = serializers.FloatField()
    peak_time = MineTime()
    over_range = serializers.BooleanField(help_text="The peak was, so the true one may be higher.")
    seconds_beyond = serializers.FloatField(help_text="So far, without the dips of a value that hovered.")
    rule = serializers.CharField(help_text=", ".join(Rule.values))
    late = serializers.BooleanField(source="is_late")
    basis = serializers.CharField()
    historical = serializers.BooleanField(source="is_historical")
    suggestion = serializers.CharField()

    @extend_schema_field(OpenApiTypes.DATETIME)
    def get_end(self, alarm: Alarm) -> str | None:
        return None if alarm.is_open else self.context["site"].iso(from_ms(alarm.end_time))


class AlertSerializer(EntrySerializer):
    kind = serializers.CharField(help_text=", ".join(AlertKind.values))
    detail = serializers.CharField()
    url = serializers.CharField(help_text="The page that shows the evidence.")


class AlarmEventSerializer(serializers.ModelSerializer):
    time = MineTime()
    user = serializers.CharField(allow_null=True)
    kind = serializers.CharField(help_text=", ".join(Event.Kind.values))

    class Meta:
        model = Event
        fields = ["id", "time", "kind", "user", "alarm", "alert", "text"]


class WithHistory(serializers.Serializer):
    plan = serializers.CharField(help_text="The site's action plan for it.")
    events = AlarmEventSerializer(many=True)


class AlarmDetailSerializer(AlarmSerializer, WithHistory):
    pass


class AlertDetailSerializer(AlertSerializer, WithHistory):
    pass


class AnswerSerializer(serializers.Serializer):
    cause = serializers.CharField(default="", allow_blank=True)
    action = serializers.CharField(default="", allow_blank=True)
    level = serializers.CharField(default="", help_text="The level that you saw. It is refused if it has risen since.")


class ShelfSerializer(serializers.Serializer):
    minutes = serializers.IntegerField(default=0)
    out_of_service = serializers.BooleanField(default=False, help_text="In place of minutes. It takes an engineer.")
    reason = serializers.CharField()


class FloodSerializer(serializers.Serializer):
    start = MineTime()
    end = MineTime()
    alarms = serializers.IntegerField()


class OffenderSerializer(serializers.Serializer):
    name = serializers.CharField()
    level = serializers.CharField()
    count = serializers.IntegerField()
    share = serializers.FloatField()
    most_in_a_minute = serializers.IntegerField()


class AlarmStatisticsSerializer(serializers.Serializer):
    start = MineTime()
    end = MineTime()
    simulated = serializers.BooleanField(source="site.is_simulated")
    count = serializers.IntegerField()
    historical = serializers.IntegerField(help_text="How many of them were found in uploads.")
    per_ten_minutes = serializers.FloatField()
    most_in_ten_minutes = serializers.IntegerField()
    flood_share = serializers.FloatField(help_text="Of the time, from 0 to 1.")
    floods = FloodSerializer(many=True)
    chattering = OffenderSerializer(many=True)
    top_ten = OffenderSerializer(many=True)
    top_ten_share = serializers.FloatField()
    levels = serializers.ListField(child=serializers.DictField())
    stale = serializers.IntegerField(help_text="Open now, and for over a day.")
    median_seconds_to_acknowledge = serializers.FloatField(allow_null=True)


class HandoverSerializer(serializers.Serializer):
    note = serializers.CharField(write_only=True, default="", allow_blank=True)
    standing_count = serializers.IntegerField(source="counts.total", read_only=True)
    standing = EntrySerializer(many=True, read_only=True, help_text="The worst 50.")
    missing_count = serializers.IntegerField(read_only=True)
    missing_causes = EntrySerializer(many=True, read_only=True, help_text="The newest 50.")
    shelves = EntrySerializer(many=True, read_only=True)
    calibrating = serializers.ListField(source="calibrating_tags", child=serializers.CharField(), read_only=True)
    notes = AlarmEventSerializer(many=True, read_only=True)


class TagField(serializers.SlugRelatedField):
    def get_queryset(self) -> Any:
        site = self.context.get("site")
        return site.sensors.all() if site else Sensor.objects.none()


class ActionPlanSerializer(serializers.ModelSerializer):
    sensor = TagField(slug_field="tag", required=False, allow_null=True)

    class Meta:
        model = ActionPlan
        fields = ["id", "subject", "level", "sensor", "text"]


class AlarmTimingsSerializer(serializers.ModelSerializer):
    class Meta:
        model = ResponsePolicy
        fields = ["escalate_minutes", "longest_shelf_minutes"]
