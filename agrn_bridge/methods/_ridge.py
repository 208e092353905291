"""Ridge regression from correlations: one inverse serves every target."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ._base import shares

_PENALTIES = (0.5, 2.0, 8.0)  # times the regulators' ratio of noise to signal
_TRIAL_PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10, 30)
_VOTE_POWER = 3


@dataclass(frozen=True, eq=False)
class Ridge:
    """Ridge regression on standardised regulators, with a penalty per sample."""

    inverse: np.ndarray
    error: np.ndarray
    """Each coefficient's standard error, up to a factor that is the same for all."""

    @classmethod
    def of(cls, gram: np.ndarray, penalty: float) -> Self:
        """From the regulators' correlation matrix."""
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram)))
        variance = np.diag(inverse) - penalty * np.einsum("ij,ij->i", inverse, inverse)
        return cls(inverse.astype(np.float32), np.sqrt(np.maximum(variance, 1e-12)).astype(np.float32))

    def coefficients(self, correlation: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Targets x regulators. A target that is regulator `own` is regressed on the others."""
        rows = np.flatnonzero(own >= 0)
        itself = (rows, own[rows])
        correlation = correlation.copy()
        correlation[itself] = 0  # it drops out below in any case, but would cost precision
        beta = correlation @ self.inverse
        beta[rows] -= self.inverse[own[rows]] * (beta[itself] / np.diag(self.inverse)[own[rows]])[:, None]
        beta[itself] = 0
        return beta


def ladder(gram: np.ndarray, penalty: float) -> list[Ridge]:
    """Regressions from light to heavy shrinkage: the light one drops indirect links, the heavy one resists noise."""
    return [Ridge.of(gram, penalty * factor) for factor in _PENALTIES]


def votes(ridges: list[Ridge], correlation: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Each regression gives a target one vote, shared among the regulators by a power of their t statistics."""
    statistics = (np.abs(ridge.coefficients(correlation, own)) / ridge.error for ridge in ridges)
    return np.mean([shares(t**_VOTE_POWER) for t in statistics], axis=0)


def predictability(gram: np.ndarray, n_samples: int) -> np.ndarray:
    """The share of each regulator's variance that the others predict, by generalised cross-validation."""
    eigenvalues, vectors = np.linalg.eigh(gram)
    eigenvalues = np.maximum(eigenvalues, 0)[:, None]
    shrunk = 1 / (eigenvalues + _TRIAL_PENALTIES)
    unexplained = (vectors**2 @ (eigenvalues * shrunk**2)) / (vectors**2 @ shrunk) ** 2
    freedom = np.maximum(1 - (1 + (eigenvalues * shrunk).sum(axis=0)) / n_samples, 1e-3)
    return np.clip(1 - (unexplained / freedom**2).min(axis=1), 0, 1)


def penalty_for(predictable: np.ndarray, n_samples: int) -> float:
    """The ratio of noise to signal among the regulators: about 3 for single cells and 0.1 for clean arrays."""
    signal = np.clip(predictable.mean(), 0.1, 0.97)
    return float((1 - signal) / signal * min(1, np.sqrt(1000 / n_samples)))
