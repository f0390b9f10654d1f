"""The recurring refresh. It loads no model until a sensor has something new."""

import logging
from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from apps.forecasts.current import own_outlook
from apps.forecasts.freshness import Moment, methane_sensors
from apps.forecasts.models import TASK
from apps.jobs.models import Job
from apps.sensors.models import Sensor
from apps.sites.models import Site
from apps.training.models import Activation, ModelVersion
from apps.training.versions import active_version
from minesafety.refusal import Refusal

logger = logging.getLogger(__name__)
RETRY = timedelta(minutes=1)  # after the model could not be loaded


def refresh_all(job: Job | None = None) -> None:
    for site in Site.objects.filter(pk__in=Activation.objects.filter(task=TASK, undone_at=None).values("site")):
        try:
            refresh_site(site)
        except Refusal as refusal:
            logger.warning("The forecasts of %s could not be refreshed: %s", site.slug, refusal)
        except Exception:  # one site's fault must not stop the others' forecasts; its own page shows none
            logger.exception("The forecasts of %s could not be refreshed", site.slug)


def refresh_site(site: Site) -> int:
    """Forecast each sensor that is due, and return how many were."""
    if (version := active_version(site, TASK)) is None:
        return 0
    sensors = methane_sensors(site)
    moment = Moment(site, version, sensors)
    revised_at = site.revisions.aggregate(at=Max("published_at"))["at"]
    origins = {sensor: moment.origin(sensor) for sensor in sensors if not moment.obstacle(sensor)}
    due = {sensor: origin for sensor, origin in origins.items() if _is_due(sensor, origin, version, revised_at)}
    if due:
        from worker.tasks.forecast_live import issue  # imports torch

        issue(version, due)
    return len(due)


def _is_due(sensor: Sensor, origin: int, version: ModelVersion, revised_at: datetime | None) -> bool:
    outlook = own_outlook(sensor, version)
    if outlook is None or outlook.origin != origin or outlook.limits != sensor.limits.levels:
        return True
    if outlook.fault and timezone.now() - outlook.made_at >= RETRY:
        return True
    return revised_at is not None and revised_at > outlook.made_at
