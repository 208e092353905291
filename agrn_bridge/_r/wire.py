"""R values as lists and bytes, which every version of reticulate carries unchanged.

A value is `[type, data, attribute names, attribute values]`. The R half is `r_wrapper/R/wire.R`.
"""

from typing import Any

import numpy as np

from .values import DTYPES, RValue


class Stream:
    """Bytes that R sends a block at a time, so that it never holds a second copy of a large vector."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def add(self, block: bytearray) -> None:
        self._bytes += block

    def take(self) -> bytearray:
        """Give the bytes up, since R keeps this object alive until its next garbage collection."""
        taken, self._bytes = self._bytes, bytearray()
        return taken


def unpack(packed: list[Any]) -> RValue:
    """Read a value from R."""
    kind, data, names, attributes = packed
    if kind in DTYPES:
        data = np.frombuffer(data.take() if isinstance(data, Stream) else data, DTYPES[kind])
    elif kind == "character":
        text, missing = data
        data = np.array(text.decode().split("\0")[:-1], dtype=object)
        data[np.frombuffer(missing, "<i4") - 1] = None
    elif kind == "list":
        data = [unpack(item) for item in data]
    return RValue(kind, data, dict(zip(names, map(unpack, attributes), strict=True)))


def pack(value: RValue) -> list[Any]:
    """Write a value for R. reticulate makes a raw vector of a bytearray, but not of bytes."""
    data = value.data
    if value.type in DTYPES:
        data = _bytes(data, DTYPES[value.type])
    elif value.type == "character":
        text = "".join(f"{item or ''}\0" for item in data)
        data = [bytearray(text, "utf-8"), _bytes(np.flatnonzero([item is None for item in data]) + 1, "<i4")]
    elif value.type == "list":
        data = [pack(item) for item in data]
    return [value.type, data, list(value.attributes), [pack(item) for item in value.attributes.values()]]


def _bytes(values: np.ndarray, dtype: str) -> bytearray:
    return bytearray(np.ascontiguousarray(values, dtype).data)
