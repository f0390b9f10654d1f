"""A longwall and a heading, from gas make, airflow and travel time. It says nothing about any real mine.

Readings are a function of time alone, so a feed can carry on where the history stopped.
Methane is in %, gas make in m³/min and airflow in m³/s, so that % = make / (0.6 × airflow).
"""

import numpy as np
from scipy.signal import lfilter

from apps.dashboard.demo.script import CYCLE, EVENTS, REGISTER, STEP, Event
from apps.sensors.readings import Quality, Readings
from minesafety.epoch import DAY, HOUR, MINUTE

WARM_UP = 12 * HOUR  # long enough for every lag to forget where it began
FACE_AIRFLOW, HEADING_AIRFLOW, OTHER_AIRFLOW = 22.0, 7.0, 25.0
AIRWAY_AREA, HEADING_VOLUME = 12.0, 900.0  # m², and the m³ in which the heading's gas mixes
RETURN_LENGTH, MAIN_LENGTH, HEADING_LENGTH = 600, 900, 200  # m of airway
PRODUCTION_HOURS = ((0.5, 7.5), (12, 15.5), (16.5, 23.5))  # three shifts, the second of which starts with maintenance
# By kind: noise, and the decimals that are logged.
INSTRUMENTS = {"methane": (0.006, 2), "co": (0.25, 1), "air_speed": (0.02, 2), "current": (2, 0), "pressure": (0.02, 1)}
INSTRUMENTS |= {"temperature": (0.08, 1), "smoke": (0.0003, 4)}
_DRAWS = np.random.default_rng(1203).normal(size=100_003)


def simulate(start: int, end: int, loaded_at: int) -> dict[str, Readings]:
    """Each sensor's readings from `start` up to but not including `end`."""
    mine = Mine(np.arange((start - WARM_UP) // STEP * STEP, end, STEP), loaded_at)
    true = mine.longwall() | mine.heading() | mine.belt()
    true["MAIN"] = mine.main_return(true["LW-T2"], true["HD-T2"])
    logged = {tag: mine.log(tag, kind, true[tag], 100 + row) for row, (tag, _, kind, *_) in enumerate(REGISTER)}
    return {tag: readings.between(start, end) for tag, readings in logged.items()}


def lag(values: np.ndarray, minutes: float) -> np.ndarray:
    """A first-order lag: a mixed volume, or coal giving up its gas."""
    keep = np.exp(-STEP / (minutes * MINUTE))
    return lfilter([1 - keep], [1, -keep], values - values[0]) + values[0]


class Mine:
    def __init__(self, times: np.ndarray, loaded_at: int) -> None:
        self.times, self.loaded_at = times, loaded_at
        self.drill = self.during("reverse_wind_drill")
        # Reversed, the main fan gives under half its usual flow.
        self.flow = lag(np.where(self.drill, -0.45, 1.0), 3) * (1 + 0.03 * self.wander(40, 1))
        hours = times % DAY / HOUR
        self.working = np.any([(hours >= first) & (hours < last) for first, last in PRODUCTION_HOURS], axis=0)
        self.working &= ~self.drill

    def wander(self, minutes: float, stream: int) -> np.ndarray:
        """Smooth noise of about unit size."""
        knots, past = np.divmod(self.times, int(minutes * MINUTE))
        blend = (1 - np.cos(np.pi * past / (minutes * MINUTE))) / 2
        before, after = (_DRAWS[(knots + ahead + 7919 * stream) % len(_DRAWS)] for ahead in (0, 1))
        return before + (after - before) * blend

    def since(self, event: Event) -> np.ndarray:
        """Minutes since it last began."""
        return (self.times - self.loaded_at + int(event.hours_before * HOUR)) % CYCLE / MINUTE

    def during(self, kind: str) -> np.ndarray:
        return np.any([self.since(event) < event.minutes for event in EVENTS if event.kind == kind], axis=0)

    def release(self, kind: str, pulses: dict[float, float]) -> np.ndarray:
        """Gas make that jumps and decays. `pulses` gives each one's size by how far into the event it comes."""
        make = np.zeros(len(self.times))
        for event in (event for event in EVENTS if event.kind == kind):
            for onset, size in pulses.items():
                minutes = self.since(event) - onset * event.minutes
                decay = event.minutes / (1.5 * len(pulses))
                make += (minutes >= 0) * event.size * size * np.exp(-np.abs(minutes) / decay)
        return make

    def surge(self) -> np.ndarray:
        """Goaf gas that creeps into the return corner past a sagging curtain, and is swept out again."""
        surges = [(event.size, self.since(event) / event.minutes) for event in EVENTS if event.kind == "goaf_surge"]
        return np.max([size * np.sin(np.pi * np.minimum(part, 1)) for size, part in surges], axis=0)

    def carried(self, methane: np.ndarray, metres: float, airflow: float) -> np.ndarray:
        """Downwind: later by distance over air speed, and smeared."""
        travel = metres / (airflow / AIRWAY_AREA) * 1000
        return lag(np.interp(self.times - travel, self.times, methane), travel / MINUTE / 5)

    def longwall(self) -> dict[str, np.ndarray]:
        barometer = 1008 + 5 * self.wander(1800, 2) + 0.5 * np.sin(4 * np.pi * self.times / DAY)
        falling = lag(-np.diff(barometer, prepend=barometer[0]) * HOUR / STEP, 45)  # hPa an hour
        # A pass takes 50 minutes, the last 12 of them turning at the gate end. Now and then the face stands.
        in_pass = (self.times / MINUTE + 8 * self.wander(200, 3)) % 50 < 38
        cutting = self.working & in_pass & (self.wander(25, 4) > -1)
        coal = 1.7 + 3.2 * np.exp(0.16 * self.wander(500, 5) + 0.08 * self.wander(12, 6)) * lag(1.0 * cutting, 7)
        goaf = 1.1 * np.exp(0.6 * falling)
        fall = self.release("roof_collapse", {0: 1}) * np.exp(0.12 * self.wander(1, 7))
        dilution = 0.6 * FACE_AIRFLOW * np.maximum(np.abs(self.flow), 0.3)
        fresh, forwards = 0.05 + 0.012 * self.wander(90, 8), lag(1.0 * (self.flow > 0), 4)
        face = fresh + forwards * (coal + 0.7 * lag(fall, 0.7)) / dilution
        corner = fresh + forwards * (0.6 * coal + 3 * goaf + 1.6 * fall) / dilution
        return {
            "LW-IN": fresh + lag(1 - forwards, 15) * (coal + 2 * goaf) / dilution,
            "LW-T0": np.maximum(corner, self.surge() + 0.006 * self.wander(4, 15)),
            "LW-T1": face,
            "LW-T2": self.carried(face + forwards * (goaf + 0.3 * fall) / dilution, RETURN_LENGTH, FACE_AIRFLOW),
            "LW-CO": 3 + 0.6 * self.wander(120, 9) + 1.2 * goaf + lag(1.0 * cutting, 15),
            "LW-AIR": self.flow * FACE_AIRFLOW / AIRWAY_AREA * (1 + 0.02 * fall),
            "SHEARER": cutting * (190 + 18 * self.wander(2, 10)),
            "BARO": barometer,
        }

    def heading(self) -> dict[str, np.ndarray]:
        stopped = self.during("local_wind_stoppage")
        cutting = self.working & ~stopped & (self.times / MINUTE % 70 < 25)  # and then bolting
        make = 0.8 + 0.7 * np.exp(0.2 * self.wander(300, 11)) * lag(1.0 * cutting, 6)
        make += self.release("drilling_outburst", {0: 1, 0.3: 0.7, 0.55: 0.5})
        airflow = np.where(stopped, 0.02, 1) * HEADING_AIRFLOW
        # The balance of the mixed volume, solved exactly over each step.
        settled, keep = make / (0.6 * airflow), np.exp(-airflow * STEP / 1000 / HEADING_VOLUME)
        levels = [float(settled[0])]
        for target, share in zip(settled.tolist(), keep.tolist(), strict=True):
            levels.append(target + (levels[-1] - target) * share)
        face = np.array(levels[1:])
        # With the fan off the gas stays at the face, and reaches the return only after the restart.
        leaving = np.where(stopped, 0.3, face) * 0.9 + 0.05
        outbye = self.carried(leaving, HEADING_LENGTH, HEADING_AIRFLOW)
        return {"HD-T1": face, "HD-T2": outbye, "HD-AIR": ~stopped * airflow / AIRWAY_AREA}

    def belt(self) -> dict[str, np.ndarray]:
        """A seized idler chars the belt until it is found: smoke first, then CO, and heat last."""
        event = next(event for event in EVENTS if event.kind == "hot_idler")
        charring = lag(self.during(event.kind) * self.since(event) / event.minutes, 3)
        return {
            "BELT-T": 26 + 1.5 * lag(1.0 * self.working, 40) + 0.4 * self.wander(180, 12) + 5 * charring**4,
            "BELT-SMOKE": 0.003 + 0.0005 * self.wander(60, 13) + 0.04 * charring,
            "BELT-CO": 2 + 0.4 * self.wander(120, 14) + 14 * charring**2,
        }

    def main_return(self, longwall: np.ndarray, heading: np.ndarray) -> np.ndarray:
        airflow = FACE_AIRFLOW + HEADING_AIRFLOW + OTHER_AIRFLOW
        mixed = (longwall * FACE_AIRFLOW + heading * HEADING_AIRFLOW + 0.06 * OTHER_AIRFLOW) / airflow
        return self.carried(mixed, MAIN_LENGTH, airflow)

    def log(self, tag: str, kind: str, true: np.ndarray, stream: int) -> Readings:
        """What the sensor reports, faults and all."""
        noise, decimals = INSTRUMENTS.get(kind, (0, 0))
        values = true + (true != 0) * noise * self.wander(STEP / MINUTE, stream)
        qualities, delivered = np.zeros(len(true), np.uint8), np.ones(len(true), bool)
        for event in (event for event in EVENTS if event.tag and tag.startswith(event.tag)):
            minutes = self.since(event)
            now = minutes < event.minutes
            if event.kind == "gap":
                delivered &= ~now
            elif event.kind == "fault":
                values[now], qualities[now] = np.nan, Quality.BAD
            elif event.kind == "stuck_sensor":
                values[now] = 0.24
            elif event.kind == "calibration":  # zero air, then test gas, and flagged
                values[now], qualities[now] = np.where(minutes[now] < 1, 0, event.size), Quality.CALIBRATION
            else:  # a knock, or test gas with no flag
                values[now] += event.size - true[now]
        return Readings(self.times, np.round(values, decimals) + 0.0, qualities)[delivered]
