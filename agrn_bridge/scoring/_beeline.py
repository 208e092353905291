"""BEELINE's rule (Pratapa et al. 2020): absolute weights, trapezoids and early precision."""

import numpy as np

from ._match import Match
from ._ranking import Ranking, Universe, best_first

UNIVERSES = ("all", "gold")


def universe(match: Match, name: str) -> Universe:
    return _AllPairs.all_pairs(match, match.gold_genes) if name == "all" else Universe.gold_pairs(match)


class _AllPairs(Universe):
    """The universe in which early precision counts edges of other genes as false, and does not drop them."""


def rank(universe: Universe) -> Ranking:
    return Ranking.by_score(universe, np.abs(universe.match.weight))


def figures(ranking: Ranking) -> dict[str, float]:
    density = ranking.universe.n_true / ranking.universe.size
    aupr = float(np.trapezoid(np.r_[1, ranking.precision], np.r_[0, ranking.recall]))
    early = _early_precision(ranking.universe)
    return {
        "aupr": aupr,
        "auroc": ranking.auroc(),
        "aupr_ratio": aupr / density,
        "early_precision": early,
        "epr": early / density,
    }


def _early_precision(universe: Universe) -> float:
    """Precision among as many of the best edges as there are true ones, with all ties at the cut."""
    match, edges = universe.match, universe.match.edges
    score = np.abs(match.weight)
    counted = edges.source != edges.target if isinstance(universe, _AllPairs) else universe.holds(edges)
    rows = best_first(match, score, counted & (score > 0))
    if not len(rows):
        return 0.0
    return float(match.correct[rows[score[rows] >= score[rows[: universe.n_true][-1]]]].mean())
