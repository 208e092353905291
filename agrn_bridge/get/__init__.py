"""Stored networks as tidy tables."""

from ._edges import adjacency, edges
from ._regulators import regulators, regulons

__all__ = ["adjacency", "edges", "regulators", "regulons"]
