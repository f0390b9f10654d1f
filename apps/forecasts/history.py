"""The stored forecasts of a period, whether they are rows or packed."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from django.db.models import Count, Q, Sum

from apps.forecasts.models import Forecast, Pack
from apps.forecasts.packs import VALUES, unpack
from apps.sensors.models import Sensor


class Stored:
    """By sensor and newest first. It can be counted and sliced, as a paginator asks, without unpacking them all."""

    def __init__(self, sensors: Iterable[Sensor], start: int, end: int) -> None:
        self.sensors, self.start, self.end = {sensor.pk: sensor for sensor in sensors}, start, end
        self.rows = Forecast.objects.filter(origin__gte=start, origin__lt=end)
        self.packs = Pack.objects.filter(last_origin__gte=start, first_origin__lt=end)

    def __len__(self) -> int:
        return self.counts.total()

    def __getitem__(self, part: slice) -> list[Forecast]:
        passed, skipped, wanted = 0, 0, []
        for pk, count in sorted(self.counts.items(), reverse=True):
            if passed + count <= part.start:
                skipped += count
            elif passed < part.stop:
                wanted.append(pk)
            passed += count
        return [
            self._forecast(*row) for row in self._table(wanted)[part.start - skipped : part.stop - skipped].tolist()
        ]

    @cached_property
    def counts(self) -> Counter[int]:
        """By sensor id."""
        rows, packs = self.rows.filter(sensor__in=self.sensors), self.packs.filter(sensor__in=self.sensors)
        is_inside = Q(first_origin__gte=self.start, last_origin__lt=self.end)
        counts = Counter(dict(rows.values_list("sensor").annotate(Count("pk"))))
        counts.update(dict(packs.filter(is_inside).values_list("sensor").annotate(Sum("count"))))
        for pack in packs.exclude(is_inside):
            counts[pack.sensor_id] += len(unpack(pack, self.start, self.end))
        return counts

    def _table(self, sensor_ids: list[int]) -> np.ndarray:
        # The rows come first. Those that are packed between the two queries are then seen twice, and count once.
        loose = self.rows.filter(sensor__in=sensor_ids).values_list("sensor", "version", "origin", *VALUES)
        parts = [np.array(loose, float).reshape(-1, 3 + len(VALUES))]
        for pack in self.packs.filter(sensor__in=sensor_ids):
            rows = unpack(pack, self.start, self.end)
            parts.append(np.hstack([np.tile([pack.sensor_id, pack.version_id], (len(rows), 1)), rows]))
        table = np.vstack(parts)
        table = table[np.lexsort((-table[:, 2], -table[:, 0]))]
        return table[np.diff(table[:, [0, 2]], axis=0, prepend=np.nan).any(axis=1)]

    def _forecast(self, sensor_id: float, version_id: float, origin: float, *values: float) -> Forecast:
        known = {name: None if math.isnan(value) else value for name, value in zip(VALUES, values, strict=True)}
        return Forecast(sensor=self.sensors[int(sensor_id)], version_id=int(version_id), origin=int(origin), **known)
