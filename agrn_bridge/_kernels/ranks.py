"""Ranks of sparse columns."""

from itertools import pairwise

import numpy as np

from .jit import kernel

_ZERO = 1 << 31


def rank_columns(data: np.ndarray, starts: np.ndarray, n_rows: int, ranks: np.ndarray) -> None:
    """Write each stored float32's mean rank in its column, less the mean rank of the column's zeros."""
    keys = _keys(data.view(np.uint32))
    for start, stop in pairwise(starts.tolist()):
        keys[start:stop].sort()  # NumPy sorts integers with SIMD, several times faster than any argsort
    _all_mean_ranks(keys, starts, n_rows, ranks)


@kernel()
def _keys(bits: np.ndarray) -> np.ndarray:
    """Integers that sort as the floats do, with each one's position in the low half."""
    keys = np.empty(len(bits), np.uint64)
    for i in range(len(bits)):
        magnitude = np.int64(bits[i]) & (_ZERO - 1)
        keys[i] = np.uint64(_ZERO - magnitude if bits[i] >= _ZERO else _ZERO + magnitude) << np.uint64(32) | np.uint64(
            i
        )
    return keys


@kernel()
def _all_mean_ranks(keys: np.ndarray, starts: np.ndarray, n_rows: int, ranks: np.ndarray) -> None:
    for column in range(len(starts) - 1):
        _mean_ranks(keys[starts[column] : starts[column + 1]], n_rows, ranks)


@kernel()
def _mean_ranks(keys: np.ndarray, n_rows: int, ranks: np.ndarray) -> None:
    shift, absent = np.uint64(32), n_rows - len(keys)
    negative = np.searchsorted(keys, np.uint64(_ZERO) << shift)
    not_positive = np.searchsorted(keys, np.uint64(_ZERO + 1) << shift)
    origin = (negative + not_positive + absent) / 2
    start = 0
    for stop in range(1, len(keys) + 1):
        if stop == len(keys) or keys[stop] >> shift != keys[start] >> shift:
            skipped = 0 if start < negative else absent if start >= not_positive else absent / 2
            for i in range(start, stop):
                ranks[keys[i] & np.uint64(0xFFFFFFFF)] = (start + stop) / 2 + skipped - origin
            start = stop
