"""What all plots share."""

import sys
from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, "#000000")
GREY = "#8C8C8C"


def literal(name: object) -> str:
    """`name` as a label, in which matplotlib must not take $ for mathematics."""
    return str(name).replace("$", r"\$")


def panels(ax: Axes | Sequence[Axes] | None, rows: int, columns: int, inches: tuple[float, float]) -> np.ndarray:
    """The user's axes, or those of a new figure, as rows x columns."""
    if ax is None:
        return plt.subplots(rows, columns, figsize=inches, layout="constrained", squeeze=False)[1]
    axes = np.array(ax, object)
    if axes.size != rows * columns:
        raise ValueError(f"This plot has {rows * columns} panels, so `ax` must hold that many axes, not {axes.size}.")
    return axes.reshape(rows, columns)


def finish(ax: object, show: bool | None) -> None:
    """Show the figure. By default that happens if it is our own, unless scanpy's `autoshow` is off."""
    if show is None:
        show = ax is None and ("scanpy" not in sys.modules or sys.modules["scanpy"].settings.autoshow)
    if show:
        plt.show()
