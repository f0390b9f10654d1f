"""Retraining on a schedule, or after drift. It acts under the name of whoever last set the site's policy."""

import logging
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from apps.forecasts.current import site_forecasts
from apps.forecasts.models import TASK, Policy
from apps.jobs.models import Job, State
from apps.sensors.readings import to_ms
from apps.training.models import Run
from apps.training.runs import start_run
from apps.training.versions import activate

logger = logging.getLogger(__name__)
SOONEST = timedelta(days=1)  # between trainings, so that one which does not cure drift is not repeated for ever
NEW_DATA = timedelta(hours=1)


def retrain_due(job: Job | None = None) -> None:
    wanted = Q(retrain_days__isnull=False) | Q(retrain_on_drift=True) | Q(retraining__isnull=False)
    for policy in Policy.objects.filter(wanted).select_related("site", "retraining__job"):
        try:
            if policy.retraining is None:
                _start_if_due(policy)
            elif policy.retraining.job.is_finished:
                # First, so that a model which cannot be adopted does not block the schedule for ever.
                Policy.objects.filter(pk=policy.pk).update(retraining=None)
                _adopt(policy.retraining)
        except Exception:  # one site's fault must not stop the others' schedules
            logger.exception("The forecast of %s could not be retrained", policy.site.slug)


def _start_if_due(policy: Policy) -> None:
    forecasts = site_forecasts(policy.site)
    if (version := forecasts.version) is None:
        return
    latest = Run.objects.filter(site=policy.site, task=TASK).first()
    age = timezone.now() - (latest or version).created_at
    on_schedule = policy.retrain_days is not None and age >= timedelta(days=policy.retrain_days)
    drifted = policy.retrain_on_drift and forecasts.drift and age >= SOONEST
    learnt_until = to_ms(version.data_end + NEW_DATA) if version.data_end else 0
    if (on_schedule or drifted) and any((row.sensor.last_time or 0) > learnt_until for row in forecasts.sensors):
        # Settings that were tuned are kept, by narrowing each range to its one value.
        tuned = {"ranges": {name: [value] for name, value in version.params.items()}, "trial_limit": 1}
        options: dict[str, Any] = tuned if version.tuner else {}
        run = start_run(policy.site, TASK, f"schedule of {policy.changed_by}", model=version.model, **options)
        Policy.objects.filter(pk=policy.pk).update(retraining=run)


def _adopt(run: Run) -> None:
    """Only a model that beats no change takes over, since one that does not would end all predicted alerts."""
    version = run.best_version
    if run.job.state == State.DONE and version and version.beats_baseline:
        activate(version, run.trained_by)
