"""A row for each forecast would outweigh a mine's readings thirty times. So old ones are packed, by sensor and day.

Format 1 is zlib of 64-bit floats: the steps between origins, and then each of VALUES in hundred-thousandths. They are
laid out by byte, all the first bytes first, since most bytes of a whole number are zero.
"""

import time
import zlib
from collections.abc import Iterable

import numpy as np
from django.db import transaction

from apps.forecasts.models import DECIMALS, Forecast, Pack
from apps.jobs.models import Job
from apps.sensors.models import Sensor
from apps.sensors.readings import now_ms
from minesafety.epoch import DAY
from minesafety.formats import check_format
from minesafety.turns import then_let_others_write

FORMAT = 1
VALUES = ("start", "forecast", "low", "high", "peak", "actual")
LOOSE_DAYS = 2  # whole days that stay as rows
TURN_SECONDS = 3


def pack_old(job: Job) -> None:
    """A recurring job. A forecast that waits to be scored stays a row."""
    old = Forecast.objects.filter(is_scored=True, origin__lt=_loose_from())
    deadline = time.monotonic() + TURN_SECONDS
    while first := old.filter(sensor__in=Sensor.objects.values("pk")).order_by("sensor_id", "origin").first():
        next_day = (first.origin // DAY + 1) * DAY
        alike = old.filter(sensor=first.sensor_id, version=first.version_id, origin__lt=next_day).order_by("origin")
        with then_let_others_write(), transaction.atomic():
            if rows := list(alike.select_for_update().values_list("pk", "origin", *VALUES)):
                _save(Pack(sensor_id=first.sensor_id, version_id=first.version_id), np.array(rows, float)[:, 1:])
                Forecast.objects.filter(pk__in=[row[0] for row in rows]).delete()
        if time.monotonic() > deadline:
            break


def keep(forecasts: Iterable[Forecast]) -> None:
    """The first that was issued from an origin stands."""
    loose_from = _loose_from()
    new = [each for each in forecasts if each.origin >= loose_from or not _is_packed(each)]
    Forecast.objects.bulk_create(new, ignore_conflicts=True)


def unpack(pack: Pack, start: int, end: int) -> np.ndarray:
    """In order, a row for each forecast of the period: its origin, and VALUES, with NaN for none."""
    check_format(pack.format, FORMAT, "A day of stored forecasts")
    by_byte = np.frombuffer(zlib.decompress(pack.blob), np.uint8).reshape(8, -1)
    steps, *values = np.ascontiguousarray(by_byte.T).view("<f8").reshape(-1, pack.count)
    rows = np.column_stack([steps.cumsum(), *(column / 10**DECIMALS for column in values)])
    return rows[(rows[:, 0] >= start) & (rows[:, 0] < end)]


def trim(pack: Pack, before: int) -> int:
    """Delete its forecasts from before this time, and return how many they were."""
    count = pack.count
    if len(rest := unpack(pack, before, pack.last_origin + 1)):
        _save(pack, rest)
    else:
        pack.delete()
    return count - len(rest)


def _save(pack: Pack, rows: np.ndarray) -> None:
    columns = np.vstack([np.diff(rows[:, 0], prepend=0), np.rint(rows[:, 1:].T * 10**DECIMALS)]).astype("<f8")
    pack.first_origin, pack.last_origin, pack.count = int(rows[0, 0]), int(rows[-1, 0]), len(rows)
    pack.format, pack.blob = FORMAT, zlib.compress(columns.ravel().view(np.uint8).reshape(-1, 8).T.tobytes())
    pack.save()


def _is_packed(forecast: Forecast) -> bool:
    origin = forecast.origin
    packs = Pack.objects.filter(sensor=forecast.sensor_id, first_origin__lte=origin, last_origin__gte=origin)
    return any(len(unpack(pack, origin, origin + 1)) for pack in packs)


def _loose_from() -> int:
    return (now_ms() // DAY - LOOSE_DAYS) * DAY
