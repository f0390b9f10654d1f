"""Putting an airway's sensors in order, as dated placements."""

import math
from collections.abc import Sequence

from django.db import transaction

from apps.alarms.moves import move_sensor
from apps.sensors.placements import current_placements
from apps.sensors.selection import chosen_sensors
from apps.sites.models import Site
from apps.sites.people import Person
from minesafety.refusal import Refusal

MOST_IN_AN_AIRWAY = 100
REASON = "Put in order on the mine plan"
Order = tuple[float, int]  # a position along the airway, and the sensor's id, which settles a tie


@transaction.atomic
def set_order(site: Site, airway: str, tags: Sequence[str], person: Person, reason: str = "") -> None:
    """`tags` are all of its sensors, in the direction of the air. Those whose order holds already are not moved."""
    if not (airway := " ".join(airway.split())):
        raise Refusal("Name the airway, such as “1203 return”.")
    if len(tags) > MOST_IN_AN_AIRWAY or len(set(tags)) < len(tags):
        raise Refusal(f"An airway lists each sensor once, and at most {MOST_IN_AN_AIRWAY}.")
    sensors, reason = chosen_sensors(site, tags) if any(tags) else [], f"{REASON}. {reason}".strip()
    if retired := [sensor.tag for sensor in sensors if sensor.is_retired]:
        raise Refusal(f"{retired[0]} is retired. Put it back in service on its own page first.")
    present = {pk: row for pk, row in current_placements(site).items() if row.airway.casefold() == airway.casefold()}
    for pk in present.keys() - {sensor.pk for sensor in sensors}:
        move_sensor(present[pk].sensor, person, airway="", reason=reason)
    known = [present[sensor.pk].order if sensor.pk in present else None for sensor in sensors]
    for sensor, old, position in zip(sensors, known, positions(known), strict=True):
        if old is None or old[0] != position:
            move_sensor(sensor, person, airway=airway, position=position, reason=reason)


def positions(known: Sequence[Order | None]) -> list[float]:
    """Rising positions that keep the known ones where the order allows, since they may be measured metres."""
    found: list[float] = []
    last: tuple[float, float] = (min([1, *(order[0] for order in known if order)]) - 1, math.inf)
    for index, own in enumerate(known):
        ahead = [order for order in known[index + 1 :] if order and order > last]
        if own and own > last and all(own < order for order in ahead):
            last = own
        else:
            room = min((order[0] - last[0] for order in ahead if order[0] > last[0]), default=2)
            last = (last[0] + min(1, room / 2), math.inf)
        found.append(last[0])
    return found
