"""Models work in each kind's standard unit, which for methane is % by volume. People see the sensor's own."""

from apps.sensors.kinds import KINDS, Values, can_convert, convert
from apps.sensors.models import Sensor


def to_standard(sensor: Sensor, values: Values) -> Values:
    standard = KINDS[sensor.kind].standard_unit
    known = can_convert(sensor.kind, sensor.unit, standard)
    return convert(values, sensor.kind, sensor.unit, standard) if known else values


def per_percent(sensor: Sensor) -> float:
    """How many of a methane sensor's units make 1% by volume."""
    return 1 / KINDS["methane"].units.get(sensor.unit, 1)


def shown(sensor: Sensor, percent: float, decimals: int = 3) -> float:
    """In the sensor's unit, to no more digits than a forecast deserves."""
    return round(round(percent, decimals) * per_percent(sensor), decimals + 2) + 0.0  # + 0.0 turns -0.0 into 0.0
