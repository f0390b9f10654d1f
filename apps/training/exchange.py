"""A model's record, and taking in a model from another site."""

from typing import IO, Any

from rest_framework import serializers

from apps.datasets.datasets import get_or_create_dataset
from apps.sites.models import Site
from apps.training.archive import LARGEST_BYTES, strict_json, unpack
from apps.training.catalogue import find_model, find_task
from apps.training.details import unreadable
from apps.training.files import attach_file
from apps.training.models import ModelVersion
from apps.training.runs import LARGEST_SEED, Person, name_of
from minesafety.refusal import Refusal
from minesafety.screening import check_storable, load_json


class ScoreSerializer(serializers.Serializer):
    name = serializers.CharField()
    value = serializers.FloatField(allow_null=True)
    baseline = serializers.FloatField(allow_null=True)
    baseline_name = serializers.CharField()
    lower_is_better = serializers.BooleanField()
    unit = serializers.CharField(allow_blank=True)


class RecordSerializer(serializers.ModelSerializer):
    """What a model file says of its model."""

    seed = serializers.IntegerField(min_value=0, max_value=LARGEST_SEED)
    is_simulated = serializers.BooleanField()
    options = serializers.DictField()
    params = serializers.DictField()
    preprocessing = serializers.ListField(child=serializers.CharField())
    scores = ScoreSerializer(many=True)
    details = serializers.DictField()

    class Meta:
        model = ModelVersion
        fields = [
            *("task", "model", "tuner", "seed", "options", "params", "preprocessing", "trained_by", "created_at"),
            *("fingerprint", "data_start", "data_end", "is_simulated"),
            *("validation_loss", "beats_baseline", "scores", "details"),
        ]


def import_version(site: Site, file: IO[bytes], person: Person, dataset_name: str = "") -> ModelVersion:
    """It is never activated by this: its scores were earned on other data. Its data set is created if need be."""
    content = file.read(LARGEST_BYTES + 1)
    if len(content) > LARGEST_BYTES:
        raise Refusal(f"A model file may have at most {LARGEST_BYTES // 2**20} MB.")
    record = _checked(unpack(content, load_json).record)
    task = find_task(record["task"])
    record |= {"task": task.name, "model": find_model(task, record["model"]).name}
    if keys := unreadable(task.name, record["details"]):
        raise Refusal(f"This model file is damaged: its details of {', '.join(keys)} cannot be read.")
    if record["is_simulated"] and not site.is_simulated:
        raise Refusal("This model was trained on simulated data, so it cannot be used at a real site.")
    dataset = None
    if task.trains_on == "dataset":
        if not dataset_name.strip():
            raise Refusal(f"A {task.name} model belongs to a data set. Name the one to put it in.")
        dataset, _ = get_or_create_dataset(dataset_name, task.name, site)
    version = ModelVersion(site=site, dataset=dataset, imported_by=name_of(person), **record)
    attach_file(version, content)
    version.save()
    return version


def _checked(record: dict[str, Any]) -> dict[str, Any]:
    check_storable(record := strict_json(record))
    given = RecordSerializer(data=record)
    if not given.is_valid():
        raise Refusal(f"This model file is damaged: its record of {', '.join(given.errors)} cannot be read.")
    return dict(given.validated_data)
