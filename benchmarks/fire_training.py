"""Train a flame detector on the public pictures for a given processor time. Run it again to resume.

python -m benchmarks.fire_training DATA FOLDER --cpu-minutes 30 [--plain] [--imagenet WEIGHTS]
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import torch

from benchmarks.fire_pictures import public_pictures
from worker.ml.fire.backbones import load_imagenet
from worker.ml.fire.mosaic import Batches
from worker.ml.fire.network import Design, Yolo
from worker.ml.fire.scoring import SMALL_BOX
from worker.ml.fire.training import Recipe, Training, results_of

CHECKPOINT, SAVES = "checkpoint.pt", 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cpu-minutes", type=float, required=True)
    parser.add_argument("--plain", action="store_true", help="YOLOv5s, with no fourth head and no attention")
    parser.add_argument("--imagenet", type=Path, help="timm's weights for mobilenetv4_conv_small, as the backbone")
    parser.add_argument("--validation-fires-from", type=float, default=1, help="learn from them too after this share")
    options = parser.parse_args()

    torch.manual_seed(0)
    seconds = options.cpu_minutes * 60
    if options.imagenet:
        network = Yolo(Design("mobile", size=352))
        load_imagenet(network.backbone, options.imagenet)
        recipe = Recipe(cpu_seconds=seconds, learning_rate=0.006, backbone_share=0.2, is_underground=True)
    else:
        network = Yolo(Design(small_head=not options.plain, attention=not options.plain))
        recipe = Recipe(cpu_seconds=seconds)
    pictures, validation = public_pictures(options.data, "train"), public_pictures(options.data, "val")
    training = Training(network, pictures, recipe, seed=0)
    options.folder.mkdir(parents=True, exist_ok=True)
    checkpoint = options.folder / CHECKPOINT
    if checkpoint.exists():
        training.load_state_dict(torch.load(checkpoint, weights_only=True))

    for save in range(int(training.done * SAVES) + 1, SAVES + 1):
        if training.done >= options.validation_fires_from and training.batches.pictures is pictures:
            # Those with no fire stay unseen, because they set the alarm threshold.
            fires = [picture for picture in validation if len(picture.boxes)]
            training.batches = Batches(pictures + fires, network.design.size, training.steps, recipe.is_underground)
        loss = training.run_until(save / SAVES)
        result = {"design": asdict(network.design), "result": training.result.state_dict()}
        torch.save(training.state_dict() | result, checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        print(f"{training.done:.0%}: {training.steps} steps, loss {loss:.3f}", flush=True)
        if save % (4 if options.imagenet else SAVES) == 0 and training.batches.pictures is pictures:
            results = results_of(training.result, validation)
            seen = results.share_above(results.false_alarm_score())
            small = results.average_precision(SMALL_BOX)
            print(f"validation: mAP {results.average_precision():.3f}, small {small:.3f}, seen {seen:.3f}", flush=True)


if __name__ == "__main__":
    main()
