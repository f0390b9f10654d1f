"""What the wall display shows. It is worked out once for all of a site's viewers, however many there are."""

import json
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from django.db import close_old_connections
from django.template.loader import render_to_string
from django.utils import timezone

from apps.alarms.models import RANKS, Entry
from apps.dashboard.conditions import Condition, State
from apps.dashboard.status import Status
from apps.sites.models import Site
from apps.sites.shifts import shift_at

SHARED_FOR = 0.7  # seconds; with a poll each second, an alarm is on the screen within two of being stored
FRESH_FOR = 0.9  # seconds: a viewer who finds an older frame waits for the next, and others have it made behind them
STANDS_IN_FOR = 3  # seconds for which a frame is still handed out while the next is being made
MOST_TILES, MOST_CALLS, MOST_PREDICTED, MOST_WATCHED = 20, 7, 2, 2
STATE_WORDS = {
    State.ALARM: "in alarm",
    State.WARNING: "at warning",
    State.ATTENTION: "unreliable",
    State.FORECAST: "predicted",
    State.PAST: "not live",
    State.NORMAL: "normal",
}


@dataclass
class _Shared:
    body: bytes = b""
    begun: float = float("-inf")
    making: threading.Lock = field(default_factory=threading.Lock)


_frames: dict[tuple[int, str], _Shared] = defaultdict(_Shared)
_maker = ThreadPoolExecutor(2, "wall")


def frame(site: Site) -> bytes | None:
    """As JSON. None if the database is so slow that there is nothing recent to show."""
    shared = _frames[site.pk, site.slug]
    age = time.monotonic() - shared.begun
    # Nobody queues behind the making of the next frame, unless there is none to show meanwhile.
    if age >= SHARED_FOR and shared.making.acquire(timeout=0 if age < STANDS_IN_FOR else 1):
        if age >= FRESH_FOR:
            return _renew(site, shared)
        _maker.submit(_renew_behind, site, shared)
    return shared.body if time.monotonic() - shared.begun < STANDS_IN_FOR else None


def _renew(site: Site, shared: _Shared) -> bytes:
    """Takes over the lock, which the caller holds."""
    try:
        if (begun := time.monotonic()) - shared.begun >= SHARED_FOR:
            shared.body, shared.begun = _make(site), begun
        return shared.body
    finally:
        shared.making.release()


def _renew_behind(site: Site, shared: _Shared) -> None:
    """If it fails, the frame grows old, and the next viewer meets the same failure in the open."""
    try:
        _renew(site, shared)
    finally:
        close_old_connections()


def _make(site: Site) -> bytes:
    status = Status(site, most_forecasts=MOST_TILES)
    counts = Counter(one.state for one in status.conditions)
    context = {
        "site": site,
        "status": status,
        "shift": shift_at(site, status.now),
        "calls": status.calls(MOST_CALLS),
        "predicted": status.predicted_alerts[:MOST_PREDICTED],
        "watches": [(watch, watch.pressing[:MOST_WATCHED]) for watch in status.watches],
        "tiles": [(one, _gauge(one)) for one in status.conditions[:MOST_TILES]],
        "tally": [(state.word, counts[state], words) for state, words in STATE_WORDS.items() if counts[state]],
    }
    with timezone.override(site.zone):
        html = render_to_string("dashboard/wall_frame.html", context)
    sounding = [entry for entry in status.standing if entry.sounds]
    said: dict[str, Any] = {"html": html, "faults": status.server_faults, "sounding": status.counts.sounding}
    return json.dumps(said | {"tone": _tone(status, sounding), "calls": [entry.ref for entry in sounding]}).encode()


def _tone(status: Status, sounding: list[Entry]) -> str:
    """A warning and an alarm must sound different (30 CFR 75.351). One too far down to see counts as an alarm."""
    if not status.counts.sounding:
        return ""
    are_mild = len(sounding) == status.counts.sounding and all(entry.rank < RANKS["alarm"] for entry in sounding)
    return "warning" if are_mild else "alarm"


def _gauge(one: Condition) -> dict[str, Any] | None:
    """The value and the limits along a bar, in percent of its length. Only for limits that rise from zero."""
    levels, value = one.limits.levels, one.sensor.last_value
    if not levels or one.sensor.falling or value is None or not one.is_current or (top := max(levels.values())) <= 0:
        return None
    marks = {level: round(80 * limit / top) for level, limit in levels.items()}
    return {"value": round(min(max(80 * value / top, 0), 100)), "marks": marks}
