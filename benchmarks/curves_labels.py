"""How many labels it takes to reach an accuracy of 0.90, in the queue's order and in random order.

    python -m benchmarks.curves_labels [--runs N]

The starter model would pass 0.90 on its own simulator with no labels, so only its embedding is used here, and its
opinions are wiped. Each label then counts as it does on the labelling page.
"""

import argparse

import numpy as np

from worker.ml.curves.classifier import Opinions, judge
from worker.ml.curves.learning import taught
from worker.ml.curves.queue import informative_order
from worker.ml.curves.simulator import simulated_set
from worker.tasks.curves_starter import starter

GOAL = 0.9
POOL, UNSEEN = 490, 700


def labels_needed(opinions: Opinions, labels: np.ndarray, pool: np.ndarray, informative: bool) -> int:
    unseen, waiting = np.arange(UNSEEN), pool.tolist()
    done: list[int] = []
    while waiting:
        rows = np.concatenate([unseen, waiting])
        revised = taught(opinions[rows], opinions[np.array(done, np.intp)], labels[done].tolist(), 1.0)
        if (np.array(revised.classes)[revised.chances[unseen].argmax(1)] == labels[unseen]).mean() >= GOAL:
            break
        rest = revised[np.arange(UNSEEN, len(rows))]
        done.append(waiting.pop(informative_order(rest, opinions.embeddings[done], 1)[0] if informative else 0))
    return len(done)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=5)
    options = parser.parse_args()
    curves, names = simulated_set(UNSEEN + 3 * POOL, options.seed)
    seen, labels, rng = judge(starter(), curves), np.array(names), np.random.default_rng(options.seed)
    opinions = Opinions(seen.classes, np.full_like(seen.chances, 1 / 7), seen.embeddings, 0 * seen.strangeness)
    pools = [UNSEEN + rng.permutation(3 * POOL)[:POOL] for _ in range(options.runs)]
    print("order,mean_labels,fewest,most")
    for order in ("random", "queue"):
        counts = [labels_needed(opinions, labels, pool, order == "queue") for pool in pools]
        print(f"{order},{np.mean(counts):.1f},{min(counts)},{max(counts)}")


if __name__ == "__main__":
    main()
