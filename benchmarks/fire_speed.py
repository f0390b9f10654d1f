"""Time for one frame, from pixels to boxes: the shipped detector, and ultralytics' YOLOv8n where it is installed.

python -m benchmarks.fire_speed DATA [--threads 2]
"""

import argparse
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.fire_pictures import public_pictures
from worker.ml.fire.detector import Detector, shipped_model


def median_ms(detect: Callable[[np.ndarray], object], frames: list[np.ndarray]) -> float:
    seconds = []
    for frame in frames[:10] + frames:
        started = time.perf_counter()
        detect(frame)
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds[10:]))


def yolov8n(threads: int) -> Callable[[np.ndarray], object]:
    """Untrained, so it finds nothing and spends no time on merging boxes."""
    import torch
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel

    model = YOLO("yolov8n.yaml")
    model.model = DetectionModel("yolov8n.yaml", nc=1, verbose=False).eval()
    model.predict(np.zeros((320, 320, 3), np.uint8), imgsz=320, verbose=False)
    torch.set_num_threads(threads)  # after its first call, which sets them itself
    return lambda frame: model.predict(frame, imgsz=320, verbose=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    pictures = [picture.pixels() for picture in public_pictures(options.data, "val")[::4]]
    video = [np.array(Image.fromarray(picture).resize((1280, 720))) for picture in pictures]
    ours = Detector(shipped_model(), options.threads)
    detectors: dict[str, Callable[[np.ndarray], object]] = {"minesafety": lambda frame: ours.detect(frame, 0.25)}
    if find_spec("ultralytics"):
        detectors["yolov8n"] = yolov8n(options.threads)
    print("detector,public_pictures_ms,1280x720_ms")
    for name, detect in detectors.items():
        print(f"{name},{median_ms(detect, pictures):.1f},{median_ms(detect, video):.1f}", flush=True)


if __name__ == "__main__":
    main()
