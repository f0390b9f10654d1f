from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from operator import attrgetter

from apps.sensors.kinds import convert
from apps.sensors.models import Chunk, Sensor, Source
from apps.sensors.readings import Readings
from apps.sensors.store.codec import FULL, decode, encode
from minesafety.bulk import insert_rows

MOST_BUFFERED = 12_000_000  # readings, at 17 bytes each
CHUNKS_PER_COMMIT = 32  # at most about 20 MB, so that other writers wait only briefly

Stream = tuple[int, int, str]  # a sensor's id, a source's id, and the unit of the values


class Writer:
    """Turns any number of readings, in any order, into full chunks, with bounded memory."""

    def __init__(self) -> None:
        self._buffers: dict[Stream, list[Readings]] = defaultdict(list)
        self._sizes: dict[Stream, int] = defaultdict(int)
        self._buffered = 0
        self._spans: dict[Stream, list[tuple[int, int]]] = defaultdict(list)
        self._doubled: set[Stream] = set()
        self._encoder = ThreadPoolExecutor(2)  # Arrow and NumPy release the interpreter lock
        self._encoding: deque[Future[Chunk]] = deque()

    def add(self, source: Source, sensor: Sensor, readings: Readings, unit: str) -> None:
        convert(0.0, sensor.kind, unit, sensor.unit)  # refuses now what could not be read later
        stream = (sensor.pk, source.pk, unit)
        self._buffers[stream].append(readings)
        self._sizes[stream] += len(readings)
        self._buffered += len(readings)
        if self._sizes[stream] >= FULL:
            self._flush(stream)
        if self._buffered > MOST_BUFFERED:
            self._flush_all()

    def finish(self) -> None:
        self._flush_all()
        for stream in [stream for stream, spans in self._spans.items() if _tangled(spans)]:
            self._untangle(stream)
        self.close()

    def disagreeing(self) -> set[tuple[int, int]]:
        """The ids of each sensor and source whose readings may hold two values for one moment."""
        spans: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        for stream, own in self._spans.items():
            spans[stream[:2]] += own
        overlapping = {key for key in spans if any(a[1] >= b[0] for a, b in pairwise(sorted(spans[key])))}
        return overlapping | {stream[:2] for stream in self._doubled}

    def close(self) -> None:
        self._encoder.shutdown(cancel_futures=True)

    def _flush_all(self) -> None:
        for stream in list(self._buffers):
            self._flush(stream)
        while self._encoding:
            self._save()

    def _flush(self, stream: Stream) -> None:
        sensor_id, source_id, unit = stream
        self._buffered -= self._sizes.pop(stream)
        given = Readings.join(self._buffers.pop(stream))
        ordered = given.in_order()
        if ordered is not given and (ordered.times[1:] == ordered.times[:-1]).any():
            self._doubled.add(stream)
        for part in split(ordered):
            self._spans[stream].append((part.times[0], part.times[-1]))
            self._encoding.append(self._encoder.submit(encode, part, unit, sensor_id, source_id))
            if len(self._encoding) >= 2 * CHUNKS_PER_COMMIT:
                self._save()

    def _save(self) -> None:
        count = min(CHUNKS_PER_COMMIT, len(self._encoding))
        insert_chunks([self._encoding.popleft().result() for _ in range(count)])

    def _untangle(self, stream: Stream) -> None:
        """Rewrite a shuffled file's chunks in order of time, or every zoom would have to open them all."""
        sensor_id, source_id, unit = stream
        chunks = Chunk.objects.filter(sensor=sensor_id, source=source_id, unit=unit)
        self._buffers[stream] = [decode(*blobs) for blobs in chunks.values_list("outline", "parquet")]
        self._sizes[stream], self._spans[stream] = 0, []
        _delete(list(chunks.values_list("pk", flat=True)))
        self._flush_all()


def insert_chunks(chunks: list[Chunk]) -> None:
    names = [field.attname for field in Chunk._meta.fields if not field.primary_key]
    insert_rows(Chunk, names, list(map(attrgetter(*names), chunks)))


def discard(sources: Iterable[Source]) -> None:
    """Delete what an import left when it failed or was killed."""
    for source in sources:
        _delete(list(source.chunks.values_list("pk", flat=True)))
        source.delete()


def _delete(ids: list[int]) -> None:
    for start in range(0, len(ids), CHUNKS_PER_COMMIT):
        Chunk.objects.filter(pk__in=ids[start : start + CHUNKS_PER_COMMIT]).delete()


def split(readings: Readings) -> Iterator[Readings]:
    """Into equal parts, each near the size of a full chunk."""
    count = max(round(len(readings) / FULL), 1) if len(readings) else 0
    for index in range(count):
        yield readings[len(readings) * index // count : len(readings) * (index + 1) // count]


def _tangled(spans: list[tuple[int, int]]) -> bool:
    overlap = sum(max(min(earlier[1], later[1]) - later[0], 0) for earlier, later in pairwise(sorted(spans)))
    return overlap > sum(last - first for first, last in spans) / 3
