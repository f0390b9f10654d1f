"""The health score, which learns from healthy running alone, on Tennessee Eastman, SKAB and C-MAPSS."""

from pathlib import Path

import numpy as np

from benchmarks.faults_data import labels_of, load
from worker.ml.faults.data import NORMAL
from worker.ml.faults.health import FEWEST_STEPS, fit_normal
from worker.ml.faults.syllabus import USUAL_CAP

SKAB_TRAINING_ROWS = 400


def tep_detection(data: Path) -> None:
    runs = {machine.name: machine for machine in load(data / "tep")[0]}
    learnt, tested = runs["d00"].signals, [runs[f"d{fault:02}_te"] for fault in range(22)]
    normal, faulty = fit_normal(learnt), [labels_of([run]) != NORMAL for run in tested[1:]]
    methods = {
        "furthest sensor": [_furthest(learnt, run.signals) for run in tested],
        "health score": [normal.judge(run.signals).ratio for run in tested],
    }
    print("method,threshold,false_alarms,false_alarms_before_faults,mean_detection,by_fault")
    for name, (healthy, *ratios) in methods.items():
        before = np.concatenate([ratio[~mask] for ratio, mask in zip(ratios, faulty, strict=True)])
        # The protocol's threshold; 1% of every normal row of the test, a stricter one; and the product's own.
        thresholds = [np.quantile(healthy, 0.99), np.quantile([*healthy, *before], 0.99)]
        for threshold in thresholds + [1] * (name == "health score"):
            seen = [np.mean(ratio[mask] > threshold) for ratio, mask in zip(ratios, faulty, strict=True)]
            false = f"{np.mean(healthy > threshold):.3f},{np.mean(before > threshold):.3f}"
            each = " ".join(f"{100 * share:.0f}" for share in seen)
            print(f"{name},{threshold:.2f},{false},{np.mean(seen):.3f},{each}")


def skab(data: Path) -> None:
    """Counts are pooled over the runs, as on its leaderboard, at the product's own threshold."""
    runs = [run for run in load(data / "skab")[0] if "free" not in run.name]
    runs.sort(key=lambda run: f"{run.name}.csv")
    rest = slice(SKAB_TRAINING_ROWS, None)
    truth = np.concatenate([labels_of([run])[rest] != NORMAL for run in runs])
    scored = [fit_normal(run.signals[: rest.start]).judge(run.signals).ratio[rest] for run in runs]
    furthest = np.concatenate([_furthest(run.signals[: rest.start], run.signals[rest]) for run in runs])
    owner = np.repeat(np.arange(len(runs)), [len(each) for each in scored])
    alarms, every = np.concatenate(scored) > 1, owner >= 0
    print("method,f1,false_alarms,missed")
    for name, (said, rows) in {
        "always alarming": (every, every),
        "any sensor beyond 3 standard deviations": (furthest > 3, every),
        "health score": (alarms, every),
        "health score on odd runs": (alarms, owner % 2 == 0),
        "health score on even runs": (alarms, owner % 2 == 1),
    }.items():
        f1 = 2 * np.sum(said & truth & rows) / (said[rows].sum() + truth[rows].sum())
        print(f"{name},{f1:.4f},{said[rows & ~truth].mean():.4f},{1 - said[rows & truth].mean():.4f}")


def engines(data: Path) -> None:
    """Wear, where the limits were set on sudden faults. Each engine's normal is the fewest cycles that will do."""
    runs = load(data / "cmapss" / "train_FD001.txt.gz")[0]
    alarms = [fit_normal(run.signals[:FEWEST_STEPS]).judge(run.signals).ratio[FEWEST_STEPS:] > 1 for run in runs]
    early = np.concatenate([each[:-USUAL_CAP] for each in alarms])
    leads = [np.argmin([*each[::-1], False]) for each in alarms]  # of the alarm that lasts until the failure
    print("engines,alarming_at_failure,median_lead,shortest_lead,false_alarms")
    print(f"{len(runs)},{np.count_nonzero(leads)},{np.median(leads):.0f},{min(leads)},{early.mean():.4f}")


def _furthest(healthy: np.ndarray, signals: np.ndarray) -> np.ndarray:
    """The simple baseline: the sensor furthest from its healthy mean, in standard deviations."""
    return (np.abs(signals - healthy.mean(0)) / (healthy.std(0) + 1e-9)).max(1)
