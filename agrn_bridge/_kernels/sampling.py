"""Drawing without replacement."""

import numpy as np

from .jit import kernel
from .random import below


@kernel(_nrt=False, forceinline=True)
def draw_to_front(items: np.ndarray, count: int, state: np.ndarray) -> None:
    """Move a random `count` of `items` to the front, in random order."""
    for i in range(count):
        j = i + below(state, len(items) - i)
        items[i], items[j] = items[j], items[i]
