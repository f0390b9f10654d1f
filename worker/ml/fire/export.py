"""From a trained network to the ONNX model that runs without torch."""

import logging
import warnings
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from worker.ml.fire.detector import FORMAT, fitted_in
from worker.ml.fire.network import Yolo
from worker.ml.fire.pictures import Picture

CALIBRATION_PICTURES = 96


def exported(network: Yolo) -> bytes:
    """In 32-bit floats, for pictures of any shape."""
    file, sides = BytesIO(), {1: "height", 2: "width"}
    example = torch.zeros(1, 256, 256, 3, dtype=torch.uint8)
    # The tracing exporter takes a second, and names each node after its module, which `quantised` relies on.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            (example,),
            file,  # type: ignore[arg-type]
            input_names=["pictures"],
            output_names=["cells"],
            dynamic_axes={"pictures": sides, "cells": {1: "count"}},
            opset_version=17,
            dynamo=False,
        )
    return stamped(file.getvalue(), minesafety_format=FORMAT, size=network.design.size, threshold=0.5)


def quantised(model: bytes, pictures: Sequence[Picture], size: int) -> bytes:
    """In INT8, with ranges measured on training pictures. The head stays in floats, or scores would tie."""
    graph = onnx.load_from_string(model)
    parts = ("/backbone/", "/neck/")
    names = [node.name for node in graph.graph.node if node.name.startswith(parts) and "/attention/" not in node.name]
    chosen = np.random.default_rng(0).permutation(len(pictures))[:CALIBRATION_PICTURES]
    logging.disable(logging.WARNING)  # its advice to pre-process concerns what the exporter has already done
    try:
        with TemporaryDirectory() as folder:
            path = Path(folder, "int8.onnx")
            quantization.quantize_static(
                graph,
                path,
                _Feed([pictures[index] for index in chosen], size),
                nodes_to_quantize=names,
                per_channel=True,
                reduce_range=True,  # without VNNI, x86 sums pairs of products in 16 bits, which 8-bit weights overflow
                activation_type=quantization.QuantType.QUInt8,
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
            )
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)


def stamped(model: bytes, **facts: object) -> bytes:
    graph = onnx.load_from_string(model)
    known = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, known | {name: str(value) for name, value in facts.items()})
    return graph.SerializeToString()


class _Feed(quantization.CalibrationDataReader):
    def __init__(self, pictures: Sequence[Picture], size: int):
        self.inputs = ({"pictures": fitted_in(picture.pixels(), size)[0]} for picture in pictures)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)
