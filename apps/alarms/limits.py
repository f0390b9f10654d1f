"""Changing a sensor and its limits from a page, the API or a command, and re-evaluating what that touches."""

import copy
from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from apps.alarms.answers import plain
from apps.alarms.revisions import reevaluate
from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.sensors.limit_changes import is_same_quantity
from apps.sensors.models import Sensor
from apps.sensors.readings import EARLIEST, now_ms
from apps.sensors.register import change_sensor
from apps.sensors.timeline import Timeline
from apps.sites.locks import lock
from apps.sites.people import Person
from minesafety.refusal import Refusal

LONGEST_REASON = 1000


def edit_sensor(sensor: Sensor, person: Person, **change: Any) -> Job | None:
    return edit_sensors([sensor], person, **change)


@transaction.atomic
def edit_sensors(
    sensors: Sequence[Sensor],
    person: Person,
    *,
    reason: str = "",
    since: int | None = None,
    correction: bool = False,
    in_foreground: bool = False,
    **fields: Any,
) -> Job | None:
    """Give sensors of one site the same fields. Limits hold from `since` or, as a `correction`, for all history.

    Returns the job that re-evaluates the stored readings, if any of those are now judged differently.
    """
    site, reason = sensors[0].site, plain(reason, "A reason", LONGEST_REASON)
    if correction and since is not None:
        raise Refusal("A correction covers all history, so it takes no date. Give one or the other.")
    check_past(since)
    lock(site)
    for sensor in sensors:
        sensor.refresh_from_db()
        before = copy.copy(sensor)
        change_sensor(sensor, person, reason, EARLIEST if correction else since, **fields)
        if not reason and _needs_reason(before, sensor):
            raise Refusal(f"{sensor.tag}: give the reason for changing its limits. It is kept with the change.")
    if not (outdated := [sensor for sensor in sensors if sensor.history_outdated]):
        return None
    title = f"Re-evaluate the history of {outdated[0].tag if len(outdated) == 1 else f'{len(outdated)} sensors'}"
    arguments = {"pks": [sensor.pk for sensor in outdated], "reason": reason}
    user, url = person if isinstance(person, User) else None, outdated[0].get_absolute_url()
    function = f"{__name__}.reevaluate_sensors"
    return enqueue(site, function, title, arguments, user=user, url=url, in_foreground=in_foreground)


def reevaluate_sensors(job: Job, pks: list[int], reason: str) -> None:
    assert job.site
    reevaluate(job.site, job.site.sensors.filter(pk__in=pks), job.created_by, job.report, reason)


def check_past(since: int | None) -> None:
    if since is not None and since > now_ms():
        raise Refusal("That time is in the future. Record a change when it is made, or afterwards with its time.")


def _needs_reason(before: Sensor, after: Sensor) -> bool:
    """Whether confirmed limits that have judged readings were changed, other than by converting them."""
    if not before.limits_confirmed or before.last_time is None:
        return False
    if not is_same_quantity(after, before):
        return True
    converted = before.limits._replace(kind=after.kind).in_unit(after.unit)
    return Timeline.load(before.earlier_limits, converted) != after.timeline
