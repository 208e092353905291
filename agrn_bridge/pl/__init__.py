"""Plots on matplotlib. Each takes `ax` and `show`, and returns its axes."""

from ._contributions import shap_summary
from ._network import neighbourhood, network
from ._scores import comparison, curves, overlap

__all__ = ["comparison", "curves", "neighbourhood", "network", "overlap", "shap_summary"]
