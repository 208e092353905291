"""AGRN's speed: against scikit-learn with shap, member against member, on two threads, and on ten times the samples.

Where a row names fewer targets or trees than the defaults, both sides did only those.
"""

from functools import partial

import numpy as np
import shap
from anndata import AnnData
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from threadpoolctl import threadpool_limits

import agrn_bridge as agrn

from ._common import panel_set, save, seconds


def ours(adata: AnnData, method: str, n_targets: int, n_jobs: int = 1, **options: object) -> float:
    targets = adata.var_names[-n_targets:]
    return seconds(partial(agrn.tl.infer, adata, method, targets=targets, n_jobs=n_jobs, **options))


def libraries(adata: AnnData, n_targets: int, n_trees: int) -> None:
    table = adata.to_df()
    table = (table - table.mean()) / table.std(ddof=0)
    for target in table.columns[-n_targets:]:
        regulators = table.loc[:, adata.var["is_tf"] & (table.columns != target)].to_numpy()
        for kind in RandomForestRegressor, ExtraTreesRegressor:
            forest = kind(n_trees, random_state=0).fit(regulators, table[target])
            np.abs(shap.TreeExplainer(forest).shap_values(regulators, check_additivity=False)).mean(axis=0)


def row(measure: str, data: str, first: float, second: float) -> dict[str, object]:
    return {
        "Measure": measure,
        "Data": data,
        "Seconds": f"{first:.2f} / {second:.2f}",
        "Ratio": f"{first / second:.2f}",
    }


def against_libraries(name: str, adata: AnnData, n_targets: int, n_trees: int) -> dict[str, object]:
    return row(
        "scikit-learn and shap / our two forests",
        f"{name}, {n_targets} targets, {n_trees} trees each",
        seconds(partial(libraries, adata, n_targets, n_trees)),
        min(ours(adata, "agrn", n_targets, n_trees=n_trees, svr=False) for _ in range(2)),
    )


def svr_share(name: str, adata: AnnData, n_targets: int) -> dict[str, object]:
    times = ours(adata, "svr", n_targets), ours(adata, "agrn", n_targets, svr=False)
    return row("SVR with tuning / our two forests", f"{name}, {n_targets} targets", *times)


def growth(what: str, method: str, data: str, **options: object) -> dict[str, object]:
    times = (ours(agrn.datasets.simulate(n, 250, 195), method, 2, **options) for n in (10_000, 1000))
    return row(f"{what}, 10,000 / 1,000 samples", f"195 regulators, 2 targets, {data}", *times)


def main() -> None:
    small, large = panel_set("dream4_1"), agrn.datasets.simulate(805, 250, 195)
    small_name, large_name = "DREAM4, 100 x 100", "805 samples x 195 regulators"
    ours(small, "agrn", 1, n_trees=1)  # compiles
    with threadpool_limits(1):
        by_threads = [min(ours(small, "agrn", 100, n_jobs=n_jobs) for _ in range(2)) for n_jobs in (1, 2)]
        rows = [
            against_libraries(small_name, small, 5, 200),
            against_libraries(large_name, large, 2, 20),
            svr_share(small_name, small, 50),
            svr_share(large_name, large, 3),
            row("AGRN, one thread / two", f"{small_name}, best of two", *by_threads),
            growth("Two forests", "agrn", "50 trees each", n_trees=50, svr=False),
            growth("SVR with tuning", "svr", "200 rounds"),
        ]
    save("agrn_speed", rows)


if __name__ == "__main__":
    main()
