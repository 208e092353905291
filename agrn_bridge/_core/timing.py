"""Time as rows of a regression: an earlier state predicts a later one."""

import numpy as np
from scipy import sparse

from .covariates import Covariates
from .matrix import Matrix


def time_groups(time: np.ndarray) -> np.ndarray:
    """Codes for samples of one time, in order, and -1 for NaN. A continuous time is cut into equally filled bins."""
    timed = ~np.isnan(time)
    _, codes, sizes = np.unique(time[timed], return_inverse=True, return_counts=True)
    if 2 * len(sizes) > timed.sum() or len(sizes) > 200:  # most times have no replicate
        bins = int(np.clip(np.sqrt(timed.sum()) / 2, 2, 20))
        _, codes = np.unique(((np.cumsum(sizes) - sizes) * bins // timed.sum())[codes], return_inverse=True)
    groups = np.full(len(time), -1)
    groups[timed] = codes
    return groups


def successive(time: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample that has a next one in its series, and that next one."""
    timed = np.flatnonzero(~np.isnan(time) & (series >= 0))
    order = timed[np.lexsort((time[timed], series[timed]))]
    follows = series[order[1:]] == series[order[:-1]]
    return order[:-1][follows], order[1:][follows]


def with_lags(expression: Matrix, time: np.ndarray, series: np.ndarray | None) -> tuple[Matrix, Matrix, np.ndarray]:
    """Predictors, responses, and the sample that each response comes from."""
    rows = np.arange(expression.n_samples)
    if series is None:
        return expression, expression, rows
    earlier, later = successive(time, series)
    measured = np.r_[rows, later]
    covariates = Covariates(expression.covariates.design[measured])
    values = expression.values
    return (
        Matrix(sparse.csc_array(values[np.r_[rows, earlier]]), covariates),
        Matrix(sparse.csc_array(values[measured]), covariates),
        measured,
    )
