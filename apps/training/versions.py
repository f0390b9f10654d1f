"""Which model is in use, and changing that."""

from textwrap import shorten

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from apps.datasets.models import Dataset
from apps.jobs import queue, runner
from apps.jobs.models import UNFINISHED, Lane
from apps.sites.locks import lock
from apps.sites.models import Site
from apps.training.files import read_archive
from apps.training.models import Activation, ModelVersion
from apps.training.runs import Person, name_of
from minesafety.refusal import Refusal

ANNOUNCE_JOB = "worker.tasks.model_files.announce"


def active_version(site: Site, task: str, dataset: Dataset | None = None) -> ModelVersion | None:
    latest = _standing(site=site, task=task, dataset=dataset).select_related("version").first()
    return latest.version if latest else None


def active_versions() -> QuerySet[ModelVersion]:
    latest = _standing().order_by().values("site", "task", "dataset").annotate(last=Max("pk"))
    return ModelVersion.objects.filter(activations__in=latest.values("last"))


def listed_versions(site: Site) -> QuerySet[ModelVersion]:
    """A run's best so far stays out of sight until the run ends, so that nobody picks among its test scores."""
    versions = ModelVersion.objects.filter(site=site).select_related("site", "dataset")
    return versions.exclude(pk__in=versions.filter(run__job__state__in=UNFINISHED, activations=None))


def activate(version: ModelVersion, person: Person, *, only_if_first: bool = False, at_once: bool = False) -> None:
    """`at_once` puts it to use in this process, for commands and jobs; otherwise the live lane does."""
    _check_usable(version)
    with transaction.atomic():
        lock(version.site)
        earlier = Activation.objects.filter(**version.subject)
        if active_version(**version.subject) == version or (only_if_first and earlier.exists()):
            return
        Activation.objects.create(**version.subject, version=version, by=name_of(person))
    _announce(version, at_once)


def undo_activation(version: ModelVersion, person: Person, *, at_once: bool = False) -> ModelVersion | None:
    """Go back to the version that was active before this one, and return it. There may have been none."""
    with transaction.atomic():
        lock(version.site)
        latest = _standing(**version.subject).first()
        if latest is None or latest.version_id != version.pk:
            raise Refusal(f"Version {version.pk} is not the active one, so there is no activation to undo.")
        latest.undone_by, latest.undone_at = name_of(person), timezone.now()
        latest.save()
    if restored := active_version(**version.subject):
        _announce(restored, at_once)
    return restored


def _check_usable(version: ModelVersion) -> None:
    """A model that cannot work here must not push out one that does."""
    read_archive(version)
    tags = version.details.get("sensors")
    if tags and not version.site.sensors.filter(tag__in=tags).exists():
        raise Refusal(
            f"Version {version.pk} was trained for the sensors {shorten(', '.join(tags), 80)}, "
            f"and {version.site} has none of them. Train a model on this site's own readings."
        )


def _standing(**subject: object) -> QuerySet[Activation]:
    return Activation.objects.filter(**subject, undone_at=None)


def _announce(version: ModelVersion, at_once: bool) -> None:
    title, arguments = f"Put {version} to use", {"version_id": version.pk}
    job = queue.enqueue(version.site, ANNOUNCE_JOB, title, arguments, lane=Lane.LIVE, in_foreground=at_once)
    if at_once:
        runner.run(job.pk)
