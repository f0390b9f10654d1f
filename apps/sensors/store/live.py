"""Writing live readings. They pass from the site's tail into small chunks, and from those into large ones.

Both moves are prepared with no lock held, and a short commit makes each only if nobody else has meanwhile.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet, Sum

from apps.sensors.models import GROWING_CHUNK, Chunk, Source, Tail
from apps.sensors.readings import Readings
from apps.sensors.store import tail
from apps.sensors.store.batch import Batch
from apps.sensors.store.codec import decode, encode, fetch_readable
from apps.sensors.store.writing import insert_chunks, split
from minesafety.statements import Statement

FEW_SENSORS = 20  # a batch of no more is written as chunks at once
MOST_SMALL_CHUNKS = 32  # of one sensor, before they are merged
MERGES_PER_COMMIT, MERGES_PER_TIDY = 10, 100
# Every read scans the tail, so past either of these a writer does not wait for `tidy`.
MOST_TAIL_ROWS, MOST_TAIL_READINGS = 300, 300_000


def append(source: Source, batch: Batch, unit: str = "") -> None:
    """Within a transaction. The batch's owners are sensors' ids. Leave `unit` blank if it is each sensor's own."""
    if len(batch.starts) <= FEW_SENSORS:
        insert_chunks(_as_chunks(source.pk, batch, unit))
        _merge(_crowded(source.pk, batch.owners[batch.starts].tolist())[:MERGES_PER_COMMIT], source.pk)
    elif unit:
        insert_chunks(_as_chunks(source.pk, batch, unit))
    else:
        tail.add(source, batch)


def fold_if_long(site_id: int) -> None:
    if any(rows > MOST_TAIL_ROWS or readings > MOST_TAIL_READINGS for _, rows, readings in _tail_size.rows(site_id)):
        fold(site_id)


@Statement
def _tail_size(site_id: int) -> QuerySet[Tail, Any]:
    return Tail.objects.filter(site=site_id).values_list("site").annotate(Count("pk"), Sum("count"))


def tidy() -> None:
    """To be called every few seconds."""
    for source in Source.objects.filter(is_live=True):
        fold(source.site_id)
        crowded = _crowded(source.pk)[:MERGES_PER_TIDY]
        for start in range(0, len(crowded), MERGES_PER_COMMIT):
            _merge(crowded[start : start + MERGES_PER_COMMIT], source.pk)


def fold(site_id: int) -> None:
    """Turn the site's tail into chunks."""
    batches = Tail.objects.filter(site=site_id)
    while rows := fetch_readable(batches, "pk", "source", "sensors", "records", newest=tail.FORMAT):
        if _replace(batches, [row[0] for row in rows], _as_chunks(rows[0][1], tail.unpack(rows), "")):
            return


def _as_chunks(source_id: int, batch: Batch, unit: str) -> list[Chunk]:
    return [encode(part, unit, owner, source_id) for owner, readings in batch.each() for part in split(readings)]


def _growing(source_id: int) -> QuerySet[Chunk]:
    return Chunk.objects.filter(source=source_id, count__lt=GROWING_CHUNK)


def _crowded(source_id: int, among: Sequence[int] | None = None) -> list[tuple[int, str]]:
    """Each sensor and unit that has too many small chunks, those with most first."""
    chunks = _growing(source_id) if among is None else _growing(source_id).filter(sensor__in=among)
    counts = chunks.values_list("sensor", "unit").annotate(length=Count("pk"))
    return [row[:2] for row in counts.filter(length__gt=MOST_SMALL_CHUNKS).order_by("-length")]


def _merge(crowded: list[tuple[int, str]], source_id: int) -> None:
    by_unit = defaultdict(list)
    for sensor_id, unit in crowded:
        by_unit[unit].append(sensor_id)
    for unit, sensor_ids in by_unit.items():
        small, parts = _growing(source_id).filter(unit=unit, sensor__in=sensor_ids), defaultdict(list)
        rows = fetch_readable(small, "pk", "sensor", "outline", "parquet")
        for _, sensor_id, *blobs in rows:
            parts[sensor_id].append(decode(*blobs))
        merged = [
            encode(part, unit, sensor_id, source_id)
            for sensor_id, own in parts.items()
            for part in split(Readings.join(own).in_order())
        ]
        _replace(small, [row[0] for row in rows], merged)


@transaction.atomic
def _replace(rows: QuerySet, ids: list[int], chunks: list[Chunk]) -> bool:
    """Says whether the rows were all still there, as they were read."""
    if rows.filter(pk__in=ids).delete()[0] != len(ids):
        transaction.set_rollback(True)
        return False
    insert_chunks(chunks)
    return True
