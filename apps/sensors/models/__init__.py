from apps.sensors.models.register import LONGEST_TAG, Calibration, Placement, Sensor, SensorChange
from apps.sensors.models.storage import GROWING_CHUNK, Chunk, Source, Tail

__all__ = [
    "GROWING_CHUNK",
    "LONGEST_TAG",
    "Calibration",
    "Chunk",
    "Placement",
    "Sensor",
    "SensorChange",
    "Source",
    "Tail",
]
