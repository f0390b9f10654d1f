"""A simulated mine's sensors, readings and alarms.

The first district's readings go through the product, which encodes them and finds their alarms. Every other district
gets copies of those rows, which is what makes the mine cheap to build.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Model

from apps.alarms.ingest import ingest_batch
from apps.alarms.models import Alarm, Event
from apps.alarms.revisions import revise
from apps.feeds.batches import http_feed
from apps.sensors import store
from apps.sensors.models import Chunk, Sensor
from apps.sensors.readings import Readings, from_ms, now_ms
from apps.sensors.register import add_sensors, new_sensor
from apps.sites.models import Site
from minesafety.bulk import insert_rows

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
FED_MINUTES = 20  # the newest readings come from a feed, and so lie in small chunks and the tail
SURGES_A_YEAR = 160  # of each methane sensor. All pass its warning and one in four its alarm: 5,000 alarms a district
# Each kind's sensors in a district, usual value, and limits.
KINDS: dict[str, tuple[int, float, dict[str, float]]] = {
    "methane": (25, 0.3, {"warning": 0.8, "alarm": 1.0}),
    "co": (8, 3, {"warning": 15, "alarm": 24}),
    "air_speed": (5, 2, {"warning": 0.5, "alarm": 0.25}),
    "temperature": (4, 20, {"warning": 30, "alarm": 34}),
    "current": (4, 100, {}),
    "vibration": (4, 2, {}),
}
DISTRICT = [(kind, number) for kind, (count, *_) in KINDS.items() for number in range(count)]


def tag_of(district: int, kind: str, number: int) -> str:
    return f"D{district + 1:02}-{kind[:3].upper()}{number + 1:02}"


def add_readings(site: Site, districts: int, days: int) -> None:
    """One a minute from each sensor, up to now."""
    sensors = [[_sensor(site, district, *each) for each in DISTRICT] for district in range(districts)]
    stored = add_sensors(site, [sensor for district in sensors for sensor in district])
    first, *others = ([stored[sensor.tag] for sensor in district] for district in sensors)
    end = now_ms() - FED_MINUTES * MINUTE
    times = np.arange(end - days * DAY, end + 1, MINUTE)
    with revise(site, "Simulated") as draft:
        source = draft.source("Simulated history")
        for sensor in first:
            draft.add(source, sensor, _history(sensor, times))
    for at, original in enumerate(first):
        twins = [district[at].pk for district in others]
        insert(Chunk, (row | {"sensor_id": pk} for row, pk in product(rows_of(original.chunks), twins)))
        insert(Alarm, (row | {"sensor_id": pk} for row, pk in product(rows_of(original.alarms), twins)))
        Sensor.objects.filter(pk__in=twins).update(**store.survey(original))


def answer_alarms(site: Site, user: User) -> None:
    """As if each had been raised live, and had been answered two minutes later."""
    table, alarms = Alarm._meta.db_table, list(site.alarms.order_by("start_time").values_list("pk", "start_time"))
    answer = {"acknowledged_by": user, "cause": "Simulated surge", "action": "Waited for it to clear"}
    site.alarms.update(is_historical=False, raised_by=None, **answer)
    with connection.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.executemany(
            f"UPDATE {table} SET acknowledged_at = %s WHERE id = %s",
            [(connection.ops.adapt_datetimefield_value(from_ms(start + 2 * MINUTE)), pk) for pk, start in alarms],
        )
        cursor.execute("COMMIT")
    steps = [("raised", 0, None), ("acknowledged", 2, user.pk), ("cleared", 5, None), ("cause", 9, user.pk)]
    insert(
        Event,
        (
            {"site_id": site.pk, "alarm_id": pk, "kind": kind, "time": start + after * MINUTE, "user_id": by}
            for (pk, start), (kind, after, by) in product(alarms, steps)
        ),
    )


def feed_newest(site: Site) -> None:
    """It ends with one sensor of each district in alarm."""
    for minutes_ago in reversed(range(FED_MINUTES)):
        if minutes_ago % 4 == 0:
            store.tidy()
        feed(site, now_ms() - minutes_ago * MINUTE, is_surging=minutes_ago < 3)


def feed(site: Site, time: int, is_surging: bool = False) -> None:
    """One reading from each sensor."""
    tags, kinds = zip(*site.sensors.values_list("tag", "kind"), strict=True)
    values = np.array([KINDS[kind][1] for kind in kinds]) * np.random.default_rng(time).normal(1, 0.03, len(tags))
    values += np.char.endswith(tags, "MET25") * is_surging
    batch = store.Batch(np.arange(len(tags)), Readings.of([time] * len(tags), values.round(2)))
    ingest_batch(site, list(tags), batch, http_feed(site, None).pk)
    site.feeds.update(heard_at=time)
    site.cameras.update(heard_time=time)


def rows_of(query: Any) -> list[dict[str, Any]]:
    """Without their ids."""
    return list(query.values(*(field.attname for field in query.model._meta.fields if not field.primary_key)))


def insert(model: type[Model], rows: Iterable[dict[str, Any]]) -> None:
    """Plain numbers, text and bytes, by column. It is ten times as quick as `bulk_create`."""
    fields = [field for field in model._meta.fields if not field.primary_key and not field.has_db_default()]
    defaults = {field.attname: field.get_default() for field in fields}
    if whole := [defaults | row for row in rows]:
        insert_rows(model, list(whole[0]), [tuple(row.values()) for row in whole])


def spread(count: int, days: int) -> Iterator[tuple[int, int]]:
    """Each number with its time, evenly over the mine's history up to an hour ago."""
    return enumerate(np.linspace(now_ms() - days * DAY, now_ms() - HOUR, count).astype(np.int64).tolist())


def in_turn(choices: Sequence[Any], number: int) -> Any:
    return choices[number % len(choices)]


def _sensor(site: Site, district: int, kind: str, number: int) -> Sensor:
    sensor = new_sensor(site, tag_of(district, kind, number), f"District {district + 1}, station {number + 1}", kind)
    vars(sensor).update(KINDS[kind][2], limits_confirmed=True, falling=kind == "air_speed")
    sensor.calibration_days = 15 if kind == "methane" else None
    return sensor


def _history(sensor: Sensor, times: np.ndarray) -> Readings:
    random = np.random.default_rng(list(sensor.tag.encode()))
    cycle = np.sin(times / (97 * MINUTE) + random.uniform(0, 6))
    values = KINDS[sensor.kind][1] * (1 + 0.15 * cycle + random.normal(0, 0.03, len(times)))
    if sensor.kind == "methane":
        count = max(SURGES_A_YEAR * len(times) * MINUTE // (365 * DAY), 1)
        room = len(times) // count
        starts = room * np.arange(count) + random.integers(room - 60, size=count)
        for number, start in enumerate(starts):
            values[start : start + 30] = 0.3 + (0.6 if number % 4 else 1.2) * np.hanning(30)
    return Readings.of(times, values.round(2))
