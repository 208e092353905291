"""The DREAM4 challenge's rule (Stolovitzky et al. 2009): exact areas, with unlisted pairs in random order."""

import numpy as np

from ._match import Match
from ._ranking import Ranking, Universe

UNIVERSES = ("all",)


def universe(match: Match, name: str) -> Universe:
    return Universe.all_pairs(match, match.gold_genes | (not match.exhaustive))


def rank(universe: Universe) -> Ranking:
    return Ranking.by_line(universe)


def figures(ranking: Ranking) -> dict[str, float]:
    n_true, density = ranking.universe.n_true, ranking.tail_density
    true = np.diff(ranking.hits, prepend=0) > 0
    ranks, hits = ranking.ranks[true], ranking.hits[true]
    area = np.sum(1 - (ranks - hits) * np.log(ranks / np.maximum(ranks - 1, 1)))
    listed, found = ranking.end
    area += density * (n_true - found + (found - listed * density) * np.log(ranking.universe.size / max(listed, 1)))
    return {"aupr": float(area / n_true), "auroc": ranking.auroc()}
