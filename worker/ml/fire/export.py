"""From a trained network to the ONNX model that runs without torch."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from copy import deepcopy
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from worker.ml.fire.blocks import Conv
from worker.ml.fire.detector import FORMAT, PADDING, fitted_in
from worker.ml.fire.network import Yolo
from worker.ml.fire.pictures import Picture
from worker.ml.fire.rounding import ready_for_int8

PICTURES_FOR_RANGES, PICTURES_FOR_ROUNDING = 64, 32


def in_floats(network: Yolo) -> bytes:
    return _traced(_fused(network))


def in_int8(network: Yolo, pictures: Sequence[Picture]) -> bytes:
    """With ranges measured on training pictures. The head stays in floats, or scores would tie."""
    chosen = np.random.default_rng(0).permutation(len(pictures))[:PICTURES_FOR_RANGES]
    batches = [fitted_in(pictures[index].pixels(), network.design.size)[0] for index in chosen]
    network = _fused(network)
    ready_for_int8(network, [torch.as_tensor(batch) for batch in batches[:PICTURES_FOR_ROUNDING]])
    graph = onnx.load_from_string(_traced(network))
    parts = ("/backbone/", "/neck/")
    names = [node.name for node in graph.graph.node if node.name.startswith(parts) and "/attention/" not in node.name]
    logging.disable(logging.WARNING)  # its advice to pre-process concerns what has been done here
    try:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "int8.onnx")
            quantization.quantize_static(
                graph,
                path,
                _Feed(batches),
                nodes_to_quantize=names,
                per_channel=True,
                reduce_range=True,  # without VNNI, x86 sums pairs of products in 16 bits, which 8-bit weights overflow
                activation_type=quantization.QuantType.QUInt8,
            )
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)


def stamped(model: bytes, **facts: object) -> bytes:
    graph = onnx.load_from_string(model)
    known = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, known | {name: str(value) for name, value in facts.items()})
    return graph.SerializeToString()


@torch.no_grad()
def _fused(network: Yolo) -> Yolo:
    """A copy with each normalisation inside its convolution, and the colours' standardising inside the first."""
    network = deepcopy(network).cpu().eval().requires_grad_(True)
    for unit in network.modules():
        if isinstance(unit, Conv):
            unit.conv, unit.bn = fuse_conv_bn_eval(unit.conv, unit.bn), nn.Identity()  # type: ignore[assignment]
    first = network.backbone.stem.conv
    assert first.bias is not None
    first.weight /= network.spread[:, None, None]
    first.bias -= first.weight.sum((2, 3)) @ (network.mean - PADDING)
    network.mean, network.spread = torch.tensor(float(PADDING)), torch.tensor(1.0)
    return network


def _traced(network: Yolo) -> bytes:
    file = BytesIO()
    # The tracing exporter takes a second, and names each node after its module, which `in_int8` relies on.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(1, 256, 256, 3, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["pictures"],
            output_names=["cells"],
            dynamic_axes={"pictures": {1: "height", 2: "width"}, "cells": {1: "count"}},
            opset_version=17,
            dynamo=False,
        )
    return stamped(file.getvalue(), minesafety_format=FORMAT, size=network.design.size, threshold=0.5)


class _Feed(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[np.ndarray]) -> None:
        self.inputs = ({"pictures": batch} for batch in batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)
