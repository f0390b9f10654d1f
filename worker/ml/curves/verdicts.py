"""From a model's chances to the cause that is suggested. Every path to a suggestion passes through here."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from worker.ml.curves.curve import UNKNOWN

# For the sensor's causes together. Blaming it for real gas is ten times the worse mistake, so its shape must be clear,
# unless the neighbours' separate blocks of test gas show that a technician was on a round.
SURE_TO_BLAME, SURE_ON_A_ROUND = 10 / 11, 0.5
SOME_SUPPORT = 0.02
AIRFLOW_CAUSES = {"reversed": "reverse_wind_drill", "fell": "local_wind_stoppage"}
AIRFLOW_SAY = 0.6  # a judgement, not a fitted figure


@dataclass(frozen=True)
class Verdict:
    label: str
    chance: float
    chances: dict[str, float]
    reason: str = ""  # why it is not simply the model's first choice


@dataclass(frozen=True)
class Evidence:
    gas_confirmed: bool  # by a neighbour or by the air
    settled: bool  # it is over, and gas has had time to reach the neighbours
    on_a_round: bool = False
    may_hide_a_tail: bool = False


def plain_verdict(classes: list[str], chances: np.ndarray, strangeness: float) -> Verdict:
    """For a curve alone. The chance of `unknown` grows from a half as the curve lies further from all that is known."""
    named = dict(zip(classes, chances.tolist(), strict=True))
    if strangeness > 1:
        return Verdict(UNKNOWN, float(1 - 0.5 / strangeness**2), named, "It is like nothing that has been labelled.")
    return _likeliest(named)


def with_airflow(verdict: Verdict, changes: Collection[str]) -> Verdict:
    """Downwind of a stopped fan or in a reversal, a slug of gas can have any shape, so the air has the larger say."""
    change = next((change for change in AIRFLOW_CAUSES if change in changes), None)
    if change is None:
        return verdict
    chances = {name: (1 - AIRFLOW_SAY) * chance for name, chance in verdict.chances.items()}
    chances[AIRFLOW_CAUSES[change]] = chances.get(AIRFLOW_CAUSES[change], 0) + AIRFLOW_SAY
    return _likeliest(chances)


def guarded(verdict: Verdict, sensor_causes: Collection[str], seen: Evidence) -> Verdict:
    """For an episode in a mine."""
    others = {name: chance for name, chance in verdict.chances.items() if name not in sensor_causes}
    support = sum(others.values())
    if seen.gas_confirmed:
        if support < SOME_SUPPORT:
            return Verdict(
                UNKNOWN, 1 - support, others, "It is taken as real gas, in a shape that fits no known cause."
            )
        shared = {name: chance / support for name, chance in others.items()}
        return Verdict(UNKNOWN, verdict.chance, shared, verdict.reason) if verdict.reason else _likeliest(shared)
    if verdict.label not in sensor_causes:
        return verdict
    if not seen.settled:
        return Verdict(UNKNOWN, 1 - support, others, "It is too early to rule out real gas.")
    clear = 1 - support >= SURE_TO_BLAME and not seen.may_hide_a_tail
    if not clear and not (seen.on_a_round and 1 - support >= SURE_ON_A_ROUND):
        return Verdict(UNKNOWN, 1 - support, verdict.chances, "It may be the sensor, but real gas cannot be ruled out.")
    return verdict


def _likeliest(chances: dict[str, float]) -> Verdict:
    label = max(chances, key=chances.__getitem__)
    return Verdict(label, chances[label], chances)
