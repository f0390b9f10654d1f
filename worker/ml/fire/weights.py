"""A network as plain data, and back."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from worker.ml.fire.detector import SHIPPED
from worker.ml.fire.network import Design, Yolo
from worker.ml.trainer import load_weights, weights_of

WEIGHTS = "flames.safetensors"
PREFIX = "network."


def arrays_of(network: Yolo) -> dict[str, np.ndarray]:
    """In 16-bit floats, which halves the file, but for the variances, which can lie outside their range."""
    return {
        name: array.astype(np.float16) if array.ndim == 4 else array
        for name, array in weights_of(network, PREFIX).items()
    }


def network_from(design: dict[str, Any], arrays: dict[str, np.ndarray]) -> Yolo:
    network = Yolo(Design(**design))
    load_weights(network, arrays, PREFIX)
    return network


def save(network: Yolo, folder: Path) -> None:
    save_file(arrays_of(network), folder / WEIGHTS, {"design": json.dumps(asdict(network.design))})


def shipped_network() -> Yolo:
    with safe_open(SHIPPED / WEIGHTS, "np") as file:
        return network_from(json.loads(file.metadata()["design"]), load_file(SHIPPED / WEIGHTS))
