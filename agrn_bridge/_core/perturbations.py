"""Knockouts and knockdowns as evidence: a gene that shifts when a regulator is perturbed is likely its target."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    from .problem import Problem


@dataclass(frozen=True, eq=False)
class Perturbations:
    """Which samples to compare."""

    perturbed: sparse.csc_array

    @classmethod
    def of(cls, perturbed: sparse.csc_array, control: np.ndarray, time: np.ndarray | None) -> Self:
        return cls(perturbed)

    def reweigh(self, weights: np.ndarray, problem: "Problem", indices: np.ndarray) -> np.ndarray:
        return weights
