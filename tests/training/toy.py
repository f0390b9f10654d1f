"""A task that trains in no time, and misbehaves when its options say so."""

import math
import time
from datetime import UTC, datetime

import numpy as np

from apps.training.catalogue.entries import ModelEntry, Setting, TaskEntry
from minesafety.refusal import Refusal
from worker.ml.contract import Fitted, Score

SETTINGS = (
    Setting("rate", "Learning rate", 0.001, "log", 1e-4, 1),
    Setting("width", "Width", 16, "integer", 8, 64),
    Setting("shape", "Shape", "flat", "choice", choices=("flat", "deep")),
)
TASK = TaskEntry("toy", "Toy", "site", (ModelEntry("bowl", "Bowl", "", SETTINGS), ModelEntry("plain", "Plain", "")))


class Toy:
    """Stands in for the module `worker.tasks.toy`, and is its own problem."""

    data_range = (datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 2, 1, tzinfo=UTC))

    def __init__(self):
        self.fingerprint, self.refusal, self.epoch_seconds = "first", "", 0
        self.loads, self.fits, self.tested, self.announced = [], [], [], []
        self.just_tried = None, None
        self.during_fit = lambda params: None

    def load_problem(self, run):
        if self.refusal:
            raise Refusal(self.refusal)
        self.loads.append(run.until)
        return self

    def activated(self, version):
        self.announced.append(version.pk)

    def trial(self, model, params, effort, seed, monitor):
        self.fits.append((params, effort))
        loss = self.during_fit(params) or math.log10(params.get("rate", 1) / 0.02) ** 2 + 0.1 / effort
        self.just_tried = (params, effort), loss
        for epoch in range(1, 4):
            time.sleep(self.epoch_seconds * effort)
            monitor(epoch / 3, loss + 1 / epoch, loss + 2 / epoch)
        return loss

    def fit(self, model, params, seed, monitor):
        tried, loss = self.just_tried
        if tried != (params, 1):
            loss = self.trial(model, params, 1, seed, monitor)
        self.just_tried = None, None
        self.tested.append(loss)
        return Fitted(
            state={"scale": np.float32(2), "missing": math.nan},
            arrays={"weights": np.arange(6.0).reshape(2, 3).T, "bias": np.array(3)},
            validation_loss=loss,
            beats_baseline=np.float64(loss) < 1,
            scores=[Score("Error", loss, 2.0, "no change", unit="%"), Score("Undefined", math.nan, 1, "no change")],
            details={"by_lead": np.array([1, math.inf])},
            preprocessing=["Scaled by <two>."],
        )
