"""What is kept of a machine between refreshes. The worker writes it, and the trend is drawn from it."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from minesafety.epoch import DAY

FORMAT = 2  # all that was kept in another is worked out again from the readings
TREND_SPAN, TREND_BUCKETS = 90 * DAY, 1000
LIFE_COLUMNS = ("remaining_life", "low", "high", "risk")


def _no_times() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass
class Packed:
    """Without the checksum of a model's archive, which would take a tenth of a refresh."""

    def to_bytes(self) -> bytes:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        state = json.dumps([FORMAT, {name: value for name, value in vars(self).items() if name not in arrays}])
        whole = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        return safetensors.numpy.save(whole | {"state": np.frombuffer(state.encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, content: bytes | memoryview) -> Self | None:
        """None where it is absent, damaged or of another format."""
        try:
            arrays = safetensors.numpy.load(bytes(content))
            version, state = json.loads(arrays.pop("state").tobytes())
        except (SafetensorError, KeyError, ValueError):
            return None
        return cls(**state, **arrays) if version == FORMAT else None


@dataclass
class Recent(Packed):
    """The newest running steps. It changes with every step, so it is small."""

    times: np.ndarray
    values: np.ndarray  # (steps, channels)
    healths: np.ndarray
    waiting: int = 0  # how many of them do not yet make a whole cycle
    normal: dict[str, Any] | None = None
    since_normal: int = 0  # running steps since its normal began
    relearn_at: int | None = None  # the count of those at which there is enough for a better normal


@dataclass
class Past(Packed):
    """It changes once a cycle: a running hour, unless the machine says otherwise."""

    cycle_values: np.ndarray  # (cycles, channels): those since the last repair that are not yet in a block
    cycle_times: np.ndarray = field(default_factory=_no_times)
    blocks: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))  # as `faults_blocks` keeps them
    block_times: np.ndarray = field(default_factory=_no_times)
    folded: int = 0  # the cycles that have gone into blocks
    health_times: np.ndarray = field(default_factory=_no_times)
    healths: np.ndarray = field(default_factory=lambda: np.empty(0))
    life_times: np.ndarray = field(default_factory=_no_times)
    lives: np.ndarray = field(default_factory=lambda: np.empty((0, len(LIFE_COLUMNS))))

    def drop_cycles(self) -> None:
        """Where no model reads them. Any that comes to has the history replayed."""
        self.cycle_times, self.cycle_values = self.cycle_times[:0], self.cycle_values[:0]
