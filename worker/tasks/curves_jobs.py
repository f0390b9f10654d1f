"""The two recurring jobs, which find episodes and suggest their causes. Idle, each costs a few queries."""

import logging
import math
import time
from collections.abc import Callable

from django.conf import settings
from filelock import FileLock, Timeout

from apps.anomalies.models import Freshness
from apps.anomalies.searches import mark_searched, next_period, note_changes, release_deferred
from apps.anomalies.sets import OWN_EPISODES, sets_of
from apps.anomalies.thresholds import learn_normal_maximum, watched_sensors
from apps.datasets.models import Dataset
from apps.jobs.models import Job
from apps.sensors.models import Sensor
from apps.sites.models import Site
from minesafety.refusal import Refusal
from worker.tasks.curves_episodes import Search
from worker.tasks.curves_glances import glance

logger = logging.getLogger(__name__)
TURN_SECONDS = 5  # then other jobs get the lane, and a long history is taken up again at the next turn


def find_episodes(job: Job) -> None:
    for site in Site.objects.filter(pk__in=Sensor.objects.filter(kind="methane").values("site")):
        _in_turn(site, catch_up, site, TURN_SECONDS)


def refresh_suggestions(job: Job) -> None:
    for freshness in Freshness.objects.select_related("dataset__site"):
        _in_turn(freshness.dataset.site, _suggest, freshness.dataset, TURN_SECONDS)


def catch_up(site: Site, seconds: float = math.inf) -> None:
    """Cut episodes from all that is new at the site, and suggest their causes."""
    with _lock(site):
        _search(site, seconds)
        if dataset := sets_of(site).filter(name=OWN_EPISODES).first():
            _suggest(dataset, seconds)


def _search(site: Site, seconds: float) -> None:
    """With a limit of time it is one turn of many, and so may leave calm readings for a later one."""
    deadline, sensors = time.monotonic() + seconds, list(watched_sensors(site))
    news = note_changes(site, sensors)
    for sensor in sensors:
        learn_normal_maximum(sensor, afresh=news.is_revised)
    if not (is_present := release_deferred(site, at_once=seconds == math.inf or news.is_revised)):
        glance(site, sensors, news.arrivals)
    while sensors and (period := next_period(site, sensors)):
        (search := Search(site, sensors, *period)).run()
        mark_searched(site, *period, likest=search.likest if is_present else None)
        is_present = False
        if time.monotonic() > deadline:
            break


def _suggest(dataset: Dataset, seconds: float) -> None:
    from worker.tasks.curves_suggestions import refresh  # imports torch, which a mine with no episodes does without

    refresh(dataset, time.monotonic() + seconds)


def _lock(site: Site) -> FileLock:
    return FileLock(settings.HOME / "locks" / f"curves-{site.pk}.lock", is_singleton=True)


def _in_turn(site: Site, work: Callable[..., None], *arguments: object) -> None:
    """A site that a command is busy with is passed over, and one that fails does not stop the others."""
    try:
        with _lock(site).acquire(blocking=False):
            work(*arguments)
    except Timeout:
        pass
    except Refusal as refusal:  # such as a damaged model, which has an alert of its own
        logger.warning("The episodes of %s get no suggestions: %s", site.slug, refusal)
    except Exception:
        logger.exception("The episodes of %s could not be brought up to date", site.slug)
