"""Methods that measure each pair of genes with one signed number, and fit no regression."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .._core.problem import Block, Problem
from ._base import Method

_VALUES_PER_BLOCK = 1 << 22
# The runner asks for a block's signs right after its weights. An entry lives no longer than its block.
_measured: WeakKeyDictionary[Block, tuple[Method, np.ndarray]] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class Association(Method):
    """The weight is the measure's magnitude, and the sign is its sign."""

    directed = False
    regression = False

    @abstractmethod
    def measure(self, shared: Any, block: Block) -> np.ndarray:
        """Targets x regulators."""

    def block_size(self, problem: Problem) -> int:
        return int(np.clip(_VALUES_PER_BLOCK // problem.expression.n_samples, 32, 256))

    def score(self, shared: Any, block: Block) -> np.ndarray:
        values = self.measure(shared, block)
        _measured[block] = self, values
        return without_self(np.abs(values), block)

    def signs(self, shared: Any, block: Block) -> np.ndarray:
        method, values = _measured.pop(block, (None, None))
        return values if values is not None and method is self else self.measure(shared, block)


def without_self(weights: np.ndarray, block: Block) -> np.ndarray:
    """Set each gene's weight on itself to 0, in place."""
    itself = np.flatnonzero(block.own >= 0)
    weights[itself, block.own[itself]] = 0
    return weights
