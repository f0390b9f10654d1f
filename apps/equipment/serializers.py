from typing import Any

from rest_framework import serializers

from apps.datasets.tables.moments import DATE_ORDERS
from apps.equipment.fleet import LONGEST_HORIZON, STATES
from apps.equipment.log import time_from
from apps.equipment.models import Attachment, Entry, Machine, RunFile
from apps.equipment.sets import sets_of
from apps.sensors.api import MineTime

HOURS = "Running hours."


class GivenTime(serializers.CharField):
    """ISO 8601, as milliseconds."""

    def __init__(self) -> None:
        super().__init__(required=False, help_text="ISO 8601. The default is now.")

    def run_validation(self, data: Any = None) -> Any:
        return time_from(self.context["site"], super().run_validation(data))


class MachineSensorSerializer(serializers.Serializer):
    sensor = serializers.CharField(source="sensor.tag", help_text="Its tag.")
    role = serializers.CharField(
        required=False, allow_blank=True, help_text="The default is its kind, or else its tag."
    )


class FaultSetField(serializers.PrimaryKeyRelatedField):
    def get_queryset(self) -> Any:
        return sets_of(self.context["site"]) if self.context.get("site") else None


class MachineSerializer(serializers.ModelSerializer):
    kind = serializers.CharField(help_text=", ".join(Machine.Kind.values))
    sensors = MachineSensorSerializer(source="channels", many=True, required=False)
    dataset = FaultSetField(required=False, allow_null=True, pk_field=serializers.IntegerField(max_value=2**62))
    repaired = MineTime(source="repaired_time", allow_null=True)
    failed = MineTime(source="failed_time", allow_null=True)

    class Meta:
        model = Machine
        fields = [
            *("id", "name", "kind", "place", "sensors", "must_run", "drive", "stopped_below", "dataset"),
            *("cycle_minutes", "is_retired", "repaired", "failed"),
        ]


class MachineDriverSerializer(serializers.Serializer):
    name = serializers.CharField()
    share = serializers.FloatField()
    shift = serializers.FloatField(allow_null=True, help_text="From normal, in standard deviations.")


class MachineStandingSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="machine.pk")
    machine = serializers.CharField(source="machine.name")
    state = serializers.CharField(help_text=", ".join(STATES))
    words = serializers.CharField()
    level = serializers.CharField(help_text="advisory; attention, where it cannot be relied on; or blank.")
    time = MineTime(allow_null=True, help_text="Of the newest data that the scores cover.")
    is_current = serializers.BooleanField()
    is_simulated = serializers.BooleanField(source="machine.site.is_simulated")
    missing = serializers.ListField(source="found.missing", child=serializers.CharField())
    health = serializers.FloatField(source="found.health", allow_null=True, help_text="100 to 0. Not a probability.")
    is_provisional = serializers.BooleanField(source="found.is_provisional")
    version = serializers.IntegerField(source="found.version", allow_null=True)
    no_better_than_chance = serializers.BooleanField(source="found.is_chance")
    risk = serializers.FloatField(allow_null=True)
    within = serializers.FloatField(source="horizon", allow_null=True, help_text=HOURS)
    remaining_life = serializers.FloatField(source="found.remaining_life", allow_null=True, help_text=HOURS)
    low = serializers.FloatField(source="found.low", allow_null=True)
    high = serializers.FloatField(source="found.high", allow_null=True)
    cap = serializers.FloatField(source="found.cap", allow_null=True, help_text="A life of this means this or more.")
    faults = serializers.DictField(source="found.faults", child=serializers.FloatField())
    drivers = MachineDriverSerializer(many=True)
    why = serializers.CharField()
    review = serializers.CharField(help_text="Why its normal is up for review, or blank.")


class MaintenanceSerializer(serializers.ModelSerializer):
    time = MineTime()

    class Meta:
        model = Entry
        fields = ["id", "time", "event", "fault", "note", "by", "withdrawn_by", "withdrawn_at"]


class NewMaintenanceSerializer(serializers.Serializer):
    event = serializers.ChoiceField(Entry.Event.choices)
    time = GivenTime()
    fault = serializers.CharField(required=False, allow_blank=True)
    note = serializers.CharField(required=False, allow_blank=True)


class AttachmentSerializer(serializers.ModelSerializer):
    kind = serializers.CharField(help_text="sound or picture")
    time = MineTime()

    class Meta:
        model = Attachment
        fields = ["id", "kind", "time", "name", "note", "by"]


class NewAttachmentSerializer(serializers.Serializer):
    file = serializers.FileField()
    time = GivenTime()
    note = serializers.CharField(required=False, allow_blank=True)


class HealthPointSerializer(serializers.Serializer):
    time = MineTime()
    health = serializers.FloatField()


class LifePointSerializer(serializers.Serializer):
    time = MineTime()
    remaining_life, low, high, risk = (serializers.FloatField(allow_null=True) for _ in range(4))


class MachineTrendSerializer(serializers.Serializer):
    health = HealthPointSerializer(many=True)
    life = LifePointSerializer(many=True)


class RunFileSerializer(serializers.ModelSerializer):
    units = serializers.IntegerField()

    class Meta:
        model = RunFile
        fields = ["id", "name", "layout", "signals", "units", "rows", "failures", "labels", "notes", "by"]


class FaultSetSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="dataset.pk")
    name = serializers.CharField(source="dataset.name")
    kind = serializers.CharField(help_text="Of machine, if this set is their log and readings.")
    failures = serializers.IntegerField()
    files = RunFileSerializer(many=True)
    active_version = serializers.IntegerField(source="version.pk", allow_null=True)


class DatedSerializer(serializers.Serializer):
    date_order = serializers.ChoiceField(list(DATE_ORDERS.items()), default="", allow_blank=True)


class RunsUploadSerializer(DatedSerializer):
    files = serializers.ListField(child=serializers.FileField())
    dataset = serializers.CharField(max_length=100)


class PredictionUploadSerializer(DatedSerializer):
    files = serializers.ListField(child=serializers.FileField())
    within = serializers.CharField(default="", help_text=f"The horizon of the risk, up to {LONGEST_HORIZON:,}.")


class RegisterTableSerializer(DatedSerializer):
    file = serializers.FileField()
    holds = serializers.ChoiceField(["machines", "log"])


class TableOutcomeSerializer(serializers.Serializer):
    detail = serializers.CharField()
