"""Trained models on their way into and out of storage."""

import math
from dataclasses import asdict, fields
from importlib import import_module

from django.db import transaction

from apps.jobs.models import Job
from apps.training.archive import Archive, pack, strict_json
from apps.training.exchange import RecordSerializer
from apps.training.files import attach_file, read_archive
from apps.training.models import ModelVersion, Run, Training
from worker.ml.contract import Fitted, Params, Score


def load_fitted(version: ModelVersion) -> Fitted:
    archive = read_archive(version)
    return Fitted(
        state=archive.state,
        arrays=archive.arrays,
        validation_loss=math.nan if version.validation_loss is None else version.validation_loss,
        beats_baseline=version.beats_baseline,
        scores=[Score(**score) for score in version.scores],
        details=version.details,
        preprocessing=version.preprocessing,
    )


def keep_if_best(run: Run, params: Params, fitted: Fitted) -> None:
    """Store the fit if it leads its run on validation, and drop those that it overtakes unless they have been used."""
    version = _version_of(run, params, fitted)
    attach_file(version, pack(Archive(dict(RecordSerializer(version).data), fitted.state, fitted.arrays)))
    with transaction.atomic():
        Run.objects.select_for_update(no_key=True).get(pk=run.pk)  # another worker may be doing the same
        version.save()
        overtaken = run.versions.filter(activations=None).exclude(pk=(run.best_version or version).pk)
        files = [each.file for each in overtaken]
        overtaken.delete()
    for file in files:
        file.delete(save=False)


def announce(job: Job, version_id: int) -> None:
    """Tell a task that one of its versions has become the active one."""
    version = ModelVersion.objects.get(pk=version_id)
    if version.is_active and (activated := getattr(import_module(f"worker.tasks.{version.task}"), "activated", None)):
        activated(version)


def _version_of(run: Run, params: Params, fitted: Fitted) -> ModelVersion:
    recorded = {field.name: getattr(run, field.name) for field in Training._meta.fields if field.name != "created_at"}
    learnt = {field.name: getattr(fitted, field.name) for field in fields(Fitted)}
    del learnt["state"], learnt["arrays"]
    learnt["scores"] = [asdict(score) for score in fitted.scores]
    return ModelVersion(run=run, params=params, is_simulated=run.site.is_simulated, **recorded, **strict_json(learnt))
