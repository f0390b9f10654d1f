"""The demo mine's sampling points: a goaf that begins to heat, and a sealed panel. Every figure is invented."""

from typing import Any

import numpy as np

from apps.dashboard.demo.script import BY, HISTORY
from apps.heating.coward import in_air
from apps.heating.gases import Gases
from apps.heating.points import find_point, save_point
from apps.heating.samples import Batch, add_samples
from apps.sites.models import Site
from minesafety.epoch import DAY, HOUR

GOAF, SEALED, RETURN = "Longwall goaf, tube 3", "Sealed panel 101", "Longwall return"


def load(site: Site, loaded_at: int) -> None:
    sensors = {sensor.tag: sensor for sensor in site.sensors.all()}
    # The return has no oxygen sensor, so it shows gas makes, and ratios that are not valid.
    joined = {"ch4": sensors["LW-T2"], "co": sensors["LW-CO"], "air_speed": sensors["LW-AIR"], "area": 12}
    points: dict[str, dict[str, Any]] = {RETURN: joined, GOAF: {}, SEALED: {"is_sealed": True}}
    for name, settings in points.items():
        if not find_point(site, name):
            save_point(site, None, BY, "Simulated", name=name, limits={}, **settings)
    batches = [Batch([name] * len(gases), gases, [""] * len(gases)) for name, gases in _samples(loaded_at).items()]
    add_samples(site, BY, batches, "simulated-gas-samples.csv")


def _samples(loaded_at: int) -> dict[str, Gases]:
    noise = np.random.default_rng(1203).normal
    times = np.arange(loaded_at - HISTORY, loaded_at + 1, 2 * HOUR)
    days = (times - loaded_at) / DAY
    # Behind a new face there is little oxygen missing at first. Then the coal warms, and gives ever more CO for it.
    consumed = np.minimum(0.1 + 0.22 * (days - days[0]), 2.4) + noise(0, 0.03, len(days))
    graham = 0.18 + 0.5 * np.exp(days / 2.2) + noise(0, 0.012, len(days))
    goaf = _air(times, 2.4 + 0.5 * np.sin(days * 1.3) + noise(0, 0.06, len(days)), consumed, graham)
    # Behind seals methane builds up, through the explosive range and out on the rich side.
    filled = np.linspace(0.02, 1, len(times[::6]))
    return {GOAF: goaf, SEALED: _air(times[::6], 21 * filled, 0.5 + 8.5 * filled**1.3, np.full(len(filled), 0.08))}


def _air(times: np.ndarray, methane: np.ndarray, consumed: np.ndarray, graham: np.ndarray) -> Gases:
    """Air with this methane, of whose oxygen `consumed` % has gone into coal."""
    co2, co = 0.04 + 0.25 * consumed, 100 * graham * consumed
    oxygen = in_air(methane + co2) - consumed / 1.265  # nitrogen takes its place
    amounts = {"o2": oxygen.round(2), "co2": co2.round(2), "ch4": methane.round(2), "co": co.round(1)}
    return Gases.of(times, amounts | {"h2": (co / 8).round()})
