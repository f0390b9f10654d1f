"""Starting backtests and comparisons."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Max, Min
from django.urls import reverse

from apps.forecasts.models import TASK, Study
from apps.jobs import queue
from apps.jobs.models import UNFINISHED, Lane
from apps.sensors.selection import period
from apps.sites.models import Site
from apps.training.catalogue import find_model, find_task
from apps.training.models import ModelVersion
from apps.training.versions import active_version
from minesafety.epoch import MINUTE
from minesafety.refusal import Refusal

USUAL_BACKTEST = 14 * 1440 * MINUTE
MOST_FORECASTS = 3_000_000  # in one backtest of warnings, which holds them all in memory


def required_version(site: Site) -> ModelVersion:
    if version := active_version(site, TASK):
        return version
    raise Refusal(f"{site} has no active forecast model. Train one first, with “Train forecast” or `train forecast`.")


def checked_limit(limit: Any) -> float | None:
    if limit in (None, ""):
        return None
    try:
        number = float(str(limit).replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise Refusal(f"The limit must be a number above zero, not “{str(limit)[:60]}”.")
    return number


def backtest_period(version: ModelVersion, options: Mapping[str, Any]) -> tuple[int, int]:
    """By default the last two weeks, or less where the history is short or the sensors many."""
    sensors = version.site.sensors.filter(kind="methane").exclude(last_time=None)
    found = sensors.aggregate(first=Min("first_time"), last=Max("last_time"), count=Count("pk"))
    if not found["count"]:
        raise Refusal(f"{version.site} has no methane readings.")
    longest = MOST_FORECASTS * version.details["step_ms"] // found["count"]
    start, end = period(version.site, options)
    end = min(end, found["last"] + 1)
    if not options.get("from"):
        start = (end - min(USUAL_BACKTEST, longest, (end - found["first"]) // 4)) // MINUTE * MINUTE
    if (start := max(start, found["first"])) >= end:
        raise Refusal("There are no methane readings in that period.")
    if end - start > longest + MINUTE:
        raise Refusal(f"With this many sensors a backtest covers at most {longest / 1440 / MINUTE:.1f} days.")
    return start, end


def start_backtest(site: Site, user: User | None, options: Mapping[str, Any], in_foreground: bool = False) -> Study:
    """`options` may hold `from`, `to` and `limit`."""
    version = required_version(site)
    start, end = backtest_period(version, options)
    arguments = {"version_id": version.pk, "start": start, "end": end, "limit": checked_limit(options.get("limit"))}
    return _start(site, user, Study.Kind.BACKTEST, arguments, in_foreground)


def start_comparison(site: Site, user: User | None, models: Sequence[str] = (), in_foreground: bool = False) -> Study:
    task = find_task(TASK)
    # Backwards, the catalogue runs from quick to slow, so that the first results come at once.
    names = [find_model(task, name).name for name in models] or [model.name for model in reversed(task.models)]
    arguments = {"models": list(dict.fromkeys(["no-change", *names]))}
    return _start(site, user, Study.Kind.COMPARISON, arguments, in_foreground)


def latest_study(site: Site, kind: Study.Kind) -> Study | None:
    return site.studies.filter(kind=kind).select_related("job").first()


@transaction.atomic
def _start(site: Site, user: User | None, kind: Study.Kind, arguments: dict[str, Any], in_foreground: bool) -> Study:
    if not in_foreground and site.studies.filter(kind=kind, job__state__in=UNFINISHED).exists():
        raise Refusal(f"A {kind} is already under way. Wait for it, or cancel it.")
    job = queue.enqueue(
        site,
        f"worker.tasks.forecast_studies.{kind}",
        f"Forecast {kind}",
        arguments,
        lane=Lane.TRAIN,
        user=user,
        url=reverse(f"forecast-{kind}", args=[site.slug]),
        in_foreground=in_foreground,
    )
    return site.studies.create(kind=kind, job=job)
