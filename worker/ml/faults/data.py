"""What goes into the fault models, and what comes out."""

from dataclasses import dataclass, field

import numpy as np

NORMAL = "normal"  # the label of healthy running
MODALITIES = ("sensors", "sound", "pictures")


@dataclass(frozen=True)
class Machine:
    """One stretch of one machine's running, from new or a repair onwards, with stopped time left out.

    A specimen with no history (a row of a table, a recording, a photo) is a machine of one step.
    """

    name: str
    channels: tuple[str, ...]  # matched by name, so order is free and one that is absent counts as missing
    signals: np.ndarray  # (steps, channels), NaN where missing; (steps, 0) with no sensors
    ages: np.ndarray  # (steps,), rising: cycles or running hours since the stretch began
    group: str = ""  # machines of one group stay on one side of every split; "" is a group of its own
    failed: bool = False  # it ended in a failure at its last step
    fault: str = ""  # the type of that failure, where known
    labels: np.ndarray | None = None  # (steps,) of str: its state at each step, "" where unknown
    sounds: dict[int, np.ndarray] = field(default_factory=dict)  # step: `media.encode_sound`
    pictures: dict[int, np.ndarray] = field(default_factory=dict)  # step: `media.encode_picture`

    def __len__(self) -> int:
        return len(self.ages)

    @property
    def media(self) -> dict[str, dict[int, np.ndarray]]:
        return {"sound": self.sounds, "pictures": self.pictures}

    def columns(self, channels: tuple[str, ...]) -> np.ndarray:
        """The signals in the order of `channels`, as float64 with NaN for all that is absent or infinite."""
        place = {name: index for index, name in enumerate(self.channels)}
        padded = np.column_stack([self.signals, np.full(len(self), np.nan)])
        chosen = padded[:, [place.get(name, -1) for name in channels]]
        return np.where(np.isfinite(chosen), chosen, np.nan)


@dataclass(frozen=True)
class Driver:
    """A sensor, or the sound or pictures, behind a score."""

    name: str
    share: float  # of all that speaks against the machine, 0 to 1
    shift: float | None  # from its normal, in standard deviations of healthy running; None for sound and pictures


@dataclass(frozen=True)
class Assessment:
    """One machine at one step. What a model cannot know is None or empty, never zero."""

    remaining_life: float | None = None  # in the unit of `Machine.ages`; the cap means "the cap or more"
    low: float | None = None  # the 90% band
    high: float | None = None
    risk: float | None = None  # of failing within the horizon or, learnt from labels alone, of not being normal
    faults: dict[str, float] = field(default_factory=dict)  # the probability of each type, likeliest first
    drivers: list[Driver] = field(default_factory=list)  # strongest first
    modalities: tuple[str, ...] = ()  # that it was judged on
    missing: list[str] = field(default_factory=list)  # sensors with no recent reading, judged from the others
