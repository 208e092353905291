"""Millions of lines of text, put together by Arrow a block at a time."""

from collections.abc import Callable, Sequence
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ._edge_table import as_text

_BLOCK_ROWS = 200_000


def write_lines(handle: IO[bytes], pieces: Sequence[str | pd.Series], escape: Callable[[str], str]) -> None:
    """Write `pieces` once for each row: fixed text as it is, and of each column that row's value.

    Text in columns passes through `escape`. A missing value writes nothing.
    """
    columns = [piece if isinstance(piece, str) else _to_arrow(piece, escape) for piece in pieces]
    n_rows = max(len(piece) for piece in pieces if not isinstance(piece, str))
    for start in range(0, n_rows, _BLOCK_ROWS):
        block = [x if isinstance(x, str) else _spelled(x.slice(start, _BLOCK_ROWS)) for x in columns]
        lines = pc.binary_join_element_wise(*block, "", null_handling="replace")
        size = np.frombuffer(lines.buffers()[1], np.int32)[len(lines)]
        handle.write(memoryview(lines.buffers()[2])[:size])


def is_text(column: pd.Series) -> bool:
    """Whether `column` is written as text, and so needs escaping."""
    return column.dtype.kind not in "iufb"


def _to_arrow(column: pd.Series, escape: Callable[[str], str]) -> pa.Array:
    if not is_text(column):
        return pa.array(column, from_pandas=True)
    values = as_text(column).cat
    codes = values.codes.to_numpy()
    names = pa.array([escape(name) for name in values.categories], pa.string())
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), names)


def _spelled(values: pa.Array) -> pa.Array:
    text = values.cast(pa.string())
    if pa.types.is_floating(values.type) and pc.any(pc.equal(values, pc.floor(values))).as_py():
        return pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")  # so that readers take the column as floats
    return text
