"""Pearson correlation."""

from dataclasses import dataclass

import numpy as np

from .._core.matrix import Matrix
from .._core.problem import Block, Problem
from .._core.workers import Workers
from ._association import Association


@dataclass(frozen=True, kw_only=True)
class Pearson(Association):
    """Absolute Pearson correlation. Undirected."""

    name = "pearson"

    def values(self, problem: Problem, workers: Workers) -> Matrix:
        """What is correlated: samples x genes."""
        return problem.expression

    def prepare(self, problem: Problem, workers: Workers) -> tuple[Matrix, np.ndarray]:
        values = self.values(problem, workers)
        return values, values.select(problem.regulators).dense

    def measure(self, shared: tuple[Matrix, np.ndarray], block: Block) -> np.ndarray:
        values, regulators = shared
        targets, others = regulators[block.own], block.own < 0
        targets[others] = values.standardised(block.problem.targets[block.indices[others]])
        return np.clip(targets @ regulators.T / np.float32(values.n_samples), -1, 1)
