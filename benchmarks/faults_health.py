"""The health score, which learns from healthy running alone, on Tennessee Eastman and SKAB."""

from pathlib import Path

import numpy as np

from benchmarks.faults_data import labels_of, load
from worker.ml.faults.data import NORMAL
from worker.ml.faults.health import fit_normal

SKAB_TRAINING_ROWS = 400


def tep_detection(data: Path) -> None:
    runs = {machine.name: machine for machine in load(data / "tep")[0]}
    normal = fit_normal(runs["d00"].signals)
    healthy = normal.judge(runs["d00_te"].signals).ratio
    tested = [runs[f"d{fault:02}_te"] for fault in range(1, 22)]
    ratios = [normal.judge(run.signals).ratio for run in tested]
    faulty = [labels_of([run]) != NORMAL for run in tested]
    print("threshold,false_alarms,false_alarms_before_faults,mean_detection,by_fault")
    before = np.concatenate([ratio[~mask] for ratio, mask in zip(ratios, faulty, strict=True)])
    # The protocol's threshold; 1% of every normal row of the test, a stricter one; and the product's own.
    for threshold in (np.quantile(healthy, 0.99), np.quantile([*healthy, *before], 0.99), 1):
        seen = [np.mean(ratio[mask] > threshold) for ratio, mask in zip(ratios, faulty, strict=True)]
        early = np.mean(before > threshold)
        each = " ".join(f"{100 * share:.0f}" for share in seen)
        print(f"{threshold:.2f},{np.mean(healthy > threshold):.3f},{early:.3f},{np.mean(seen):.3f},{each}")


def skab(data: Path) -> None:
    """Counts are pooled over the runs, as on its leaderboard, at the product's own threshold."""
    runs = [run for run in load(data / "skab")[0] if "free" not in run.name]
    runs.sort(key=lambda run: f"{run.name}.csv")
    rest = slice(SKAB_TRAINING_ROWS, None)
    alarms = [fit_normal(run.signals[: rest.start]).judge(run.signals).ratio[rest] > 1 for run in runs]
    faulty = [labels_of([run])[rest] != NORMAL for run in runs]
    print("runs,f1,false_alarms,missed")
    for name, chosen in {"all": slice(None), "used in design": slice(0, None, 2), "others": slice(1, None, 2)}.items():
        said, truth = np.concatenate(alarms[chosen]), np.concatenate(faulty[chosen])
        f1 = 2 * np.sum(said & truth) / (said.sum() + truth.sum())
        print(f"{name} ({len(alarms[chosen])}),{f1:.3f},{said[~truth].mean():.3f},{1 - said[truth].mean():.3f}")
