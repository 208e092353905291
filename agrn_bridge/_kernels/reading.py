"""The two passes over a matrix. Each call sees one tile in CSR form, whose first cell and gene are given."""

import numpy as np

from .jit import kernel

Tile = tuple[np.ndarray, np.ndarray, np.ndarray, int, int]


@kernel()
def survey(tile: Tile, present: np.ndarray, low: np.ndarray, high: np.ndarray, depth: np.ndarray) -> bool:
    """Update each gene's number and range of non-zero values, and each cell's total. True if all are counts."""
    data, indices, indptr, first_cell, first_gene = tile
    counts = True
    for cell in range(len(indptr) - 1):
        total = 0.0
        for entry in range(indptr[cell], indptr[cell + 1]):
            value, gene = data[entry], first_gene + indices[entry]
            present[gene] += value != 0
            low[gene] = min(low[gene], value if value != 0 else np.inf)
            high[gene] = max(high[gene], value if value != 0 else -np.inf)
            counts &= (value >= 0) & (value == np.floor(value))
            total += value
        depth[first_cell + cell] += total
    return counts


@kernel()
def fill(
    tile: Tile,
    cursor: np.ndarray,
    origin: np.ndarray,
    gene_scale: np.ndarray,
    cell_scale: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
) -> None:
    """Append non-zero values to their genes' columns, each at its `cursor`. A negative cursor skips the gene."""
    data, indices, indptr, first_cell, first_gene = tile
    for cell in range(len(indptr) - 1):
        for entry in range(indptr[cell], indptr[cell + 1]):
            gene = first_gene + indices[entry]
            at = cursor[gene]
            if data[entry] != 0 and at >= 0:
                cells[at] = first_cell + cell
                values[at] = (data[entry] - origin[gene]) * gene_scale[gene] * cell_scale[first_cell + cell]
                cursor[gene] = at + 1
