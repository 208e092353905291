"""Networks as genes and arrows."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.textpath import TextPath

from .. import scoring
from .._core import checks
from .._core.network import Network
from ..io._edge_table import best_edges, signs
from ..io._files import FilePath
from ._layout import layout
from ._style import BLUE, GREY, VERMILION, finish, literal, panels

MAX_EDGES = 2000
_FONT, _MAX_INCHES = 9, 30
_REGULATOR, _TARGET = "#FBE3A6", "#F4F4F4"
_SIGNS = {1: ("activates", BLUE, "-"), -1: ("represses", VERMILION, "-"), 0: ("regulates", GREY, "-")}
_TRUTHS = {"true": ("true", BLUE, "-"), "false": ("false", VERMILION, "--"), "unknown": ("unknown", GREY, ":")}


def network(
    adata_or_edges: AnnData | pd.DataFrame,
    *,
    top: int = 50,
    gold: pd.DataFrame | FilePath | None = None,
    key: str = "agrn",
    group: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
    **filters: Any,
) -> Axes:
    """Draw the best edges.

    An arrow is activation and a bar is repression. Undirected methods give plain lines. Width follows weight.

    Parameters
    ----------
    adata_or_edges
        Holds the result of `tl.infer`, or is a table of edges.
    top
        How many edges to draw, up to 2,000. The figure grows with them.
    gold
        Known edges, as for `tl.evaluate`. Colour then tells true from false edges, and from those it does not cover.
    key
        Where in `uns` the result is.
    group
        The group, for a run with `groupby`.
    ax
        Draw here. Labels shrink to fit.
    show
        Whether to show the figure. By default it is shown unless `ax` is given.
    **filters
        Further filters of `get.edges`, such as `max_fdr=0.05`.

    Returns
    -------
    The axes.
    """
    _check_top(top)
    edges = best_edges(adata_or_edges, key=key, group=group, top=top, **filters)
    axes = _draw(edges, _is_directed(adata_or_edges, key), gold, None, ax)
    finish(ax, show)
    return axes


def neighbourhood(
    adata_or_edges: AnnData | pd.DataFrame,
    gene: str,
    *,
    top: int = 20,
    gold: pd.DataFrame | FilePath | None = None,
    key: str = "agrn",
    group: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
    **filters: Any,
) -> Axes:
    """Draw one gene with its strongest targets and regulators.

    Parameters
    ----------
    adata_or_edges, gold, key, group, ax, show, **filters
        As for :func:`network`.
    gene
        The gene in the middle.
    top
        How many of the edges from and to it to draw.

    Returns
    -------
    The axes.
    """
    _check_top(top)
    edges = best_edges(adata_or_edges, key=key, group=group, **filters)
    edges = edges[(edges["source"] == gene) | (edges["target"] == gene)].head(top)
    if edges.empty:
        raise ValueError(f"No edge leads from or to {gene!r}. Check its spelling and letter case, and any filters.")
    axes = _draw(edges, _is_directed(adata_or_edges, key), gold, gene, ax)
    finish(ax, show)
    return axes


def _check_top(top: int) -> None:
    checks.whole("top", top)
    if top > MAX_EDGES:
        raise ValueError(f"At most {MAX_EDGES:,} edges can be drawn. For more, write GraphML for Cytoscape or Gephi.")


def _is_directed(data: AnnData | pd.DataFrame, key: str) -> bool:
    return not isinstance(data, AnnData) or bool(Network.load(data, key).params["directed"])


def _draw(edges: pd.DataFrame, directed: bool, gold: Any, centre: str | None, ax: Axes | None) -> Axes:
    edges = edges.astype({"source": str, "target": str}).assign(sign=signs(edges)).query("source != target")
    if edges.empty:
        raise ValueError("There is no edge to draw. Loosen the filters.")
    styles: dict[Any, tuple[str, str, str]] = _SIGNS if gold is None else _TRUTHS  # type: ignore[assignment]
    edges["kind"] = edges["sign"] if gold is None else scoring.label_edges(edges, gold)
    regulators = set(edges["source"])
    if not directed:  # one line for both directions, which is true if either is
        edges = edges.sort_values("kind", kind="stable")
        edges = edges[
            ~pd.Series(map(frozenset, zip(edges["source"], edges["target"], strict=True))).duplicated().values
        ]

    graph = nx.from_pandas_edgelist(edges)
    widest = max(TextPath((0, 0), literal(gene), _FONT).get_extents().width for gene in sorted(graph, key=len)[-20:])
    cell = (1.1 * widest + 26, 36.0) if len(graph) < 100 else (1.1 * widest + 14, 24.0)  # in points
    positions = layout(graph, cell)
    corners = np.array(list(positions.values()))
    low, high = corners.min(axis=0) - np.multiply(cell, 0.6), corners.max(axis=0) + np.multiply(cell, 0.6)
    inches = np.maximum((high - low) / 72 * min(1, _MAX_INCHES * 72 / (high - low).max()), (4.5, 2))
    axes = panels(ax, 1, 1, (inches[0] + 0.1, inches[1] + 0.6))[0, 0]
    room = inches if ax is None else axes.bbox.size / axes.figure.dpi
    scale = min(1.2, *(room * 72 / (high - low)))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()

    boxes = {}
    for gene, (x, y) in positions.items():
        face = _REGULATOR if gene in regulators else _TARGET
        box = {"boxstyle": "round,pad=0.2", "facecolor": face, "edgecolor": GREY, "linewidth": 0.5 + (gene == centre)}
        weight = "bold" if gene in regulators else "normal"
        text = axes.text(x, y, literal(gene), size=_FONT * scale, weight=weight, ha="center", va="center", bbox=box)
        text.set(zorder=3, in_layout=False)
        boxes[gene] = text
    strongest = edges["weight"].abs().max() or 1
    for edge in edges[["source", "target", "weight", "sign", "kind"]].iloc[::-1].itertuples():
        _, colour, line = styles[edge.kind]
        head = "-" if not directed else "-[,widthB=0.35,lengthB=0" if edge.sign < 0 else "-|>"
        arrow = _Arrow(boxes[edge.source], boxes[edge.target], head, scale)
        arrow.set(color=colour, linestyle=line, linewidth=scale * (0.5 + 1.3 * abs(edge.weight) / strongest))
        axes.add_artist(arrow)
    _add_legend(axes, edges, styles, directed=directed)
    return axes


class _Arrow(FancyArrowPatch):
    """An arrow that stops at the labels' boxes. Its slight bend keeps opposite edges, and genes in a line, apart."""

    def __init__(self, source: Any, target: Any, head: str, scale: float) -> None:
        ends = (source.get_position(), target.get_position())
        super().__init__(*ends, arrowstyle=head, connectionstyle="arc3,rad=0.08", mutation_scale=9 * scale, shrinkA=0)
        self.set(patchA=source.get_bbox_patch(), patchB=target.get_bbox_patch(), in_layout=False, clip_on=False)
        self._labels = (source, target)

    def draw(self, renderer: Any) -> None:
        for label in self._labels:  # their boxes get a size only when they are drawn, which is later
            label.update_bbox_position_size(renderer)
        super().draw(renderer)


def _add_legend(axes: Axes, edges: pd.DataFrame, styles: dict[Any, tuple[str, str, str]], *, directed: bool) -> None:
    handles: list[Any] = [Patch(facecolor=_REGULATOR, edgecolor=GREY, label="regulator")]
    for kind, (label, colour, line) in styles.items():
        if (edges["kind"] == kind).any():
            label = label if directed else {1: "correlated", -1: "anticorrelated"}.get(kind, label)
            handles.append(Line2D([], [], color=colour, linestyle=line, label=label))
    for sign, marker in ((1, ">"), (-1, "|")):
        if directed and (edges["sign"] == sign).any():
            label = _SIGNS[sign][0]
            handle = next((handle for handle in handles if handle.get_label() == label), None)
            if handle is None:
                handles.append(handle := Line2D([], [], color="black", label=label))
            handle.set(marker=marker, markevery=[1], markeredgewidth=1.5)
    axes.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=3,
        frameon=False,
        fontsize=_FONT,
        numpoints=2,
    )
