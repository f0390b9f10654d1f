"""What was learnt of a machine goes up for review when one of its sensors is moved, replaced or retired."""

from collections import defaultdict

from django.db.models import Exists, F, OuterRef, Q

from apps.equipment.models import Channel, Entry
from apps.equipment.register import role_name
from apps.equipment.sets import LOG_KINDS
from apps.sensors.models import Placement
from apps.sites.models import Site
from apps.training.models import ModelVersion


def tags_read_by(version: ModelVersion) -> set[str]:
    """The sensors that a fault model reads, on the machines in service that it scores."""
    if version.dataset is None:
        return set()
    scored = Q(machine__dataset=version.dataset)
    if kind := LOG_KINDS.get(version.dataset.name):
        scored |= Q(machine__dataset=None, machine__kind=kind)
    roles = [role_name(name) for name in version.details.get("channels", ())]
    channels = Channel.objects.filter(scored, machine__site=version.site_id, machine__is_retired=False, role__in=roles)
    return set(channels.values_list("sensor__tag", flat=True))


def changes_since_normals(site: Site) -> dict[int, list[Placement]]:
    """By machine: those that its normal has not been learnt after, and that no engineer has looked at."""
    afresh = Q(event__in=[Entry.Event.REPAIR, Entry.Event.NEW_NORMAL])
    kept = Q(event=Entry.Event.KEPT, recorded_at__gte=OuterRef("made_at"))
    answers = Entry.objects.filter(
        afresh | kept, machine=OuterRef("machine"), time__gte=OuterRef("since"), withdrawn_at=None
    )
    changes = (
        Placement.objects.filter(sensor__site=site, since__gt=F("sensor__first_time"))
        .exclude(action=Placement.Action.PLACED)
        .annotate(machine=F("sensor__machine_channels__machine"))
        .filter(~Exists(answers), machine__isnull=False)
    )
    found: dict[int, list[Placement]] = defaultdict(list)
    for change in changes.select_related("sensor"):
        found[change.machine].append(change)
    return found
