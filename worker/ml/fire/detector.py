"""Finding flames with an exported model. It imports neither torch nor Django, so that it runs at the edge."""

from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from minesafety.refusal import Refusal
from worker.ml.fire.boxes import flames_in

SHIPPED = Path(__file__).with_name("shipped")
FORMAT = "1"
COARSEST_STRIDE = 32
PADDING = 114


def shipped_model() -> bytes:
    return (SHIPPED / "flames.onnx").read_bytes()


def fitted_in(picture: np.ndarray, size: int) -> tuple[np.ndarray, tuple[int, int]]:
    """A batch of one: the picture with its longer side `size`, padded; and the width and height that it fills."""
    scale = size / max(picture.shape[:2])
    height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
    shape = (1, *(side + -side % COARSEST_STRIDE for side in (height, width)), 3)
    batch = np.full(shape, PADDING, np.uint8)
    batch[0, :height, :width] = Image.fromarray(picture).resize(
        (width, height), Image.Resampling.BILINEAR, reducing_gap=1.0
    )
    return batch, (width, height)


class Detector:
    def __init__(self, model: bytes, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Between frames, spinning threads would take the cores from decoding and from other cameras.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base of their own
            raise Refusal("The fire detector's file is damaged, or is not an ONNX model.") from error
        facts = self.session.get_modelmeta().custom_metadata_map
        if facts.get("minesafety_format") != FORMAT:
            raise Refusal("This ONNX model was not exported by minesafety, or was exported by a later release.")
        self.size, self.threshold = int(facts["size"]), float(facts["threshold"])

    def detect(self, picture: np.ndarray, min_score: float) -> np.ndarray:
        """(score, x, y, width, height) for each flame, best first: centre and size, 0 to 1."""
        batch, shown = fitted_in(picture, self.size)
        return flames_in(self.session.run(None, {"pictures": batch})[0][0], shown, min_score)
