"""The default method."""

from dataclasses import dataclass

import numpy as np

from .._core.problem import Block, Problem
from .._core.workers import Workers
from ._base import Method, shares


@dataclass(frozen=True, kw_only=True)
class Additive(Method):
    """Ridge votes."""

    name = "additive"

    def block_size(self, problem: Problem) -> int:
        return 64

    def prepare(self, problem: Problem, workers: Workers) -> np.ndarray:
        x = problem.predictors.dense
        return np.linalg.inv(x @ x.T / x.shape[1] + np.eye(len(x)))

    def score(self, shared: np.ndarray, block: Block) -> np.ndarray:
        beta = block.correlation @ shared
        for row, own in zip(beta, block.own, strict=True):
            if own >= 0:
                row -= shared[own] * row[own] / shared[own, own]
                row[own] = 0
        return shares(beta**4) * (beta * block.correlation).sum(axis=1, keepdims=True).clip(0)
