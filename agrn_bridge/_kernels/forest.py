"""A forest that is grown, explained and forgotten one tree at a time."""

from typing import NamedTuple

import numpy as np

from .jit import kernel
from .random import below
from .splits import Features, Search
from .tree_shap import Explainer, add_shap, read_tree
from .trees import FINISHED, Tree, add_impurity, add_prediction, grow, plant

_TILE_COST = 256  # of explaining one tile at one node, in values looked at
PROGRESS = np.dtype([(name, np.int64) for name in ("trees", "at", "size", "points", "tiles")])


class Forest(NamedTuple):
    """What to grow, and sums over the trees so far."""

    n_trees: int
    bootstrap: bool
    response: np.ndarray
    rows: np.ndarray
    """The rows to learn from."""
    state: np.ndarray
    progress: np.ndarray
    """One `PROGRESS` record."""
    impurity: np.ndarray
    baseline: np.ndarray
    """One number: the sum of the roots' values."""
    predicted_rows: np.ndarray
    prediction: np.ndarray


@kernel(_nrt=False)
def advance(
    forest: Forest, features: Features, search: Search, tree: Tree, explainer: Explainer | None, budget: int
) -> bool:
    """Work until `budget`, in values looked at, is spent. Returns whether work is left."""
    now, rows = forest.progress[0], forest.rows
    while budget > 0 and now["trees"] < forest.n_trees:
        if now["size"] == 0:
            for row in rows:
                tree.weights[row] = not forest.bootstrap
            for _ in range(len(rows) * forest.bootstrap):
                tree.weights[rows[below(forest.state, len(rows))]] += 1
            plant(tree)
        if now["at"] != FINISHED:
            now["at"], now["size"], budget = grow(
                features, search, tree, forest.response, forest.state, now["at"], budget
            )
            continue
        nodes = tree.nodes[: now["size"]]
        if explainer is not None:
            if now["tiles"] == 0:
                now["points"] = read_tree(nodes, explainer)
            if now["tiles"] < len(explainer.sums):
                add_shap(nodes, explainer, now["points"], now["tiles"])
                now["tiles"] += 1
                budget -= len(nodes) * _TILE_COST
                continue
            add_prediction(nodes, features.by_feature, forest.predicted_rows, 1.0, forest.prediction)
            forest.baseline[0] += nodes[0]["value"]
        add_impurity(nodes, forest.impurity)
        now["trees"] += 1
        now["at"] = now["size"] = now["tiles"] = 0
    return now["trees"] < forest.n_trees
