"""Deleting old readings, whatever their source. Only retention does, and it says where a cut is safe."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Min, Sum
from django.db.models.functions import Least, Length

from apps.sensors.models import Chunk, Sensor
from apps.sensors.readings import LATEST
from apps.sensors.store.codec import decode, encode, fetch_readable
from apps.sensors.store.reading import PUBLISHED
from apps.sensors.store.writing import CHUNKS_PER_COMMIT, insert_chunks


def size_before(sensors: Sequence[Sensor], time: int, kept: int) -> tuple[int, int]:
    """About how many readings and bytes lie before this time and before each sensor's last `kept` milliseconds.

    It takes each chunk's readings to be evenly spread.
    """
    cuts, sizes = Least(time, F("sensor__last_time") - kept), Length("outline") + Length("parquet")
    chunks = Chunk.objects.annotate(cut=cuts, size=sizes).filter(sensor__in=sensors, first_time__lt=F("cut"))
    whole, across = chunks.filter(last_time__lt=F("cut")), chunks.filter(last_time__gte=F("cut"))
    count, size = whole.aggregate(n=Sum("count", default=0), b=Sum("size", default=0)).values()
    for first, last, cut, *own in across.values_list("first_time", "last_time", "cut", "count", "size"):
        share = (cut - first) / (last - first)
        count, size = count + share * own[0], size + share * own[1]
    return round(count), round(size)


def steps_to(sensor: Sensor, time: int) -> list[int]:
    """Times that lead up to this one, with a short commit's worth of chunks between each and the next."""
    firsts = sorted(sensor.chunks.filter(first_time__lt=time).values_list("first_time", flat=True))
    return [*firsts[CHUNKS_PER_COMMIT::CHUNKS_PER_COMMIT], time] if firsts else []


@transaction.atomic
def delete_before(sensor: Sensor, time: int) -> int | None:
    """Returns how many readings went, or None if the chunks were merged meanwhile and nothing was done."""
    chunks = sensor.chunks.filter(first_time__lt=time)
    counts = dict(chunks.values_list("pk", "count"))
    across = fetch_readable(chunks.filter(pk__in=counts, last_time__gte=time), "source", "unit", "outline", "parquet")
    kept = [encode(decode(*blobs).between(time, LATEST), unit, sensor.pk, source) for source, unit, *blobs in across]
    if chunks.filter(pk__in=counts).delete()[0] != len(counts):
        transaction.set_rollback(True)
        return None
    insert_chunks(kept)
    if counts:
        first = PUBLISHED.chunks(sensor).aggregate(first=Min("first_time"))["first"]
        until = max(time, sensor.pruned_until or time)
        Sensor.objects.filter(pk=sensor.pk).update(pruned_until=until, first_time=first or sensor.first_time)
    return sum(counts.values()) - sum(chunk.count for chunk in kept)
