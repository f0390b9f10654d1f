import numpy as np

from minesafety.epoch import MINUTE
from worker.ml.forecast.tradeoff import Trace, trade_off


def test_catches_notice_and_false_warnings_are_counted_by_event():
    level, chance, spikes = np.full(480, 0.3), np.zeros(480), np.zeros(480, bool)
    level[97:100], level[100:105], level[108] = 0.9, 1.1, 1.0  # one exceedance, which hovers
    chance[88:100] = 0.7
    chance[[200, 205, 215]] = 0.6  # one false warning, which flickers
    level[300], spikes[300] = 3, True
    chance[475] = 0.9  # too late to judge
    result = trade_off([Trace(level, chance, spikes)], MINUTE)

    def row(rule, threshold):
        found = next(each for each in result[rule] if each["threshold"] == threshold)
        return found["caught"], found["minutes"], found["false_per_shift"]

    assert (result["exceedances"], result["spikes"], result["shifts"]) == (2, 1, 1)
    assert row("forecast", 0.5) == (1, 12, 1)
    assert row("forecast", 0.65) == (1, 12, 0)
    assert row("forecast", 0.75) == (0, None, 0)
    assert row("plain", 0.85) == (1, 3, 0)


def test_a_warning_that_never_ends_is_wrong_every_twenty_minutes():
    result = trade_off([Trace(np.full(480, 0.6), np.ones(480), np.zeros(480, bool))], MINUTE)
    assert (result["plain"][0]["false_per_shift"], result["plain"][0]["time_warned"]) == (23, 1)
