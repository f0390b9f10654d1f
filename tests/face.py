"""A simulated face for forecast tests: gas comes in waves, and reaches RETURN ten minutes after FACE."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from apps.training.catalogue import find_model
from apps.training.catalogue.forecast import TASK
from tests.history import START

METHANE = ["FACE", "RETURN"]


def face_table(minutes=2880, every=1, seed=0):
    random = np.random.default_rng(seed)
    gas = (0.4 + 0.6 * gaussian_filter1d(random.normal(size=minutes + 10), 8)).clip(0.02)
    columns = {"FACE": gas[10:], "RETURN": 0.9 * gas[:-10], "AIR": 2 + 0.1 * random.normal(size=minutes)}
    index = pd.to_datetime(START + 60_000 * np.arange(minutes), unit="ms")
    return (pd.DataFrame(columns, index) + 0.002 * random.normal(size=(minutes, 3))).round(3)[::every]


def defaults(model, **overrides):
    """`overrides` apply to a blend's members too."""
    settings = find_model(TASK, model).settings
    return {each.name: overrides.get(each.name.rpartition(".")[2], each.default) for each in settings}
