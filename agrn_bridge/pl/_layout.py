"""Places for a network's genes, in points, such that no two labels overlap."""

import math
from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

_CELLS_PER_GENE = 2.5  # the empty ones leave room for arrows
_RING_GENES = 120
_FINE_LAYOUT_GENES = 600  # above this, Kamada and Kawai's layout takes too long


@dataclass(frozen=True)
class Label:
    """A gene's box."""

    centre: np.ndarray
    size: tuple[float, float]
    degrees: float = 0

    @property
    def _axes(self) -> np.ndarray:
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        return np.array([[cos, sin], [-sin, cos]])

    @property
    def reach(self) -> np.ndarray:
        """How far it extends from its centre, across and up."""
        return np.abs(self._axes).T @ self.size / 2

    def border(self, towards: np.ndarray, gap: float) -> np.ndarray:
        """Where a line from the centre is `gap` outside the box."""
        line = towards - self.centre
        return self.centre + line / (np.abs(self._axes @ line) / (np.divide(self.size, 2) + gap)).max()


def place(graph: nx.Graph, widths: dict[str, float], height: float, centre: str | None) -> dict[str, Label]:
    """Each gene's box: in a ring around `centre` if there is one and they are few, or else in a grid."""
    widest = max(widths.values())
    if centre is None or len(graph) > _RING_GENES:
        cell = (widest + 2 * height, 2.7 * height) if len(graph) < 100 else (widest + height, 1.8 * height)
        return {gene: Label(point, (widths[gene], height)) for gene, point in _grid(graph, cell).items()}
    labels, ring = {centre: Label(np.zeros(2), (widths[centre], height))}, list(graph[centre])
    radius = max(widths[centre] / 2 + 5 * height, 1.25 * height * len(ring) / math.tau)
    for gene, degrees in zip(ring, np.linspace(90, -270, len(ring), endpoint=False), strict=True):
        point = (radius + widths[gene] / 2) * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
        labels[gene] = Label(point, (widths[gene], height), (degrees + 90) % 180 - 90)
    return labels


def _grid(graph: nx.Graph, cell: tuple[float, float]) -> dict[str, np.ndarray]:
    """A cell of a staggered grid for each gene. Unconnected parts fill columns, widest first."""
    order = {gene: place for place, gene in enumerate(graph)}
    parts = [sorted(part, key=order.__getitem__) for part in nx.connected_components(graph)]
    parts.sort(key=len, reverse=True)
    placed = [_place_part(graph, part, np.array(cell)) for part in parts]
    sizes = np.array([points.max(axis=0) for points in placed]) + np.multiply(cell, 1.2)
    height = max(sizes[:, 1].max(), 0.9 * math.sqrt(sizes.prod(axis=1).sum()))
    positions: dict[str, np.ndarray] = {}
    x = y = column = 0.0
    for index in np.argsort(-sizes[:, 0], kind="stable"):
        if y + sizes[index, 1] > height:
            x, y, column = x + column, 0.0, 0.0
        positions.update(zip(parts[index], (placed[index] + (x, y)) * (1, -1), strict=True))
        y, column = y + sizes[index, 1], max(column, sizes[index, 0])
    return positions


def _place_part(graph: nx.Graph, genes: list[str], cell: np.ndarray) -> np.ndarray:
    """One connected part, with its corner at the origin."""
    if len(genes) <= 2:
        return np.array([[0, 0], [0, 1.5]])[: len(genes)] * cell
    part = nx.Graph()
    part.add_nodes_from(genes)
    # Longer edges at hubs make room for their many targets.
    part.add_weighted_edges_from((a, b, math.sqrt(graph.degree[a] + graph.degree[b])) for a, b in graph.edges(genes))
    free = nx.spring_layout(part, weight=None, seed=0, iterations=30)
    free = nx.kamada_kawai_layout(part, pos=free) if len(genes) <= _FINE_LAYOUT_GENES else free
    points = np.array([free[gene] for gene in genes])
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long way across
    side = math.sqrt(_CELLS_PER_GENE * len(genes) * cell.prod())
    points *= side / max(np.sqrt(np.ptp(points, axis=0).prod()), np.ptp(points[:, 0]) / 1.6)
    reach = np.ceil(np.abs(points).max(axis=0) / cell).astype(int) + 1
    rows, columns = np.mgrid[-reach[1] : reach[1] + 1, -reach[0] : reach[0] + 1].reshape(2, -1)
    grid = np.column_stack([columns + rows % 2 / 2, rows]) * cell
    # Hubs hold their places, and their targets give way.
    cost = cdist(points, grid, "sqeuclidean") * np.sqrt([[graph.degree[gene]] for gene in genes])
    chosen = grid[linear_sum_assignment(cost)[1]]
    return chosen - chosen.min(axis=0)
