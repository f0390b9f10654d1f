"""Which steps are held back: five folds for validation, and a sixth part for the test."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from worker.ml.faults.data import Machine

TEST = 5
PARTS = TEST + 1
FEWEST_FAILURES = 4
FEWEST_GROUPS = 3  # one to test, and two so that each can be validated on the other

Split = tuple[list[np.ndarray], str]  # each machine's part at each step, and how they were chosen


def split_lives(machines: Sequence[Machine]) -> Split:
    """Machines are dealt out in turn, those that failed first, so that every part has its share of each fault."""
    groups, sentence = _groups(machines), "Split by machine."
    if len({group for group, machine in zip(groups, machines, strict=True) if machine.failed}) < FEWEST_FAILURES:
        groups, sentence = (
            list(range(len(machines))),
            "Too few machines have failed to split by machine: split by life.",
        )
    order = sorted(range(len(machines)), key=lambda index: (not machines[index].failed, machines[index].fault, -index))
    part = {group: (TEST + turn) % PARTS for turn, group in enumerate(dict.fromkeys(groups[each] for each in order))}
    return [np.full(len(machine), part[group]) for group, machine in zip(groups, machines, strict=True)], sentence


def split_labels(machines: Sequence[Machine], labels: Sequence[np.ndarray], classes: list[str]) -> Split:
    """Whole groups, in their order, with the last for the test. `labels` index `classes`, and are -1 where unknown."""
    owner = np.repeat(_groups(machines), [len(machine) for machine in machines])
    label = np.concatenate(labels)
    parts, sentence = _in_order(owner), "Split by machine or group, in the order given; the last are the test."
    if not _each_class_is_spread(parts, label):
        parts, cut = _class_by_class(owner, label)
        sentence = "Split by machine or group within each class; the last are the test."
        if cut:
            names = ", ".join(classes[each] for each in cut)
            sentence += f" Too few groups hold {names}, so those were cut by time, which flatters their scores."
    return np.split(parts, np.cumsum([len(machine) for machine in machines])[:-1]), sentence


def _groups(machines: Sequence[Machine]) -> list[int]:
    first: dict[str | int, int] = {}
    return [first.setdefault(machine.group or index, index) for index, machine in enumerate(machines)]


def _in_order(keys: np.ndarray) -> np.ndarray:
    """Equal runs of the distinct keys, of which the last is always the test."""
    distinct, rank = np.unique(keys, return_inverse=True)
    return TEST - (len(distinct) - 1 - rank) * PARTS // len(distinct)


def _each_class_is_spread(parts: np.ndarray, label: np.ndarray) -> bool:
    held = [set(parts[label == each].tolist()) for each in np.unique(label[label >= 0])]
    return all(TEST in each and len(each) >= FEWEST_GROUPS for each in held)


def _class_by_class(owner: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Each group goes with the class in it that the fewest groups hold."""
    pairs = np.unique(np.column_stack([owner, label])[label >= 0], axis=0).tolist()
    holders = Counter(each for _, each in pairs)
    rarest = dict(sorted(pairs, key=lambda pair: -holders[pair[1]]))
    strata = defaultdict(list)
    for group, each in rarest.items():
        strata[each].append(group)
    parts, cut = np.zeros(len(owner), int), []
    for each, groups in sorted(strata.items()):
        rows = np.flatnonzero(np.isin(owner, groups))
        if len(groups) >= FEWEST_GROUPS:
            parts[rows] = _in_order(owner[rows])
            continue
        cut.append(each)
        for state in np.unique(label[rows]):
            same = rows[label[rows] == state]
            parts[same] = _in_order(same)
    return parts, cut
