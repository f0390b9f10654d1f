"""The newest live readings: one row for each batch, whatever the number of its sensors.

Format 1 is the sensors' ids as 64-bit integers, beside the packed records of a chunk's outline.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from apps.sensors.models import Sensor, Source, Tail
from apps.sensors.store.batch import Batch
from apps.sensors.store.codec import RECORD, fetch_readable, from_records, pack, usual_step
from minesafety.bulk import insert_rows

FORMAT = 1
ID = np.dtype("<i8")


def add(source: Source, batch: Batch) -> None:
    times = batch.readings.times
    row = {"site_id": source.site_id, "source_id": source.pk, "count": len(batch), "format": FORMAT}
    blobs = {"sensors": batch.owners.astype(ID).tobytes(), "records": pack(batch.readings)}
    columns = {**row, "first_time": int(times.min()), "last_time": int(times.max()), **blobs}
    insert_rows(Tail, list(columns), [tuple(columns.values())])


def unpack(rows: Sequence[Sequence[Any]], wanted: Sequence[int] | None = None) -> Batch:
    """Of rows that end in `sensors` and `records`."""
    owners = np.frombuffer(b"".join(row[-2] for row in rows), ID)
    kept = slice(None) if wanted is None else np.flatnonzero(np.isin(owners, wanted))
    records = np.frombuffer(b"".join(row[-1] for row in rows), RECORD)
    return Batch.sorted(owners[kept], from_records(records[kept]))


def as_chunks(sensors: Sequence[Sensor], start: int, end: int) -> Iterator[dict[str, Any]]:
    """For each of these sensors that has readings here, the columns that a small chunk of them would have."""
    for site_id in {sensor.site_id for sensor in sensors}:
        batches = Tail.objects.filter(site=site_id, last_time__gte=start, first_time__lt=end)
        if not (rows := fetch_readable(batches, "source", "sensors", "records", newest=FORMAT)):
            continue
        shared = {"pk": 0, "source": rows[0][0], "unit": "", "parquet": b"", "needed": b""}
        for owner, readings in unpack(rows, [sensor.pk for sensor in sensors]).each():
            times = readings.times
            span = {"first_time": int(times[0]), "last_time": int(times[-1]), "count": len(times)}
            yield {**shared, **span, "sensor": owner, "step": usual_step(times), "outline": pack(readings)}
