"""Accuracy and training time of the curve models, untuned. It scores the test splits.

python -m benchmarks.curves ucr DATA
python -m benchmarks.curves simulated [--models auto transformer-lssvm ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np

from apps.training.catalogue.curves import TASK
from benchmarks.curves_data import UCR_SETS, Labelled, simulated, ucr
from worker.ml.contract import unwatched
from worker.ml.curves.calibration import calibration_error
from worker.ml.curves.classifier import judge
from worker.ml.curves.problem import CurveProblem

DEFAULTS = {model.name: {setting.name: setting.default for setting in model.settings} for model in TASK.models}


def score(model: str, name: str, training: Labelled, test: Labelled) -> float:
    """The time is all of `train`: cross-validation, the scored fit and the final fit. `unknown` counts as wrong."""
    CurveProblem(training[0][:6], ["a", "b"] * 3).fit(model, DEFAULTS[model] | {"epochs": 1}, 0, unwatched)  # imports
    started = time.process_time()
    fitted = CurveProblem(*training).fit(model, DEFAULTS[model], 0, unwatched)
    seconds = time.process_time() - started
    said = judge(fitted, test[0])
    right, unknown = np.array(said.classes)[said.chances.argmax(1)] == test[1], said.strangeness > 1
    accuracy, error = (right & ~unknown).mean(), calibration_error(said.chances.max(1), right)
    print(f"{model},{name},{accuracy:.3f},{unknown.sum()} of {len(right)},{error:.3f},{seconds:.1f}", flush=True)
    return accuracy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curves", choices=["ucr", "simulated"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--models", nargs="+", choices=DEFAULTS, default=["auto"])
    options = parser.parse_args()
    if options.curves == "ucr" and not options.data:
        parser.error("name the data folder")
    print("model,data,accuracy,unknown,calibration_error,training_cpu_seconds")
    for model in options.models:
        if options.curves == "simulated":
            score(model, "simulated", simulated("TRAIN"), simulated("TEST"))
            continue
        splits = {name: (ucr(options.data, name, "TRAIN"), ucr(options.data, name, "TEST")) for name in UCR_SETS}
        print(f"{model},mean,{np.mean([score(model, name, *pair) for name, pair in splits.items()]):.3f},,,")


if __name__ == "__main__":
    main()
