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
def shuffle(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, strata: np.ndarray, order: np.ndarray, state: np.ndarray
) -> None:
    """Permute each column on its own within strata, in place. `order` lists the rows stratum by stratum.

    `strata` has, for each row, the first and the end position of its stratum in `order`.
    """
    taken = np.zeros(len(order), np.int64)
    column_values = np.zeros(len(order), np.float32)
    for column in range(len(starts) - 1):
        entry, last = starts[column], starts[column + 1]
        for source in range(entry, last):  # a Fisher-Yates shuffle that stops once the non-zero values are placed
            first, end = strata[rows[source], 0], strata[rows[source], 1]
            at = first + taken[first]
            drawn = at + below(state, end - at)
            order[at], order[drawn] = order[drawn], order[at]
            column_values[order[at]] = values[source]
            taken[first] += 1
        for source in range(entry, last):
            taken[strata[rows[source], 0]] = 0
        for row in range(len(order)):
            if entry < last:
                rows[entry], values[entry] = row, column_values[row]
                entry += column_values[row] != 0
                column_values[row] = 0
