"""How the installation is doing: the same checks for the page, the API, the command, /healthz and the metrics."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models import Count, Min, Q
from django.utils import timezone

from apps.feeds import heartbeats
from apps.feeds.health import FeedHealth, feeds_of
from apps.jobs.models import UNFINISHED, Job, Lane, State
from apps.sites.models import Site
from apps.sites.templatetags.mine import age, duration

OK, FAILED, UNKNOWN = "ok", "failed", "unknown"
DATABASE = "database"
NAMES = (DATABASE, *heartbeats.PARTS, "sources", "queue", "disk")
LONGEST_WAIT = timedelta(minutes=5)
LEAST_FREE_BYTES = 5 * 10**9  # room for the largest upload
REDIS_SECONDS = 2


@dataclass(frozen=True)
class Check:
    name: str
    label: str
    state: str
    detail: str  # it may name sites and folders, so strangers never see it

    @property
    def is_ok(self) -> bool:
        return self.state == OK


@dataclass(frozen=True)
class LaneLoad:
    lane: str
    waiting: int = 0
    running: int = 0
    waiting_since: datetime | None = None

    @property
    def longest_wait(self) -> float:
        """In seconds."""
        return max((timezone.now() - self.waiting_since).total_seconds(), 0) if self.waiting_since else 0

    @property
    def is_stuck(self) -> bool:
        """Waiting behind a night's tuning is normal. A forecast may wait behind nothing."""
        has_short_jobs = self.lane in (Lane.LIVE, Lane.ANALYSIS)
        return self.longest_wait > LONGEST_WAIT.total_seconds() and (has_short_jobs or not self.running)


def run_checks() -> list[Check]:
    try:
        checks = [_database(OK, connection.display_name), *map(_part, heartbeats.parts()), _sources(), _queue()]
    except Error as error:
        connection.close_if_unusable_or_obsolete()
        unknown = [Check(name, name, UNKNOWN, "The database is needed to tell.") for name in NAMES[1:-1]]
        checks = [_database(FAILED, " ".join(str(error).split())), *unknown]
    return [*checks, _disk()]


def overall(checks: list[Check]) -> str:
    if any(check.name == DATABASE and not check.is_ok for check in checks):
        return "down"
    return OK if all(check.is_ok for check in checks) else "degraded"


def lane_loads() -> list[LaneLoad]:
    waiting = Q(state=State.QUEUED)
    rows = Job.objects.filter(state__in=UNFINISHED, in_foreground=False).order_by().values("lane")
    counted = rows.annotate(
        waiting=Count("pk", filter=waiting),
        running=Count("pk", filter=~waiting),
        waiting_since=Min("queued_at", filter=waiting),
    )
    loads = {row["lane"]: LaneLoad(**row) for row in counted}
    return [loads.get(lane, LaneLoad(lane)) for lane in Lane.values]


def real_feeds() -> list[FeedHealth]:
    """Those of the demo and of replays tell of no mine."""
    return [one for site in Site.objects.filter(is_simulated=False).exclude(feeds=None) for one in feeds_of(site)]


def _database(state: str, detail: str) -> Check:
    return Check(DATABASE, "The database", state, detail)


def _part(part: heartbeats.Part) -> Check:
    seen = f"Last seen {age(part.seen_at)}." if part.seen_at else "It has never run."
    return Check(part.name, part.label, *((OK, seen) if part.is_alive else (FAILED, f"{part.fault} {seen}")))


def _sources() -> Check:
    feeds = real_feeds()
    faults = [f"{one.feed.site.name}: “{one.name}” is {one.state}." for one in feeds if not one.is_well]
    well = "None is lost or refusing readings." if feeds else "No site has a feed."
    return Check("sources", "The sites' feeds", FAILED if faults else OK, " ".join(faults) or well)


def _queue() -> Check:
    loads = lane_loads()
    faults = [f"A {load.lane} job has waited {duration(load.longest_wait)}." for load in loads if load.is_stuck]
    if settings.REDIS_URL and not _redis_answers():
        faults.insert(0, "Redis does not answer, so no job can start.")
    counts = f"{sum(load.running for load in loads):,} running, {sum(load.waiting for load in loads):,} waiting."
    return Check("queue", "The job queue", FAILED if faults else OK, " ".join([*faults, counts]))


def _redis_answers() -> bool:
    import redis  # slow to import, and unused without one

    limits = {"socket_connect_timeout": REDIS_SECONDS, "socket_timeout": REDIS_SECONDS}
    try:
        with redis.Redis.from_url(settings.REDIS_URL, **limits) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


def _disk() -> Check:
    try:
        usage = shutil.disk_usage(settings.HOME)
    except OSError as error:
        return Check("disk", "The disk", FAILED, f"{settings.HOME} cannot be reached: {error.strerror}.")
    detail = f"{usage.free / 10**9:,.1f} GB of {usage.total / 10**9:,.0f} GB is free for {settings.HOME}."
    if usage.free < LEAST_FREE_BYTES:
        return Check("disk", "The disk", FAILED, f"Only {detail} On a full disk, no reading can be stored.")
    return Check("disk", "The disk", OK, detail)
