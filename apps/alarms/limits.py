"""Changing a sensor from a page or the API, and re-evaluating its history in the background."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from apps.alarms.revisions import reevaluate
from apps.jobs.models import Job
from apps.jobs.queue import enqueue
from apps.sensors.models import Sensor
from apps.sensors.register import change_sensor


@transaction.atomic
def edit_sensor(sensor: Sensor, user: User | None, reevaluate: bool = False, **fields: Any) -> Job | None:
    """History is re-evaluated when asked and, asked or not, when it may hold exceedances that are not registered."""
    must = change_sensor(sensor, user, **fields)
    if not must and not (reevaluate and sensor.history_outdated):
        return None
    title, url = f"Re-evaluate the history of {sensor.tag}", sensor.get_absolute_url()
    return enqueue(sensor.site, f"{__name__}.reevaluate_sensor", title, {"pk": sensor.pk}, user=user, url=url)


def reevaluate_sensor(job: Job, pk: int) -> None:
    sensor = Sensor.objects.get(pk=pk)
    reevaluate(sensor.site, [sensor], job.created_by, job.report)
