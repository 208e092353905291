"""Networks as networkx graphs."""

from typing import TYPE_CHECKING

import pandas as pd
from anndata import AnnData

from ._edge_table import edge_table, require_distinct

if TYPE_CHECKING:
    import networkx


def to_networkx(edges: pd.DataFrame | AnnData, *, key: str = "agrn", group: str | None = None) -> "networkx.DiGraph":
    """Turn edges into a directed graph.

    Parameters
    ----------
    edges
        A table such as `get.edges(adata, top=1000)`, or AnnData for all of a stored result.
    key
        Where in `uns` the result is.
    group
        Which group's network to take. Required if there are several.

    Returns
    -------
    A graph with the table's other columns on its edges, and `regulator`, true or false, on its nodes.
    """
    import networkx

    table = edge_table(edges, key=key, group=group)
    require_distinct(table)
    graph = networkx.from_pandas_edgelist(table, edge_attr=True, create_using=networkx.DiGraph)
    networkx.set_node_attributes(graph, {gene: degree > 0 for gene, degree in graph.out_degree}, "regulator")
    return graph
