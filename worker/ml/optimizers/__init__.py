"""Black-box optimisers behind one ask/tell interface, by the names that users give to `--tuner`."""

from worker.ml.optimizers.base import Optimizer
from worker.ml.optimizers.comparisons import PSO, TPE, RandomSearch
from worker.ml.optimizers.dung_beetle import DBO, GDBO, SDBO, SGDBO
from worker.ml.optimizers.kite import BKA, BKA1, BKA2, BKA3, IBKA
from worker.ml.optimizers.sparrow import SSA, FixedRangeSSA

OPTIMIZERS: dict[str, type[Optimizer]] = {
    "sgdbo": SGDBO,
    "sdbo": SDBO,
    "gdbo": GDBO,
    "dbo": DBO,
    "ibka": IBKA,
    "bka1": BKA1,
    "bka2": BKA2,
    "bka3": BKA3,
    "bka": BKA,
    "ssa": SSA,
    "ssa-fixed": FixedRangeSSA,
    "pso": PSO,
    "tpe": TPE,
    "random": RandomSearch,
}
