"""How the simulator measures gene activities: as log-like values or as raw counts."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
from scipy import sparse

_DEPTH_SPREAD = 0.4
_ABUNDANCE_SPREAD = 0.6
_CALIBRATION_VALUES = 200_000


def log_values(chunks: Iterable[np.ndarray], n_genes: int, rng: np.random.Generator) -> np.ndarray:
    """Samples x genes, from chunks of genes x samples."""
    baseline = rng.uniform(5, 9, n_genes).astype(np.float32)
    return np.ascontiguousarray(np.vstack([chunk.T + baseline for chunk in chunks]))


def raw_counts(
    chunks: Iterable[np.ndarray], n_genes: int, density: float, rng: np.random.Generator
) -> sparse.csr_matrix:
    """Poisson counts, cells x genes, of which about `density` are not zero."""
    from scipy.optimize import brentq

    abundance = rng.normal(0, _ABUNDANCE_SPREAD, (n_genes, 1)).astype(np.float32)

    def rates(activity: np.ndarray) -> np.ndarray:
        activity += abundance
        activity += rng.normal(0, _DEPTH_SPREAD, (1, activity.shape[1])).astype(np.float32)
        return np.exp(activity, out=activity)

    stream = (rates(chunk) for chunk in chunks)
    first = next(stream)
    trial = np.array(rng.choice(first.ravel(), _CALIBRATION_VALUES), float)
    scale = np.float32(np.exp(brentq(lambda log: -np.expm1(-np.exp(log) * trial).mean() - density, -60, 60)))
    return sparse.vstack([_poisson(chunk * scale, rng) for chunk in chain([first], stream)], format="csr")


def _poisson(rates: np.ndarray, rng: np.random.Generator) -> sparse.csr_matrix:
    """Draw the first arrival of each Poisson process, and the rest only where that came in time: most counts are 0."""
    chance = rng.random(rates.shape, np.float32)
    places = np.flatnonzero(chance < rates)  # a superset of the arrivals, found without a logarithm
    left = rates.ravel()[places] + np.log1p(-chance.ravel()[places])
    genes, cells = np.divmod(places[left > 0], rates.shape[1])
    counts = 1 + rng.poisson(left[left > 0])
    return sparse.csr_matrix((counts, (cells, genes)), rates.shape[::-1], dtype=np.float32)
