"""Expression values in the one form that methods see, however the user stored them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from .covariates import Covariates

_VALUES_PER_PIECE = 1 << 22


def standardise(values: np.ndarray, covariates: Covariates) -> np.ndarray:
    """Residuals of `values`, genes x samples, with variance 1. A gene with none left becomes all zeros."""
    residuals = covariates.remove(values)
    left = np.einsum("ij,ij->i", residuals, residuals)
    varies = left > 1e-10 * np.einsum("ij,ij->i", values, values)
    residuals *= np.sqrt(np.divide(values.shape[1], left, out=np.zeros_like(left), where=varies))[:, None]
    return residuals


@dataclass(frozen=True, eq=False)
class Matrix:
    """Samples x genes, kept sparse. Covariates are removed as genes are taken out of it.

    A gene's origin and unit are arbitrary: they are chosen to suit single precision.
    """

    values: sparse.csc_array
    covariates: Covariates

    @property
    def n_samples(self) -> int:
        return self.values.shape[0]

    @property
    def n_genes(self) -> int:
        return self.values.shape[1]

    def raw(self, genes: slice | np.ndarray) -> np.ndarray:
        """Some genes x samples, dense float32, with the covariates' effects still in."""
        return self.values[:, genes].T.toarray()

    def standardised(self, genes: slice | np.ndarray) -> np.ndarray:
        """Some genes x samples, dense float32, without the covariates' effects, with mean 0 and variance 1."""
        return standardise(self.raw(genes), self.covariates)

    @cached_property
    def dense(self) -> np.ndarray:
        """`standardised` for all genes, made once. For regulators, not for a whole atlas."""
        result = np.empty((self.n_genes, self.n_samples), np.float32)
        for genes in self.pieces():
            result[genes] = self.standardised(genes)
        return result

    def pieces(self) -> list[slice]:
        """Ranges of genes that are small enough to be made dense."""
        width = max(1, _VALUES_PER_PIECE // self.n_samples)
        return [slice(start, min(start + width, self.n_genes)) for start in range(0, self.n_genes, width)]

    def correlation(self, standardised: np.ndarray) -> np.ndarray:
        """Correlation of each row of `standardised`, which is free of the covariates, with each gene here."""
        return standardised @ self.dense.T / np.float32(self.n_samples)

    def varies(self) -> np.ndarray:
        """For each gene, whether anything is left of it once the covariates' effects are removed."""
        return self.spread > 0

    @cached_property
    def spread(self) -> np.ndarray:
        """Each gene's standard deviation without the covariates' effects, 0 if only rounding error is left."""
        result = np.empty(self.n_genes)
        step = max(1, _VALUES_PER_PIECE * self.n_genes // max(self.values.nnz, 1))
        for start in range(0, self.n_genes, step):
            piece = self.values[:, start : start + step].astype(np.float64)
            explained = (self.covariates.loadings(piece) ** 2).sum(axis=1)
            piece.data **= 2
            total = piece.sum(axis=0)
            result[start : start + step] = np.where(total - explained > 1e-9 * total, total - explained, 0)
        return np.sqrt(result / self.n_samples)

    def select(self, genes: np.ndarray) -> Self:
        """The genes at these ascending positions."""
        return self if len(genes) == self.n_genes else replace(self, values=self.values[:, genes])

    def take(self, rows: np.ndarray) -> Self:
        """The samples at these positions."""
        return type(self)(self.values[rows], self.covariates.take(rows))
