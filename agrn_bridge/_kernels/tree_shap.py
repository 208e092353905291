"""Path-dependent TreeSHAP by quadrature, with one explained sample in each lane of a vector.

For a leaf of value v, let z_j be the share of training weight that passes its splits on feature j, and let o_j be 1 if
the sample passes them, else 0. Then the leaf adds to feature i's SHAP value

    v (o_i - z_i) * integral over t from 0 to 1 of the product, over j other than i, of (z_j + (o_j - z_j) t).

The product is carried down the tree at a few values of t, and the leaves' sums are carried back up.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from .jit import kernel
from .lanes import WIDTH, full, load, padded, store, where, zeros
from .trees import LEAF

_TILE = 32  # samples per walk
_FLOOR = 1e-25  # keeps long products from becoming subnormal numbers, which are slow
_STAYS, _LEAVES, _CREDIT, _DEBIT = range(4)
_EDGE = np.dtype([("share", np.float32), ("gone", np.float32), ("earlier", np.int32), ("distinct", np.int32)])


class Explainer(NamedTuple):
    """Samples to explain, the sum of their SHAP values so far, and room to work."""

    samples: np.ndarray
    """Tiles x features x samples of the tile."""
    sums: np.ndarray
    """Shaped like `samples`."""
    rules: np.ndarray
    """Gauss-Legendre points and weights on [0, 1], for each number of points."""
    edges: np.ndarray
    """About the edge into each node."""
    factors: np.ndarray
    path: np.ndarray
    """The node at each depth."""
    follows: np.ndarray
    """At each depth: 1 for a sample that passes all splits so far on that edge's feature."""
    down: np.ndarray
    up: np.ndarray


@cache
def _rules() -> np.ndarray:
    rules = zeros(WIDTH + 1, 2, WIDTH)
    for count in range(1, WIDTH + 1):
        points, weights = np.polynomial.legendre.leggauss(count)
        rules[count, :, :count] = (points + 1) / 2, weights / 2
    return rules


def new_explainer(samples: np.ndarray, n_leaves: int) -> Explainer:
    """An explainer of `samples`, features x samples, for trees with up to `n_leaves` leaves."""
    n_features, n_samples = samples.shape
    n_tiles = padded(n_samples, _TILE) // _TILE
    tiles = zeros(n_tiles, n_features, _TILE)
    for tile, start in zip(tiles, range(0, n_samples, _TILE), strict=True):
        tile[:, : n_samples - start] = samples[:, start : start + _TILE]
    # There is room for a tree as deep as it has leaves, but memory that is never touched costs nothing.
    return Explainer(
        tiles,
        zeros(*tiles.shape),
        _rules(),
        np.zeros(2 * n_leaves, _EDGE),
        zeros(2 * n_leaves, 4, WIDTH),
        np.zeros(n_leaves, np.int32),
        zeros(n_leaves, _TILE),
        zeros(n_leaves, WIDTH, _TILE),
        zeros(n_leaves, WIDTH, _TILE),
    )


def shap_sums(explainer: Explainer, n_samples: int) -> np.ndarray:
    """Samples x features: the SHAP values of all trees so far, added up."""
    return explainer.sums.transpose(0, 2, 1).reshape(-1, explainer.sums.shape[1])[:n_samples]


@kernel(_nrt=False)
def read_tree(nodes: np.ndarray, explainer: Explainer) -> int:
    """Work out all that does not depend on the sample, and return the number of quadrature points."""
    edges, path, factors = explainer.edges, explainer.path, explainer.factors
    edges[0]["share"], edges[0]["distinct"], path[0], most = 1, 0, 0, 1
    for at in range(1, len(nodes)):
        node, edge = nodes[at], edges[at]
        parent = nodes[node["parent"]]
        path[node["depth"]] = at
        earlier = parent["depth"]  # the depth of the last edge on the same feature, or 0
        while earlier > 0 and nodes[path[earlier - 1]]["feature"] != parent["feature"]:
            earlier -= 1
        edge["earlier"], edge["gone"] = earlier, node["cover"] / parent["cover"]
        edge["share"] = edges[path[earlier]]["share"] * edge["gone"]
        edge["distinct"] = edges[node["parent"]]["distinct"] + (earlier == 0)
        most = max(most, edge["distinct"])

    # Half as many points as features on a path are exact. Far fewer reach single precision.
    n_points = min((most + 1) // 2, int(2 + 0.9 * np.sqrt(most)), WIDTH)
    t, weight = load(explainer.rules, (n_points, 0, 0), WIDTH), load(explainer.rules, (n_points, 1, 0), WIDTH)
    for at in range(1, len(nodes)):
        path[nodes[at]["depth"]] = at
        share, before = edges[at]["share"], edges[path[edges[at]["earlier"]]]["share"]
        now, then = t + share * (1 - t), t + before * (1 - t)
        store(factors, (at, _STAYS, 0), now / then)
        store(factors, (at, _LEAVES, 0), share * (1 - t) / then)
        store(factors, (at, _CREDIT, 0), weight / ((1 - t) * now))
        store(factors, (at, _DEBIT, 0), weight / ((1 - t) * then))
    return n_points


@kernel(_nrt=False)
def add_shap(nodes: np.ndarray, explainer: Explainer, n_points: int, tile: int) -> None:
    """Add the SHAP values of one tile of samples, for the tree that `read_tree` saw last."""
    samples, sums = explainer.samples[tile], explainer.sums[tile]
    edges, factors, follows = explainer.edges, explainer.factors, explainer.follows
    down, up, zero = explainer.down, explainer.up, full(0, _TILE)
    store(follows, (0, 0), full(1, _TILE))
    for q in range(n_points):
        store(down, (0, q, 0), full(1, _TILE))
        store(up, (0, q, 0), zero)
    for at in range(1, len(nodes)):
        node = nodes[at]
        parent, depth, gone = nodes[node["parent"]], node["depth"], edges[at]["gone"]
        followed = load(follows, (edges[at]["earlier"], 0), _TILE)
        to_left = where(load(samples, (parent["feature"], 0), _TILE) <= parent["threshold"], followed, 0)
        following = to_left if node["parent"] == at - 1 else followed - to_left
        store(follows, (depth, 0), following)
        own, value = factors[at], np.float32(node["value"] if node["feature"] == LEAF else 0)
        for q in range(n_points):
            factor = where(following > 0, own[_STAYS, q], where(followed > 0, own[_LEAVES, q], gone))
            product = load(down, (depth - 1, q, 0), _TILE) * factor + _FLOOR
            store(down, (depth, q, 0), product)
            store(up, (depth, q, 0), product * value)
        if node["feature"] != LEAF:
            continue
        done = at
        for level in range(depth, nodes[at + 1]["depth"] - 1 if at + 1 < len(nodes) else 0, -1):
            own, credit, debit = factors[done], zero, zero
            for q in range(n_points):
                below = load(up, (level, q, 0), _TILE)
                store(up, (level - 1, q, 0), load(up, (level - 1, q, 0), _TILE) + below)
                credit += below * own[_CREDIT, q]
                debit += below * own[_DEBIT, q]
            change = credit * load(follows, (level, 0), _TILE) - debit * load(
                follows, (edges[done]["earlier"], 0), _TILE
            )
            done = nodes[done]["parent"]
            feature = nodes[done]["feature"]
            store(sums, (feature, 0), load(sums, (feature, 0), _TILE) + change)
