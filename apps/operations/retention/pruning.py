"""Deleting a site's old data when an administrator asks. Nothing here runs by itself."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse

from apps.alarms.answers import plain
from apps.alarms.models import Event
from apps.jobs import queue
from apps.jobs.models import Job
from apps.operations.retention.kinds import Kind, find_kind
from apps.sensors.readings import from_ms, now_ms, to_ms
from apps.sites.locks import lock
from apps.sites.models import Site
from apps.sites.people import Person, name_of
from minesafety.epoch import DAY
from minesafety.refusal import Refusal
from minesafety.turns import then_let_others_write

JOB = f"{__name__}.prune"


@dataclass(frozen=True)
class Preview:
    kind: Kind
    before: int
    count: int
    size: int | None  # bytes, where they are known
    spared: dict[str, str]  # by tag: why a sensor loses nothing

    @property
    def amount(self) -> str:
        return f"{'up to about ' * (self.kind.is_estimated and self.count > 0)}{self.count:,} {self.kind.noun}"


def preview(site: Site, kind: str, before: str) -> Preview:
    found, limit = _checked(site, kind, before)
    return Preview(found, limit, *found.size(site, limit), found.spared(site))


def latest_job(site: Site) -> Job | None:
    return Job.objects.filter(site=None, function=JOB, arguments__site=site.pk).first()


@transaction.atomic
def ask_for(site: Site, kind: str, before: str, person: Person, reason: str = "", in_foreground: bool = False) -> Job:
    (found, limit), reason = _checked(site, kind, before), plain(reason, "A reason", 500)
    lock(site)
    if (job := latest_job(site)) and not job.is_finished:
        raise Refusal("Old data is being deleted already. Wait for that to finish.")
    user, what = person if isinstance(person, User) else None, _describe(site, found, limit)
    _log(site, user, f"{name_of(person)} asked to delete {what}." + f" Reason: {reason}" * bool(reason))
    # It is not among the site's jobs, where any engineer could start it again.
    where: dict[str, Any] = {"url": reverse("retention", args=[site.slug]), "in_foreground": in_foreground}
    arguments = {"site": site.pk, "kind": kind, "before": limit}
    return queue.enqueue(None, JOB, f"Delete {what}", arguments, user=user, **where)


def prune(job: Job, site: int, kind: str, before: int) -> dict[str, int]:
    mine, found, deleted, outcome = Site.objects.get(pk=site), find_kind(kind), 0, "Stopped after deleting"
    try:
        with closing(found.commits(mine, before, job.report)) as commits:
            for commit in commits:
                with then_let_others_write():
                    deleted += commit()
        outcome = "Deleted"
    finally:
        _log(mine, job.created_by, f"{outcome} {deleted:,} {_describe(mine, found, before)}.")
    return {"deleted": deleted}


def _checked(site: Site, kind: str, before: str) -> tuple[Kind, int]:
    found, limit = find_kind(kind), to_ms(site.parse_time(before))
    if limit > now_ms() - found.least_days * DAY:
        span = "day" if found.least_days == 1 else f"{found.least_days} days"
        raise Refusal(f"The {found.noun} of the last {span} are still in use. Choose an earlier date.")
    return found, limit


def _describe(site: Site, kind: Kind, before: int) -> str:
    return f"{kind.noun} from before {from_ms(before).astimezone(site.zone):%Y-%m-%d %H:%M}"


def _log(site: Site, user: User | None, text: str) -> None:
    Event.objects.create(site=site, kind=Event.Kind.PRUNED, user=user, text=text)
