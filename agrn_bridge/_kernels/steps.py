"""Step functions of the regulators: which cells each one marks, and their correlations with each other.

A step marks the cells on the far side of a cut from zero, so it is as sparse as its gene. A gene's steps are nested.
A step's *shell* holds the cells that it marks and the next step out does not: each value is in one shell at most.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from .jit import kernel


def _population_count(typing: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


_count_ones: Any = intrinsic(_population_count)


@kernel()
def sort_into_shells(
    starts: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
    cuts: np.ndarray,
    shell_starts: np.ndarray,
    shell_cells: np.ndarray,
    bits: np.ndarray,
) -> None:
    """From a CSC matrix and genes x ascending cuts, list each shell's cells, and set its bit for each of them."""
    knots = cuts.shape[1]
    shell_of = np.empty(bits.shape[1] * 64, np.int64)
    cursor = np.empty(knots + 1, np.int64)
    for gene in range(len(cuts)):
        first, size = starts[gene], starts[gene + 1] - starts[gene]
        below_zero = 0
        for knot in range(knots):
            below_zero += cuts[gene, knot] < 0
            cursor[knot] = 0
        for entry in range(size):
            level = 0
            for knot in range(knots):
                level += cuts[gene, knot] < values[first + entry]
            shell_of[entry] = knots if level == below_zero else level - (level > below_zero)
            cursor[shell_of[entry]] += 1
        for knot in range(knots):
            shell = gene * knots + knot
            shell_starts[shell + 1] = shell_starts[shell] + cursor[knot]
            cursor[knot] = shell_starts[shell]
        for entry in range(size):
            knot, cell = shell_of[entry], cells[first + entry]
            if knot < knots:
                shell_cells[cursor[knot]] = cell
                cursor[knot] += 1
                bits[gene * knots + knot, cell >> 6] |= np.uint64(1) << np.uint64(cell & 63)


@kernel()
def nest(sums: np.ndarray, below_zero: np.ndarray, knots: int) -> None:
    """Turn rows that are sums over shells into sums over steps. `below_zero` counts each gene's negative cuts."""
    for gene in range(len(below_zero)):
        first = gene * knots
        for step in range(first + 1, first + below_zero[gene]):
            for column in range(sums.shape[1]):
                sums[step, column] += sums[step - 1, column]
        for step in range(first + knots - 2, first + below_zero[gene] - 1, -1):
            for column in range(sums.shape[1]):
                sums[step, column] += sums[step + 1, column]


@kernel(fastmath=True)
def correlate(
    bits: np.ndarray, loadings: np.ndarray, inverse_norm: np.ndarray, first: int, last: int, gram: np.ndarray
) -> None:
    """Fill rows and columns `first:last` of `gram`, from the diagonal on, with the steps' partial correlations."""
    counts = np.empty(4, np.int64)
    for b in range(first, len(bits)):
        stop = min(last, b + 1)
        for a in range(first, stop, 4):  # four at a time, to load each word of `b` less often
            a1, a2, a3 = min(a + 1, b), min(a + 2, b), min(a + 3, b)
            both0 = both1 = both2 = both3 = np.uint64(0)
            for word in range(bits.shape[1]):
                both0 += _count_ones(bits[a, word] & bits[b, word])
                both1 += _count_ones(bits[a1, word] & bits[b, word])
                both2 += _count_ones(bits[a2, word] & bits[b, word])
                both3 += _count_ones(bits[a3, word] & bits[b, word])
            counts[0], counts[1], counts[2], counts[3] = both0, both1, both2, both3
            for row in range(a, min(a + 4, stop)):
                covariance = np.float64(counts[row - a])
                for axis in range(loadings.shape[1]):
                    covariance -= loadings[row, axis] * loadings[b, axis]
                gram[row, b] = gram[b, row] = covariance * inverse_norm[row] * inverse_norm[b]
