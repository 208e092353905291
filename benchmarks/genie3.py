"""GENIE3 beside scenic-rs. Both grow the same few trees per target, in place of 1,000, to keep it short."""

from functools import partial

import pandas as pd
import scenic_rs

from agrn_bridge.methods import Genie3

from ._common import save
from ._tree_peers import compare, data_sets

ROWS_TO_FIT = 2_500_000  # samples x targets x trees, for each set


def peer(n_trees: int, table: pd.DataFrame, regulators: list[str], seed: int) -> pd.DataFrame:
    return scenic_rs.genie3(table.to_numpy(), table.columns, regulators, n_estimators=n_trees, seed=seed)


def main() -> None:
    rows = []
    for name, adata in data_sets(0):
        n_trees = max(ROWS_TO_FIT // (adata.n_obs * adata.n_vars), 3)
        rows.append(compare(f"{name}, {n_trees} trees", adata, Genie3(n_trees=n_trees), partial(peer, n_trees), 1))
    save("genie3", rows)


if __name__ == "__main__":
    main()
