"""The demo mine's sensors, and what happens to them. Every figure is invented."""

from dataclasses import dataclass

from minesafety.epoch import DAY

STEP = 30_000  # ms between readings
HISTORY = 14 * DAY
CYCLE = 15 * DAY  # after which the events come round again

REGISTER_COLUMNS = ("tag", "name", "kind", "unit", "warning", "alarm", "preset")
REGISTER = [
    ("LW-IN", "Longwall intake", "methane", "%", 0.4, None, "cn2025-longwall-intake"),
    ("LW-T0", "Longwall return corner", "methane", "%", 0.8, None, "cn2025-longwall-corner"),
    ("LW-T1", "Longwall face", "methane", "%", 0.8, None, "cn2025-longwall-face"),
    ("LW-T2", "Longwall return", "methane", "%", 0.8, None, "cn2025-longwall-return"),
    ("HD-T1", "Heading face", "methane", "%", 0.8, None, "cn2025-heading-face"),
    ("HD-T2", "Heading return", "methane", "%", 0.8, None, "cn2025-heading-return"),
    ("MAIN", "Main return", "methane", "%", 0.6, None, "cn2025-main-return"),
    ("LW-CO", "Longwall return CO", "co", "ppm", 15, None, "cn2025-co-return"),
    ("LW-AIR", "Longwall air speed", "air_speed", "m/s", 0.5, None, "cn2025-air-face"),
    ("HD-AIR", "Heading air speed", "air_speed", "m/s", 0.35, None, "cn2025-air-face"),
    ("BELT-T", "Belt drive temperature", "temperature", "°C", 32, 34, None),
    ("BELT-SMOKE", "Belt drive smoke", "smoke", "1/m", None, 0.022, None),
    ("BELT-CO", "Belt drive CO", "co", "ppm", 7, None, "cn2025-co-belt"),
    ("SHEARER", "Shearer current", "current", "A", None, None, None),
    ("BARO", "Surface barometer", "pressure", "hPa", None, None, None),
]
# Metres along each airway, in the direction of the air. The warnings above are the site's own, under the presets.
AIRWAYS = {
    "Longwall": {"LW-IN": 0, "LW-T1": 240, "LW-T0": 250, "LW-T2": 850, "LW-CO": 852, "LW-AIR": 854},
    "Heading": {"HD-T1": 20, "HD-T2": 200, "HD-AIR": 202},
    "Belt road": {"BELT-T": 0, "BELT-SMOKE": 10, "BELT-CO": 15},
    "Main return": {"MAIN": 900},
}


@dataclass(frozen=True)
class Event:
    kind: str
    hours_before: float  # the moment at which the demo was loaded
    minutes: float
    size: float = 1  # m³/min of gas for an outburst or a roof fall, and % for a surge or a fault
    tag: str = ""  # for what touches one sensor only


EVENTS = [
    Event("drilling_outburst", 310, 14, 9),
    Event("irregular_calibration", 285, 3, 2.0, "LW-T1"),
    Event("local_wind_stoppage", 251, 32),
    Event("sensor_impact", 226, 0.5, 4.1, "HD-T1"),
    Event("reverse_wind_drill", 197, 150),
    Event("roof_collapse", 160, 12, 13),
    Event("calibration", 131, 4, 2.0, "LW-T0"),
    Event("stuck_sensor", 108, 420, tag="HD-T2"),
    Event("drilling_outburst", 77, 20, 12),
    Event("fault", 60, 12, tag="LW-CO"),
    Event("hot_idler", 52, 50),
    Event("sensor_impact", 41, 1, 2.7, "LW-T2"),
    Event("roof_collapse", 20, 16, 16),
    Event("calibration", 9.5, 4, 2.0, "LW-T2"),
    Event("gap", 5.2, 40, tag="HD-"),  # the heading's substation loses power
    Event("local_wind_stoppage", 0.2, 24),  # under way when the demo opens
    # Slow enough to forecast. One nears the warning level as the demo opens, and the last is still to come.
    *(Event("goaf_surge", hours, 180, 0.9) for hours in (322, 296, 270, 240, 212, 180, 146, 120, 90, 66, 30, 0.8, -3)),
]
BY = "the simulator"  # in the place of a person
