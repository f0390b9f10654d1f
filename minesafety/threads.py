"""How many threads a model gets."""

import os
from collections.abc import MutableMapping


def limit_threads(environment: MutableMapping[str, str], workers: int = 1) -> None:
    """Give each of `workers` its share of the cores, and never over half, unless the user has chosen a number.

    torch and LightGBM read this as they load. Their threads spin while they wait for one another, so with one on every
    core, any other work on the machine slows a fit many times over. Half also leaves room for alarms and pages.
    """
    environment.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // max(2, workers))))
