"""Statistics and convergence plots for `benchmarks.optimizers --report`."""

from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Outcome:
    optimizer: str
    function: str
    curves: np.ndarray  # the error so far, one run a row
    seconds: float  # CPU time of one run

    @property
    def errors(self) -> np.ndarray:
        return self.curves[:, -1]


def write_report(outcomes: list[Outcome], evaluations: int, stem: Path) -> None:
    """Writes STEM-errors.csv, STEM-tests.csv, STEM-ranks.csv and STEM.png."""
    import pandas as pd

    stem.parent.mkdir(parents=True, exist_ok=True)
    errors = pd.DataFrame(_summary(outcome) for outcome in outcomes)
    errors["rank"] = errors.groupby("function")["mean"].rank()
    errors.to_csv(f"{stem}-errors.csv", index=False, float_format="%.6g")
    errors.groupby("optimizer")["rank"].mean().sort_values().to_csv(f"{stem}-ranks.csv", float_format="%.2f")
    pairs = (pair for pair in permutations(outcomes, 2) if pair[0].function == pair[1].function)
    pd.DataFrame(_compare(*pair) for pair in pairs).to_csv(f"{stem}-tests.csv", index=False, float_format="%.3g")
    _plot(outcomes, evaluations, f"{stem}.png")


def _summary(outcome: Outcome) -> dict[str, object]:
    statistics: dict[str, Any] = {"best": np.min, "mean": np.mean, "median": np.median, "worst": np.max, "std": np.std}
    names = {"optimizer": outcome.optimizer, "function": outcome.function}
    return names | {name: statistic(outcome.errors) for name, statistic in statistics.items()}


def _compare(ours: Outcome, theirs: Outcome) -> dict[str, object]:
    from scipy import stats

    rank_sum = stats.ranksums(ours.errors, theirs.errors)
    identical = np.array_equal(ours.errors, theirs.errors)
    better = "better" if rank_sum.statistic < 0 else "worse"
    return {
        "optimizer": ours.optimizer,
        "against": theirs.optimizer,
        "function": ours.function,
        "rank_sum_p": rank_sum.pvalue,
        "signed_rank_p": 1.0 if identical else stats.wilcoxon(ours.errors, theirs.errors, method="asymptotic").pvalue,
        "verdict": better if rank_sum.pvalue < SIGNIFICANCE else "same",
    }


def _plot(outcomes: list[Outcome], evaluations: int, path: str) -> None:
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    figure = Figure(figsize=(14, 9), layout="constrained")
    panels = dict(zip(dict.fromkeys(each.function for each in outcomes), figure.subplots(3, 4).flat, strict=True))
    names = list(dict.fromkeys(each.optimizer for each in outcomes))
    for outcome in outcomes:
        curve = np.maximum(np.median(outcome.curves, axis=0), 1e-30)  # a log axis cannot show an exact 0
        colour = colormaps["tab20"](names.index(outcome.optimizer))
        panel = panels[outcome.function]
        panel.semilogy(np.linspace(1, evaluations, len(curve)), curve, color=colour, label=outcome.optimizer)
        panel.set_title(outcome.function)
    figure.supylabel("Median error")
    figure.supxlabel("Evaluations")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside right upper")
    figure.savefig(path, dpi=70)
