"""The times of what feeds have brought since the search for episodes last asked."""

from hashlib import sha256

from django.db.models import Max, Min, Sum

from apps.anomalies.models import Scan
from apps.sensors import store
from apps.sensors.models import GROWING_CHUNK, Chunk, Sensor
from apps.sensors.readings import Readings
from minesafety.epoch import HOUR

KINDS = ("methane", "air_speed")
Period = tuple[int, int]


def take_arrivals(scan: Scan) -> dict[int, Period]:
    """By sensor id. It moves the scan's `live_chunk` and `merged` on, for the caller to save."""
    fed = Chunk.objects.filter(pk__gt=scan.live_chunk, source__site=scan.site_id, source__is_live=True)
    rows = fed.values_list("sensor", "sensor__kind")
    spans = list(rows.annotate(Min("first_time"), Max("last_time"), Sum("count"), Max("pk")))
    scan.live_chunk = max((row[-1] for row in spans), default=scan.live_chunk)
    periods = {pk: (first, last + 1) for pk, kind, first, last, *_ in spans if kind in KINDS}
    merged = [pk for pk, kind, first, last, count, _ in spans if last - first > HOUR and count < 4 * GROWING_CHUNK]
    for sensor in Sensor.objects.filter(pk__in=merged, kind__in=KINDS):
        periods[sensor.pk] = _unseen(scan, sensor, *periods[sensor.pk])
    return {pk: (start, end) for pk, (start, end) in periods.items() if start < end}


def _unseen(scan: Scan, sensor: Sensor, start: int, end: int) -> Period:
    """Merging makes weeks of old readings a new chunk. They are news only if a late one has joined them."""
    readings = store.read(sensor, start, end)
    seen_until, digest = scan.merged.get(str(sensor.pk), (start, ""))
    scan.merged[str(sensor.pk)] = [end, _digest(readings)]
    return (seen_until if digest == _digest(readings.between(start, seen_until)) else start), end


def _digest(readings: Readings) -> str:
    columns = (readings.times, readings.values, readings.qualities)
    return sha256(b"".join(column.tobytes() for column in columns)).hexdigest()[:16]
