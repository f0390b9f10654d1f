"""The preprocessing: fitted on training machines, stored with the model, and the same for every learner."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from worker.ml.faults.conditions import Conditions, covariance, fill, moments, wear_axes
from worker.ml.faults.data import MODALITIES, Machine
from worker.ml.faults.examples import Examples, Recordings
from worker.ml.faults.history import History

# All in steps, times `Reader.stretch`.
EARLY = 20  # a machine's own early life
SILENT = 6  # sensors with no reading for this long are absent
STALE = 40  # as is a recording or photo this old
LIFE_BLOCKS = np.array([250, 160, 110, 76, 52, 34, 21, 12, 5, 0])
LIFE_MEANS = np.array([SILENT, 3, 12, 25, 50, 100, 500])
LIFE_RISES = np.array([15, 30, 60, 120, 500])
LABEL_BLOCKS = np.array([24, 16, 10, 6, 4, 2, 1, 0])
LABEL_MEANS = np.array([SILENT, 1, 24])
LABEL_SPREADS = np.array([8, 24])

MOST_ROWS = 100_000  # to fit on
MANY_FAILURES = 70  # with fewer, a machine's early level is not shown: it would only say which machine it is


@dataclass
class Reader:
    channels: tuple[str, ...]
    cap: float | None  # None when learning labels
    stretch: int  # long lives are read through longer windows; 0 for specimens with no history
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def state(self) -> dict[str, Any]:
        return {"channels": list(self.channels), "cap": self.cap, "stretch": self.stretch}

    @property
    def media(self) -> list[str]:
        return [name for name in MODALITIES[1:] if name in self.arrays]

    @property
    def conditions(self) -> Conditions:
        return Conditions(self.arrays["centres"], self.arrays["scales"], self.arrays["weights"])

    def fit(self, machines: Sequence[Machine], seen: Sequence[np.ndarray], healthy: Sequence[np.ndarray]) -> None:
        """`seen` and `healthy` mark each machine's steps that may be learnt from, and those of normal running."""
        for name in MODALITIES[1:]:
            pairs = zip(machines, seen, strict=True)
            if found := [each for machine, mask in pairs for step, each in machine.media[name].items() if mask[step]]:
                centre, spread = moments(np.array(found))
                self.arrays[name] = np.array([centre, spread + 1e-3], np.float32)
        signals = np.concatenate([machine.columns(self.channels) for machine in machines])
        everything = _thinned(signals[np.concatenate(seen)])
        varies = np.fmax.reduce(everything, axis=0) > np.fmin.reduce(everything, axis=0)
        self.channels = tuple(name for name, keep in zip(self.channels, varies, strict=True) if keep)
        if not self.channels:
            return
        normal, everything = _thinned(signals[np.concatenate(seen) & np.concatenate(healthy)]), everything[:, varies]
        normal = normal[:, varies] if len(normal) >= EARLY else everything
        self.arrays |= asdict(Conditions.of(normal, everything))
        self.arrays["precision"] = np.linalg.inv(covariance(self.conditions.standardise(everything)))
        if self.cap:
            self.arrays["levels"] = np.array([float(sum(machine.failed for machine in machines) >= MANY_FAILURES)])
            self._find_axes([machine for machine, mask in zip(machines, seen, strict=True) if mask.all()])

    def read(self, machines: Sequence[Machine], steps: Sequence[np.ndarray]) -> Examples:
        """Each machine at each of its `steps`, using nothing later."""
        pairs = list(zip(machines, steps, strict=True))
        windows = np.concatenate([self._windows(machine, chosen) for machine, chosen in pairs], dtype=np.float32)
        blocks = len(LIFE_BLOCKS if self.cap else LABEL_BLOCKS) - 1 if self.stretch else 0
        age = np.concatenate([machine.ages[chosen] for machine, chosen in pairs]) / (self.cap or np.inf)
        axes = self.arrays.get("axes", np.zeros((0, 0), np.float32)) if self.cap else None
        media = {name: self._recordings(name, pairs) for name in self.media}
        return Examples(windows, blocks, axes, age.astype(np.float32), media)

    def missing(self, machine: Machine) -> list[str]:
        recent = machine.signals[-max(1, SILENT * self.stretch) :]
        heard = {name for name, has in zip(machine.channels, np.isfinite(recent).any(0), strict=True) if has}
        return [name for name in self.channels if name not in heard]

    def share_heard(self, machine: Machine, steps: np.ndarray) -> np.ndarray:
        """Of the sensors, those with a recent reading at each step."""
        recent = np.maximum(steps[:, None] - np.arange(max(1, SILENT * self.stretch)), 0)
        heard = np.isfinite(machine.signals[recent]).any(1)
        wanted = set(self.channels)
        return heard[:, [name in wanted for name in machine.channels]].sum(1) / max(1, len(wanted))

    def _standard(self, machine: Machine) -> np.ndarray:
        if not self.channels:
            return np.zeros((len(machine), 0))
        return fill(self.conditions.standardise(machine.columns(self.channels)), self.arrays["precision"])

    def _find_axes(self, machines: Sequence[Machine]) -> None:
        drift, noise, early = [], [], EARLY * self.stretch
        for machine in machines:
            values = self._standard(machine)
            history = History(values, np.arange(0, len(machine), self.stretch))
            drift.append((history.means(np.array([10 * self.stretch])) - history.first(early))[:, 0])
            noise.append(values[:early] - moments(values[:early])[0])
        self.arrays["axes"] = wear_axes(np.concatenate(drift), np.concatenate(noise)).astype(np.float32)

    def _windows(self, machine: Machine, steps: np.ndarray) -> np.ndarray:
        values, stretch = self._standard(machine), self.stretch
        if not stretch:
            return values[steps, None]
        history = History(values, steps)
        edges = (LIFE_BLOCKS if self.cap else LABEL_BLOCKS) * stretch
        blocks = history.between(edges[1:], edges[:-1])
        if self.cap:
            early = history.first(EARLY * stretch)
            means = history.means(LIFE_MEANS * stretch)
            parts = [
                blocks - early,
                means - early,
                history.rises(LIFE_RISES * stretch),
                early * self.arrays.get("levels", 0),
            ]
        else:
            means = history.means(LABEL_MEANS * stretch)
            parts = [blocks, means, np.log(history.spreads(LABEL_SPREADS * stretch) + 0.1)]
        return np.where(np.isnan(means[:, :1]), np.nan, np.concatenate(parts, axis=1))

    def _recordings(self, name: str, pairs: list[tuple[Machine, np.ndarray]]) -> Recordings:
        (centre, spread), stale = self.arrays[name], max(1, STALE * self.stretch)
        encoded: list[np.ndarray] = []
        index, waits = [], []
        for machine, steps in pairs:
            taken = np.array([-stale, *sorted(machine.media[name])])
            newest = taken[np.searchsorted(taken, steps, side="right") - 1]
            fresh = steps - newest < stale
            used = np.unique(newest[fresh])
            index.append(np.where(fresh, len(encoded) + np.searchsorted(used, newest), -1))
            waits.append(fresh * (steps - newest) / stale)
            encoded += [machine.media[name][step] for step in used.tolist()]
        standard = (np.array(encoded, np.float32).reshape(-1, len(centre)) - centre) / spread
        return Recordings(standard.clip(-6, 6), np.concatenate(index), np.concatenate(waits, dtype=np.float32))


def _thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: 1 + len(rows) // MOST_ROWS]
