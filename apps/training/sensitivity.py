"""How much each setting matters, judged from a run's trials."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from apps.training.models import Run, Trial

FEWEST_TRIALS = 12
BINS = 4


def sensitivity(run: Run, trials: Sequence[Trial]) -> dict[str, float]:
    """For each setting, the share of the spread in the trials' ranks that it explains, largest first.

    Only trials of one length compare. Ranks keep one very bad trial from deciding the answer.
    """
    finished = [trial for trial in trials if trial.loss is not None]
    for effort, count in Counter(trial.effort for trial in finished).most_common(1):
        if count >= FEWEST_TRIALS:
            alike = [trial for trial in finished if trial.effort == effort]
            ranks = _ranks(np.array([trial.loss for trial in alike]))
            shares = {
                setting.name: _explained(np.array([trial.params.get(setting.name) for trial in alike]), ranks)
                for setting in run.model_entry.settings
            }
            return dict(sorted(shares.items(), key=lambda pair: -pair[1]))
    return {}


def _ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _explained(values: np.ndarray, ranks: np.ndarray) -> float:
    """Epsilon squared: the variance between groups of like values, less what chance alone would give."""
    distinct, groups = np.unique(values.astype(str), return_inverse=True)
    if len(distinct) > BINS and values.dtype.kind in "if":
        groups = np.unique(_ranks(values) * BINS // len(values), return_inverse=True)[1]
    sizes = np.bincount(groups)
    if ranks.var() == 0 or len(sizes) == len(ranks):
        return 0.0
    within = ranks - (np.bincount(groups, ranks) / sizes)[groups]
    return max(0.0, float(1 - (within @ within) / (len(ranks) - len(sizes)) / ranks.var(ddof=1)))
