"""Effects to remove from every gene: the mean, and whatever the user declares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Covariates:
    """A linear model of nuisance effects. It stays sparse, so hundreds of donors cost no more than two."""

    design: sparse.csr_array
    """Samples x terms. The first term is the intercept."""

    @classmethod
    def none(cls, n_samples: int) -> Self:
        """Only the intercept."""
        return cls(sparse.csr_array(np.ones((n_samples, 1))))

    @property
    def declared(self) -> bool:
        """Whether there is more to remove than the mean."""
        return self.design.shape[1] > 1

    @property
    def rank(self) -> int:
        """Degrees of freedom that removing the effects uses up."""
        return self.whitener.shape[1]

    @cached_property
    def whitener(self) -> np.ndarray:
        """Terms x rank, such that `design @ whitener` has orthonormal columns."""
        variances, axes = np.linalg.eigh((self.design.T @ self.design).toarray())
        kept = variances > 1e-11 * variances[-1]
        return axes[:, kept] / np.sqrt(variances[kept])

    def loadings(self, values: sparse.csc_array) -> np.ndarray:
        """Columns of `values` x rank: their coordinates on orthonormal axes that span the effects."""
        if self.design.shape[1] <= 8:  # much the faster product
            return values.T @ self.design.toarray() @ self.whitener
        return (values.T @ self.design).toarray() @ self.whitener

    def remove(self, values: np.ndarray) -> np.ndarray:
        """The residuals of `values`, genes x samples."""
        if not self.declared:
            return values - values.mean(axis=1, keepdims=True, dtype=np.float64).astype(values.dtype)
        effects = self.whitener @ (self.whitener.T @ (self.design.T @ values.T))
        return (values - (self.design @ effects).T).astype(values.dtype)

    def take(self, rows: np.ndarray) -> Self:
        """The same model on some of the samples."""
        return type(self)(self.design[rows])
