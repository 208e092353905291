"""Loops over the columns of a CSC matrix, given as its column starts, row numbers and values."""

import numpy as np

from . import lanes
from .jit import kernel
from .random import below

PRODUCT_WIDTH = 64


@kernel()
def add_product(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, dense: np.ndarray, rows_at_once: int, out: np.ndarray
) -> None:
    """Add the matrix's transpose times `dense` to `out`. Both have `PRODUCT_WIDTH` columns, which stay in registers."""
    cursor = starts[:-1].copy()
    for stop in range(rows_at_once, len(dense) + rows_at_once, rows_at_once):
        for column in range(len(cursor)):
            total = lanes.load(out, (column, 0), PRODUCT_WIDTH)
            entry, end = np.uint64(cursor[column]), np.uint64(starts[column + 1])
            while entry < end and rows[entry] < stop:
                total += lanes.load(dense, (rows[entry], 0), PRODUCT_WIDTH) * values[entry]
                entry += np.uint64(1)
            cursor[column] = entry
            lanes.store(out, (column, 0), total)


@kernel()
def add_moments(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    design: tuple[np.ndarray, np.ndarray, np.ndarray],
    powers: np.ndarray,
    products: np.ndarray,
) -> None:
    """Add up each column's values, squares and cubes, and its products with the terms of a CSR `design`."""
    term_starts, terms, term_values = design
    for column in range(len(starts) - 1):
        total = squares = cubes = 0.0
        for entry in range(starts[column], starts[column + 1]):
            value = np.float64(values[entry])
            total += value
            squares += value * value
            cubes += value * value * value
            if products.shape[1] > 1:
                for term in range(term_starts[rows[entry]], term_starts[rows[entry] + 1]):
                    products[column, terms[term]] += value * term_values[term]
        products[column, 0] = total  # the intercept
        powers[0, column], powers[1, column], powers[2, column] = total, squares, cubes


@kernel()
def shuffle_rows(starts: np.ndarray, rows: np.ndarray, strata: np.ndarray, state: np.ndarray) -> np.ndarray:
    """New row numbers: each column is permuted on its own, within the rows of each stratum."""
    order = np.argsort(strata, kind="mergesort")
    ends = np.cumsum(np.bincount(strata))
    firsts = ends - np.bincount(strata)
    cursor = firsts.copy()
    moved = np.empty_like(rows)
    for column in range(len(starts) - 1):
        for entry in range(starts[column], starts[column + 1]):  # a Fisher-Yates shuffle that stops early
            stratum = strata[rows[entry]]
            at = cursor[stratum]
            drawn = at + below(state, ends[stratum] - at)
            order[at], order[drawn] = order[drawn], order[at]
            moved[entry] = order[at]
            cursor[stratum] = at + 1
        for entry in range(starts[column], starts[column + 1]):
            cursor[strata[rows[entry]]] = firsts[strata[rows[entry]]]
    return moved
