"""The model file: one safetensors archive of plain arrays and JSON, so that loading it runs no code."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from minesafety.formats import check_format
from minesafety.refusal import Refusal

FORMAT = 1
LARGEST_BYTES = 256 * 2**20
MANIFEST, DIGEST, ARRAY_PREFIX = "minesafety.json", "minesafety.sha256", "arrays/"


@dataclass(frozen=True)
class Archive:
    record: dict[str, Any]  # what the version says of itself
    state: dict[str, Any]
    arrays: dict[str, np.ndarray]


def pack(archive: Archive) -> bytes:
    manifest = json.dumps({"format": FORMAT, "record": archive.record, "state": archive.state}, default=_plain)
    # safetensors writes an array's memory as it lies, which would scramble a transposed one.
    tensors = {ARRAY_PREFIX + name: np.asarray(array, order="C") for name, array in archive.arrays.items()}
    tensors[MANIFEST] = np.frombuffer(manifest.encode(), np.uint8)
    return safetensors.numpy.save(tensors | {DIGEST: _digest(tensors)})


def unpack(content: bytes, read_json: Callable[[bytes], Any] = json.loads) -> Archive:
    try:
        tensors = safetensors.numpy.load(content)
        manifest = read_json(tensors[MANIFEST].tobytes())
        check_format(manifest["format"], FORMAT, "This model file")
        if not np.array_equal(tensors.pop(DIGEST), _digest(tensors)):
            raise Refusal("This model file is damaged: its checksum does not match. Export it again.")
        arrays = {name.removeprefix(ARRAY_PREFIX): array for name, array in tensors.items() if name != MANIFEST}
        return Archive(dict(manifest["record"]), dict(manifest["state"]), arrays)
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        raise Refusal("This is not a model exported from minesafety, or it has been cut short.") from None


def strict_json(value: Any) -> Any:
    """As a database accepts it: NumPy's numbers become Python's, and NaN and infinity become null."""
    return json.loads(json.dumps(value, default=_plain), parse_constant=lambda name: None)


def _plain(value: np.ndarray | np.generic) -> Any:
    return value.tolist()


def _digest(tensors: dict[str, np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256()
    for name, array in sorted(tensors.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)
