"""From each source's evidence to one score, its threshold, and the spells in which it passes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from minesafety.epoch import MINUTE
from minesafety.fusion.evidence import Evidence, membership, zone_evidence
from minesafety.fusion.rule import CASES, CO, DEFAULT, PAPER, SMOKE, Rule
from minesafety.fusion.series import Series, ticks_between

METHOD = 1  # raise it with any change to what counts as a sign, so that history is judged again
GAMMA = 0.3
# Unbounded, the threshold would sink to nothing in a quiet mine, and climb past a steady fire.
BOUNDS = {DEFAULT: (0.5, 0.7), PAPER: (0.8, 0.88)}
# The paper's table 2: temperature, smoke and CO as a test fire grows.
TEST_FIRE = np.array([[24.5, 0.05, 12], [28.7, 0.37, 34], [29.4, 0.55, 45], [31.2, 0.76, 57], [34.9, 1.05, 69]])
SPELL_GAP = MINUTE  # a shorter lull does not end a spell
SAME_EVENT = 10 * MINUTE  # signs that come back within this belong to the same event


@dataclass(frozen=True)
class Spell:
    """A stretch of time with signs of fire."""

    start: int
    last: int
    score: float  # the highest
    strengths: dict[str, float]  # the highest of each source that was abnormal

    def joined(self, other: "Spell") -> "Spell":
        sources = self.strengths | other.strengths
        strengths = {one: max(self.strengths.get(one, 0), other.strengths.get(one, 0)) for one in sources}
        return Spell(min(self.start, other.start), max(self.last, other.last), max(self.score, other.score), strengths)


def fused_score(evidence: Mapping[str, Evidence], rule: Rule) -> np.ndarray:
    """Equation 10, for the best of the combinations that hold, so that one more sign never lowers it."""
    score = np.zeros(len(next(iter(evidence.values())).strength))
    stirring = [source for source in evidence if evidence[source].strength.any()]
    for size in range(1, len(stirring) + 1):
        for sources in combinations(stirring, size):
            holds = np.all([evidence[source].strength > 0 for source in sources], axis=0)
            combined = _paper_score if rule.name == PAPER else _default_score
            score = np.maximum(score, np.where(holds, combined(sources, evidence, rule), 0))
    return score


def _paper_score(sources: Sequence[str], evidence: Mapping[str, Evidence], rule: Rule) -> np.ndarray:
    """The weight of an input that is dead or not fitted goes to the others."""
    weights = rule.case_weights(sources)
    abnormal = sum(weights[source] for source in sources)
    others = (weights.keys() - set(sources)) & evidence.keys()
    return np.asarray(abnormal / (abnormal + sum(weights[source] * evidence[source].alive for source in others)))


def _default_score(sources: Sequence[str], evidence: Mapping[str, Evidence], rule: Rule) -> np.ndarray:
    if len(sources) == 1:
        one, partner = evidence[sources[0]], evidence.get({SMOKE: CO, CO: SMOKE}.get(sources[0], ""))
        # A gas over its limit does not wait for a partner that cannot answer.
        return one.alone if partner is None else np.maximum(one.alone, one.over & ~partner.alive)
    weights = rule.case_weights(sources)
    total = sum(weights[source] for source in sources)
    mean = np.sum([weights[source] / total * evidence[source].strength for source in sources], axis=0)
    # Diesels and shots give smoke with CO too, so below their limits each must last, as it must alone.
    return mean * (evidence[SMOKE].over & evidence[CO].over) if set(sources) == {SMOKE, CO} else mean


def first_threshold(rule: Rule) -> float:
    """Equation 9, on the test fire's means. Its first row is the centre, and its standard deviation the width."""
    memberships = membership(TEST_FIRE.mean(0), TEST_FIRE[0], TEST_FIRE.std(0, ddof=1))
    return float(np.dot(list(rule.case_weights(CASES["sensors"]).values()), memberships))


def smoothed(scores: np.ndarray, before: float) -> np.ndarray:
    """Equation 11: `before`, and then the average after each score. Terms beyond the sixtieth are under 1e-9."""
    decay = (1 - GAMMA) ** np.arange(60)
    return np.convolve(np.r_[before, GAMMA * scores], decay)[: len(scores) + 1]


def thresholds(scores: np.ndarray, rule: Rule, before: float) -> np.ndarray:
    return np.clip(smoothed(scores, before)[:-1], *BOUNDS[rule.name])


@dataclass(frozen=True)
class Judgment:
    times: np.ndarray
    evidence: Mapping[str, Evidence]
    scores: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def of(
        cls, times: np.ndarray, evidence: Mapping[str, Evidence], rule: Rule, average: float | None = None
    ) -> "Judgment":
        """`average` carries equation 11 on from an earlier judgment."""
        scores = fused_score(evidence, rule)
        before = first_threshold(rule) if average is None else average
        return cls(times, evidence, scores, thresholds(scores, rule, before))

    def spells(self, since: int = -(2**62)) -> list[Spell]:
        # What dead sensors said last keeps the score up, but is no fresh sign.
        is_fresh = np.any([(one.strength > 0) & one.alive for one in self.evidence.values()], axis=0)
        passing = np.flatnonzero((self.scores >= self.thresholds) & is_fresh & (self.times >= since))
        runs = np.split(passing, np.flatnonzero(np.diff(self.times[passing]) > SPELL_GAP) + 1)
        return [self._spell(run) for run in runs if len(run)]

    def _spell(self, run: np.ndarray) -> Spell:
        peaks = {source: round(float(one.strength[run].max()), 4) for source, one in self.evidence.items()}
        strengths = {source: peak for source, peak in peaks.items() if peak}
        return Spell(int(self.times[run[0]]), int(self.times[run[-1]]), float(self.scores[run].max()), strengths)


class Watch:
    """The same judgment, a moment at a time."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self.average = rule, 0.0
        self.spell: Spell | None = None

    def step(self, time: int, evidence: Mapping[str, Evidence]) -> Spell | None:
        """The spell so far, if there are signs of fire at this moment."""
        judgment = Judgment.of(np.array([time]), evidence, self.rule, self.average)
        self.average = float(smoothed(judgment.scores, self.average)[-1])
        for now in judgment.spells():
            self.spell = self.spell.joined(now) if self.spell and 0 <= time - self.spell.last <= SPELL_GAP else now
            return self.spell
        return None


def judge_sensors(inputs: Sequence[Series], start: int, end: int, rule: Rule) -> Judgment:
    """`start` should lie `WARM_UP` before the first time that matters."""
    ticks = ticks_between(start, end)
    return Judgment.of(ticks, zone_evidence(inputs, ticks, rule), rule)
