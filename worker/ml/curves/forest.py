"""Extremely randomised trees, grown by scikit-learn and kept as plain arrays so that no pickle is needed."""

import numpy as np

from worker.ml.curves.method import Arrays


def grow(features: np.ndarray, targets: np.ndarray, trees: int, tried: int, seed: int) -> Arrays:
    """`targets` is one-hot; `tried` features compete for each split."""
    from sklearn.ensemble import ExtraTreesClassifier  # a second of start-up that classifying does not need

    forest = ExtraTreesClassifier(trees, criterion="entropy", max_features=tried, random_state=seed)
    grown = [estimator.tree_ for estimator in forest.fit(features, targets.argmax(1)).estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in grown[:-1]])
    children = []
    for root, tree in zip(roots, grown, strict=True):
        pairs = np.stack([tree.children_left, tree.children_right], axis=1)
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))  # a leaf holds still
    return {
        "forest.roots": roots.astype(np.int32),
        "forest.children": np.concatenate(children).astype(np.int32),
        "forest.feature": np.concatenate([tree.feature.clip(0) for tree in grown]).astype(np.int16),
        "forest.threshold": np.concatenate([tree.threshold for tree in grown]),
        "forest.vote": forest.classes_[np.concatenate([tree.value[:, 0].argmax(1) for tree in grown])].astype(np.int16),
        "forest.depth": np.array([max(tree.max_depth for tree in grown)]),
    }


def votes(arrays: Arrays, features: np.ndarray, classes: int) -> np.ndarray:
    """The share of trees that chose each class."""
    rows = np.arange(len(features))[:, None]
    nodes = np.tile(arrays["forest.roots"], (len(features), 1))
    for _ in range(arrays["forest.depth"][0]):
        right = features[rows, arrays["forest.feature"][nodes]] > arrays["forest.threshold"][nodes]
        nodes = arrays["forest.children"][nodes, right.astype(np.intp)]
    chosen = arrays["forest.vote"][nodes]
    return np.stack([(chosen == index).mean(1) for index in range(classes)], axis=1)
