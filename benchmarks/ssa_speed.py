"""One SSA run of 30 × 200 in 20 dimensions, beside mealpy's. Needs `pip install --no-deps mealpy==3.0.3`.

python -m benchmarks.ssa_speed
"""

import time
from collections.abc import Callable
from statistics import median

import minionpy
import numpy as np
from mealpy import SSA as PeerSSA
from mealpy import FloatVar

from benchmarks.functions import Objective
from worker.ml.optimizers import SSA

RUNS, POPULATION, ITERATIONS = 7, 30, 200
BOUND = np.full(20, 100.0)


def cpu_seconds(run: Callable[[int], object], seed: int) -> float:
    started = time.process_time()
    run(seed)
    return time.process_time() - started


def compare(name: str, batch: Objective, single: Callable[[np.ndarray], float]) -> None:
    def ours(seed: int) -> None:
        evaluations = POPULATION + (POPULATION + 3) * ITERATIONS  # three sentinels move twice
        SSA(-BOUND, BOUND, population=POPULATION, evaluations=evaluations, seed=seed).minimise(batch)

    def peer(model: type) -> Callable[[int], object]:
        problem = {"bounds": FloatVar(lb=-BOUND, ub=BOUND), "minmax": "min", "obj_func": single, "log_to": None}
        return lambda seed: model(epoch=ITERATIONS, pop_size=POPULATION).solve(problem, seed=seed)

    contenders = (ours, peer(PeerSSA.OriginalSSA), peer(PeerSSA.DevSSA))
    rounds = [[cpu_seconds(run, seed) for run in contenders] for seed in range(RUNS)]
    own, original, developed = (median(times) for times in zip(*rounds, strict=True))
    print(f"{name},{own:.4f},{original:.3f},{developed:.3f},{min(original, developed) / own:.1f}")


def main() -> None:
    print("function,seconds,mealpy_original_seconds,mealpy_dev_seconds,times_faster")
    compare("sphere", lambda x: np.vecdot(x, x), lambda x: x @ x)
    f1 = minionpy.CEC2022Functions(1, 20)
    compare("cec2022-F1", lambda x: f1(x.tolist()), lambda x: f1([x.tolist()])[0])


if __name__ == "__main__":
    main()
