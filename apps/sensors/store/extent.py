"""How much is stored for a period, without opening any of it."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, Sum

from apps.sensors.models import Sensor, Tail
from apps.sensors.store.reading import PUBLISHED


class Extent(NamedTuple):
    readings: int  # an upper bound for these sensors, leaving out the few that are newest
    mark: tuple[int | None, ...]  # changes whenever readings of the period come or go, and at some other times too


def extent(sensors: Sequence[Sensor], start: int, end: int) -> Extent:
    tail = Tail.objects.filter(
        site__in={sensor.site_id for sensor in sensors}, last_time__gte=start, first_time__lt=end
    )
    # The tail comes first: what is folded out of it meanwhile then shows twice, and not never.
    newest, folded = (
        rows.aggregate(size=Sum("count"), rows=Count("pk"), ids=Sum("pk"))
        for rows in (tail, PUBLISHED.chunks_of(sensors, start, end))
    )
    return Extent(folded["size"] or 0, (*newest.values(), *folded.values()))
