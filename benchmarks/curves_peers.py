"""aeon's classifiers on the same curves. Run it with a Python that has aeon: it is no dependency of ours.

python -m benchmarks.curves_peers minirocket|multirocket-hydra [--split VALIDATION]
"""

import argparse
import time

import numpy as np

from benchmarks.curves_data import simulated
from worker.ml.curves.curve import Curve
from worker.ml.curves.resample import stretch

LENGTH = 256


def even(curves: list[Curve]) -> np.ndarray:
    return np.array([stretch(curve, LENGTH) for curve in curves], dtype=np.float32)[:, None]


def main() -> None:
    from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketHydraClassifier

    peers = {"minirocket": MiniRocketClassifier, "multirocket-hydra": MultiRocketHydraClassifier}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("--split", default="TEST")
    options = parser.parse_args()
    (curves, labels), (unseen, truth) = simulated("TRAIN"), simulated(options.split)
    peers[options.peer]().fit(even(curves[:14]), np.array(labels[:14]))  # compiling is not counted
    started = time.process_time()
    model = peers[options.peer](random_state=0, n_jobs=1).fit(even(curves), np.array(labels))
    seconds = time.process_time() - started
    print("model,data,accuracy,training_cpu_seconds")
    print(f"{options.peer},simulated,{(model.predict(even(unseen)) == truth).mean():.3f},{seconds:.1f}")


if __name__ == "__main__":
    main()
