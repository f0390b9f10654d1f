"""Export a detector that `benchmarks.fire_training` trained, and score it in floats and in INT8.

python -m benchmarks.fire_detector DATA FOLDER [--split test] [--ship]
"""

import argparse
from itertools import compress
from pathlib import Path

import torch

from benchmarks.fire_pictures import manifest, public_pictures
from benchmarks.fire_training import CHECKPOINT
from worker.ml.fire import export, weights
from worker.ml.fire.detector import SHIPPED, Detector
from worker.ml.fire.network import Design, Yolo
from worker.ml.fire.problem import alarm_threshold, detected
from worker.ml.fire.scoring import SMALL_BOX, Results


def print_row(name: str, results: Results, threshold: float) -> None:
    has_fire, has_quiet = (len(results.best_scores(with_fire)) for with_fire in (True, False))
    figures = {
        results.average_precision: has_fire,
        lambda: results.average_precision(SMALL_BOX): has_fire,
        lambda: results.share_above(results.false_alarm_score()): has_fire and has_quiet,
        lambda: results.share_above(threshold): has_fire,
        lambda: results.share_above(threshold, with_fire=False): has_quiet,
    }
    print(
        name, has_fire, has_quiet, *(f"{figure():.3f}" if known else "" for figure, known in figures.items()), sep=","
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="val")
    parser.add_argument("--floats-only", action="store_true")
    parser.add_argument("--ship", action="store_true", help="make it the detector that comes with minesafety")
    options = parser.parse_args()

    checkpoint = torch.load(options.folder / CHECKPOINT, weights_only=True)
    network = Yolo(Design(**checkpoint["design"]))
    network.load_state_dict(checkpoint["result"])
    models = {"floats": export.in_floats(network)}
    if not options.floats_only:
        models["int8"] = export.in_int8(network, public_pictures(options.data, "train"))
    quiet = [picture for picture in public_pictures(options.data, "val") if not len(picture.boxes)]
    pictures = public_pictures(options.data, options.split)
    print("pictures,with_fire,without,map50,map50_small,seen_at_2_percent,seen_at_threshold,false_at_threshold")
    for name, model in models.items():
        detector = Detector(model)
        threshold, results = alarm_threshold(detected(detector, quiet)), detected(detector, pictures)
        print_row(f"all ({name}; threshold {threshold})", results, threshold)
    sources = [row["source"] for row in manifest(options.data, options.split)]
    for source in sorted(set(sources)):
        chosen = [each == source for each in sources]
        print_row(source, Results([*compress(results.found, chosen)], [*compress(results.true, chosen)]), threshold)
    if options.ship:
        (SHIPPED / "flames.onnx").write_bytes(export.stamped(model, threshold=threshold))
        weights.save(network, SHIPPED)


if __name__ == "__main__":
    main()
