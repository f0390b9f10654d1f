"""The starter model, trained on simulated curves. `python -m worker.tasks.curves_starter` builds its file again."""

from dataclasses import asdict
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from apps.training.archive import Archive, pack, unpack
from apps.training.catalogue.curves import TASK
from worker.ml.contract import Fitted, Score, unwatched

FILE = Path(__file__).with_name("curves_starter.safetensors")
CURVES, SEED = 3850, 100


@cache
def starter() -> Fitted:
    archive = unpack(FILE.read_bytes())
    record: dict[str, Any] = archive.record | {"scores": [Score(**score) for score in archive.record["scores"]]}
    return Fitted(archive.state, archive.arrays, **record)


@cache
def starter_digest() -> str:
    """Tells this release's starter from another's, whose stored opinions would not mix with it."""
    return sha256(FILE.read_bytes()).hexdigest()[:16]


def build() -> Fitted:
    from worker.ml.curves.problem import CurveProblem
    from worker.ml.curves.starter import starter_set

    defaults = {setting.name: setting.default for setting in TASK.models[0].settings}
    fitted = CurveProblem(*starter_set(CURVES, SEED)).fit("auto", defaults, SEED, unwatched)
    record = asdict(fitted)
    state, arrays = record.pop("state"), record.pop("arrays")
    FILE.write_bytes(pack(Archive(record, state, arrays)))
    return fitted


if __name__ == "__main__":
    details = build().details
    print(f"Accuracy on {details['tested']} unseen simulated curves: {details['accuracy']:.3f}")
