"""Models learnt from labels: Tennessee Eastman's 22 classes, SECOM, propeller sound and belt photos."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.signal import welch
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.faults_data import balanced_accuracy, labels_of, load, train, verdicts
from minesafety import images
from worker.ml.faults.data import Machine

Folds = list[tuple[np.ndarray, np.ndarray]]
SAME_SCENE = 0.65  # the distance between colour histograms within which photos are taken for copies


def tep_diagnosis(data: Path, models: Sequence[str]) -> None:
    runs = load(data / "tep")[0]
    training, tested = ([run for run in runs if run.name.endswith("_te") == each] for each in (False, True))
    truth = labels_of(tested)
    seen, held = (np.vstack([run.signals for run in each]) for each in (training, tested))
    said = _logistic(seen, held, labels_of(training))
    print(f"model,balanced_accuracy,training_cpu_seconds\nlogistic regression,{balanced_accuracy(truth, said):.3f},")
    for model in models:
        fitted, seconds = train(training, model)
        print(f"{model},{balanced_accuracy(truth, verdicts(fitted, tested)):.3f},{seconds:.0f}", flush=True)


def secom(data: Path, models: Sequence[str]) -> None:
    rows = load(data / "secom")[0]
    truth, rng = labels_of(rows), np.random.default_rng(0)
    # The ten folds ignore time, so the rows are shuffled and validation within each fold ignores it too.
    folds = [
        (rng.permutation(seen), held)
        for seen, held in StratifiedKFold(10, shuffle=True, random_state=0).split(truth, truth)
    ]
    oldest, newest = np.split(np.arange(len(rows)), [len(rows) * 7 // 10])
    print("model,split,balanced_error,said_better_than_chance")
    table = np.vstack([row.signals for row in rows])
    for name, split in {"ten folds": folds, "newest 30%": [(oldest, newest)]}.items():
        said = np.concatenate([_logistic(table[seen], table[held], truth[seen]) for seen, held in split])
        accuracy = balanced_accuracy(truth[np.concatenate([held for _, held in split])], said)
        print(f"logistic regression,{name},{1 - accuracy:.3f},")
        for model in models:
            accuracy, confident = _cross_validate(rows, model, split)
            print(f"{model},{name},{1 - accuracy:.3f},{confident} of {len(split)}", flush=True)


def propellers(data: Path, models: Sequence[str]) -> None:
    """Grouped by which propellers are broken. Healthy flights are all one such group, so they go by flight path."""
    clips, units = load(data / "propeller-sound" / "clips.zip")
    from apps.equipment.sound import decode

    groups = [clip.group if clip.group != "0000" else re.sub(r"_\d+\.\w+$", "", clip.name) for clip in clips]
    spectra = np.array([welch(decode(unit.sound)[0], nperseg=128)[1] for unit in units])
    _against_logistic(clips, groups, np.log(spectra + 1e-12), models)


def belts(data: Path, models: Sequence[str]) -> None:
    """The set has warped copies and no groups, so photos of like colours are kept together."""
    photos, units = load(data / "belt-damage" / "photos.zip")
    pixels = np.array([images.decode(unit.picture) for unit in units])
    _against_logistic(photos, scenes(pixels), np.array([_simple_features(each) for each in pixels]), models)


def scenes(pixels: np.ndarray) -> list[str]:
    colours = pixels[:, ::4, ::4].reshape(len(pixels), -1, 3).astype(float)
    axes = np.stack([colours.mean(2), colours[..., 0] - colours[..., 1], colours[..., 2] - colours[..., 1]], axis=-1)
    tints = np.array([-256, -24, -12, -5, -1.5, 1.5, 5, 12, 24, 256])
    counts = np.array([np.histogramdd(each, [np.linspace(0, 256, 9), tints, tints])[0].ravel() for each in axes])
    tree = linkage(np.sqrt(counts / counts.sum(1, keepdims=True)), "average")
    return [str(each) for each in fcluster(tree, SAME_SCENE, "distance")]


def _simple_features(pixels: np.ndarray) -> np.ndarray:
    """Histograms of each colour, of the strength of edges and of their direction."""
    down, across = np.gradient(pixels.mean(2))
    strength = np.hypot(down, across)
    counts = [np.histogram(pixels[..., colour], 8, (0, 256))[0] for colour in range(3)]
    counts.append(np.histogram(np.log1p(strength), 8, (0, 5))[0])
    counts.append(np.histogram(np.arctan2(down, across) % np.pi, 8, (0, np.pi))[0])
    return np.sqrt(np.concatenate(counts) / strength.size)


def _against_logistic(specimens: list[Machine], groups: list[str], simple: np.ndarray, models: Sequence[str]) -> None:
    specimens = [replace(each, group=group) for each, group in zip(specimens, groups, strict=True)]
    truth = labels_of(specimens)
    folds = list(StratifiedGroupKFold(4).split(truth, truth, groups))
    said = truth.copy()
    for seen, held in folds:
        said[held] = _logistic(simple[seen], simple[held], truth[seen])
    print(
        f"model,groups,balanced_accuracy\nlogistic regression,{len(set(groups))},{balanced_accuracy(truth, said):.3f}"
    )
    for model in models:
        print(f"{model},{len(set(groups))},{_cross_validate(specimens, model, folds)[0]:.3f}", flush=True)


def _cross_validate(specimens: list[Machine], model: str, folds: Folds) -> tuple[float, int]:
    """Balanced accuracy over all that was held out, and how many of the fits claimed to beat chance."""
    fits = [train([specimens[row] for row in seen], model)[0] for seen, _ in folds]
    said = [verdicts(fitted, [specimens[row] for row in held]) for fitted, (_, held) in zip(fits, folds, strict=True)]
    truth = labels_of(specimens)[np.concatenate([held for _, held in folds])]
    return balanced_accuracy(truth, np.concatenate(said)), sum(fitted.beats_baseline for fitted in fits)


def _logistic(seen: np.ndarray, held: np.ndarray, labels: np.ndarray) -> np.ndarray:
    model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    return model.fit(seen, labels).predict(held)
