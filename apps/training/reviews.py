"""A model goes up for review when a sensor that it reads is moved, replaced or retired. It stays at work meanwhile."""

from django.conf import settings
from django.db.models import Max, Q
from django.utils.module_loading import import_string

from apps.alarms.answers import plain
from apps.sensors.models import Placement
from apps.sensors.readings import EARLIEST, LATEST, to_ms
from apps.sites.models import Site
from apps.sites.people import Person, name_of
from apps.training.models import ModelVersion
from apps.training.versions import active_versions
from minesafety.refusal import Refusal


def changes_to_review(version: ModelVersion) -> list[Placement]:
    """Those that it has not learnt from and nobody has looked at, newest first."""
    if not (tags := _tags_read(version)):
        return []
    first, last = (to_ms(at) if at else end for at, end in ((version.data_start, EARLIEST), (version.data_end, LATEST)))
    unlearnt = Q(since__gt=last) | Q(made_at__gt=version.created_at, since__gt=first)
    changes = Placement.objects.filter(unlearnt, sensor__site=version.site_id).exclude(action=Placement.Action.PLACED)
    if reviewed := version.reviews.aggregate(at=Max("at"))["at"]:
        changes = changes.filter(made_at__gt=reviewed)
    return [change for change in changes.select_related("sensor") if change.sensor.tag in tags]


def under_review(site: Site) -> list[tuple[ModelVersion, list[Placement]]]:
    """The site's active models that are, each with why."""
    if not Placement.objects.filter(sensor__site=site).exclude(action=Placement.Action.PLACED).exists():
        return []
    active = active_versions().filter(site=site)
    return [(version, changes) for version in active.select_related("site") if (changes := changes_to_review(version))]


def keep_after_review(version: ModelVersion, person: Person, note: str) -> None:
    if not changes_to_review(version):
        raise Refusal(f"Version {version.pk} is not up for review.")
    version.reviews.create(by=name_of(person), note=plain(note, "A note"))


def _tags_read(version: ModelVersion) -> set[str]:
    if function := settings.TAGS_READ_BY_TASK.get(version.task):
        return import_string(function)(version)
    served = version.details.get("sensors")
    if not isinstance(served, dict):
        return set()
    return {*served, *(tag for each in served.values() if isinstance(each, dict) for tag in each.get("leads_by", ()))}


def in_words(changes: list[Placement]) -> str:
    words = list(dict.fromkeys(f"{change.sensor.tag} was {change.action}" for change in changes))
    return ", ".join(words[:4]) + f" and {len(words) - 4} more" * (len(words) > 4)
