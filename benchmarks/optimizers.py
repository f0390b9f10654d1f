"""The optimiser papers' studies, at equal numbers of evaluations.

python -m benchmarks.optimizers --runs 30
python -m benchmarks.optimizers --runs 30 --suite shifted --report FOLDER
"""

import argparse
import csv
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import functions
from benchmarks.functions import Function
from benchmarks.optimizer_report import Outcome, write_report
from worker.ml.optimizers import OPTIMIZERS

CURVE_POINTS = 100


@dataclass(frozen=True)
class Suite:
    functions: list[Function]
    population: int = 30
    evaluations: int = 30 + 30 * 200  # the first population, then 200 iterations
    # TPE weighs its whole history for each position, so that one run of 6,030 takes minutes.
    optimizers: tuple[str, ...] = tuple(name for name in OPTIMIZERS if name != "tpe")


SUITES = {
    "cec2022": lambda: Suite(functions.cec2022()),
    "centred": lambda: Suite(functions.classic(shifted=False)),
    "shifted": lambda: Suite(functions.classic(shifted=True)),
    "tuning-size": lambda: Suite(functions.cec2022(10), 8, 80, ("sgdbo", "ibka", "ssa", "pso", "tpe", "random")),
}


def run_once(name: str, function: Function, suite: Suite, seed: int) -> np.ndarray:
    """The best value so far, at even steps through the evaluations."""
    bound = np.full(function.dimensions, function.bound)
    optimizer = OPTIMIZERS[name](-bound, bound, population=suite.population, evaluations=suite.evaluations, seed=seed)
    values = []
    while not optimizer.done:
        values.append(function.evaluate(optimizer.ask()))
        optimizer.tell(values[-1])
    steps = np.linspace(0, suite.evaluations - 1, CURVE_POINTS).astype(int)
    return np.minimum.accumulate(np.concatenate(values))[steps]


def measure(name: str, function: Function, suite: Suite, runs: int) -> Outcome:
    started = time.process_time()
    curves = np.array([run_once(name, function, suite, seed) for seed in range(runs)])
    return Outcome(name, function.name, curves - function.optimum, (time.process_time() - started) / runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--suite", choices=SUITES, default="cec2022")
    parser.add_argument("--optimizers", nargs="+", choices=OPTIMIZERS)
    parser.add_argument("--report", type=Path, help="a folder for the statistics and the convergence plot")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    suite = SUITES[options.suite]()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(("optimizer", "function", "mean", "seconds"))
    outcomes = []
    for name in options.optimizers or suite.optimizers:
        for function in suite.functions:
            outcomes.append(outcome := measure(name, function, suite, options.runs))
            table.writerow((name, function.name, outcome.errors.mean() + function.optimum, f"{outcome.seconds:.4f}"))
            sys.stdout.flush()
    if options.report:
        write_report(outcomes, suite.evaluations, options.report / options.suite)


if __name__ == "__main__":
    main()
