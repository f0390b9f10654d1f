"""Training a flame detector on a site's pictures, for the studio."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import torch

from worker.ml.contract import Fitted, Monitor, Params, Score
from worker.ml.fire import export, weights
from worker.ml.fire.detector import Detector, shipped_model
from worker.ml.fire.network import Design, Yolo
from worker.ml.fire.pictures import Picture, split_by_scene
from worker.ml.fire.scoring import LOWEST_SCORE, Results, matches
from worker.ml.fire.training import Recipe, Training, results_of

CHECKS = 10  # validations in one fit
VIEWS_A_REPORT = 320
MOST_VIEWS_AN_EPOCH = 3000  # which bounds the time however many pictures there are
QUIET_PICTURES_NEEDED = 50  # to see where 2% of them lie
LOWEST_THRESHOLD = 0.2
TOLERANCE = 0.02
CURVE_POINTS, MOST_MISTAKES = 200, 120


class FireProblem:
    data_range = None

    def __init__(self, pictures: Sequence[Picture], start: Fitted | None = None) -> None:
        """`start` is the detector now in use, or None for the shipped one. A new one must beat it."""
        self.pictures, self.start, self.splits = pictures, start, split_by_scene(pictures)

    @cached_property
    def fingerprint(self) -> str:
        digest = sha256()
        for picture in self.pictures:
            digest.update(repr((picture.name, picture.group, picture.split, picture.boxes.tolist())).encode())
        return digest.hexdigest()

    def trial(self, model: str, params: Params, effort: float, seed: int, monitor: Monitor) -> float:
        return self._train(model, params, effort, seed, monitor)[1]

    def fit(self, model: str, params: Params, seed: int, monitor: Monitor) -> Fitted:
        network, loss = self._train(model, params, 1, seed, monitor)
        in_use = Detector(self.start.arrays["onnx"].tobytes() if self.start else shipped_model())
        onnx = export.in_int8(network, self.splits.training)
        detector = Detector(onnx)
        threshold = alarm_threshold(detected(detector, self.splits.validation), in_use.threshold)
        ours, theirs = detected(detector, self.splits.test), detected(in_use, self.splits.test)
        baseline = "the detector in use" if self.start else "the shipped detector"
        pairs = zip(_figures(ours, threshold).items(), _figures(theirs, in_use.threshold).values(), strict=True)
        scores = [Score(name, value, old, baseline, name.startswith("False")) for (name, value), old in pairs]
        onnx = export.stamped(onnx, threshold=threshold)
        return Fitted(
            state={"design": asdict(network.design)},
            arrays=weights.arrays_of(network) | {"onnx": np.frombuffer(onnx, np.uint8)},
            validation_loss=loss,
            beats_baseline=is_an_improvement(scores),
            scores=scores,
            details={"threshold": threshold, "curve": _curve(ours), "mistakes": self._mistakes(ours, threshold)},
            preprocessing=[
                "Pictures were split by scene: {} to train, {} to validate and {} to test.".format(
                    *map(len, vars(self.splits).values())
                ),
                f"Each is searched at {network.design.size} pixels along its longer side.",
                "The scores are those of the INT8 model, whose ranges were measured on training pictures.",
            ],
        )

    def _train(self, model: str, params: Params, effort: float, seed: int, monitor: Monitor) -> tuple[Yolo, float]:
        torch.manual_seed(seed)
        if model == "auto":
            start = self.start
            network = weights.network_from(start.state["design"], start.arrays) if start else weights.shipped_network()
        else:
            improved = model == "yolov5s-a"
            network = Yolo(Design("csp", params["width"], improved, improved, params["size"]))
        recipe = Recipe(
            views=effort * params["epochs"] * min(len(self.splits.training), MOST_VIEWS_AN_EPOCH),
            learning_rate=params["learning_rate"],
            backbone_share=0.2 if model == "auto" else 1,
            mosaic_share=params["mosaic_share"],
            is_underground=model == "auto",
        )
        training = Training(network, self.splits.training, recipe, seed)
        checks = int(np.clip(recipe.views / max(200, 4 * len(self.splits.validation)), 1, CHECKS))
        # Reports, at which a cancelled run stops, come more often than validations, and repeat the latest.
        between = max(1, round(recipe.views / checks / VIEWS_A_REPORT))
        for report in range(1, checks * between + 1):
            done = report / (checks * between)
            training_loss = training.run_until(done)
            if report == 1 or report % between == 0:
                loss = 1 - results_of(training.result, self.splits.validation).average_precision()
            monitor(done, training_loss, loss)
        return training.result, loss

    def _mistakes(self, results: Results, threshold: float) -> list[dict[str, Any]]:
        """Those that matter most first: a fire not seen at all, and an alarm with no fire."""
        ranked = []
        for picture, found in zip(self.splits.test, results.found, strict=True):
            found = found[found[:, 0] > threshold]
            right = int((matches(found, picture.boxes) >= 0).sum())
            entry = {"name": picture.name, "boxes": found.astype(float).round(4).tolist()}
            if right < len(picture.boxes):
                ranked.append((bool(len(found)), entry | {"kind": "missed"}))
            elif right < len(found):
                ranked.append((bool(len(picture.boxes)), entry | {"kind": "false"}))
        return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])[:MOST_MISTAKES]]


def detected(detector: Detector, pictures: Sequence[Picture]) -> Results:
    found = [detector.detect(picture.pixels(), LOWEST_SCORE) for picture in pictures]
    return Results(found, [picture.boxes for picture in pictures])


def alarm_threshold(validation: Results, at_least: float = LOWEST_THRESHOLD) -> float:
    """Where 2% of the pictures with no fire alarm. With too few of them to tell, it does not fall below `at_least`."""
    is_known = len(validation.best_scores(with_fire=False)) >= QUIET_PICTURES_NEEDED
    return round(max(validation.false_alarm_score(), LOWEST_THRESHOLD if is_known else at_least), 4)


def is_an_improvement(scores: list[Score]) -> bool:
    """Better boxes must not be bought with missed fires or false alarms, nor fewer alarms with blindness."""
    gains = [(score.value - score.baseline) * (-1 if score.lower_is_better else 1) for score in scores]
    return max(gains) > 0 and min(gains) >= -TOLERANCE


def _figures(results: Results, threshold: float) -> dict[str, float]:
    figures = {"mAP@0.5": results.average_precision(), "Share of fire pictures seen": results.share_above(threshold)}
    if len(results.best_scores(with_fire=False)):
        figures["False alarms, as a share of pictures with no fire"] = results.share_above(threshold, with_fire=False)
    return figures


def _curve(results: Results) -> dict[str, list[float]]:
    columns = dict(zip(("recall", "precision", "score"), results.curve(), strict=True))
    count = len(columns["score"])
    rows = np.unique(np.geomspace(1, count, CURVE_POINTS).round().astype(int)) - 1 if count else []
    return {name: column[rows].astype(float).round(4).tolist() for name, column in columns.items()}
