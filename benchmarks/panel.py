"""Average precision of every method, and of two other programs, on the panel and on some other data."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import portia
from anndata import AnnData
from scipy.stats import gmean

import agrn_bridge as agrn

from ._cache import reference_cache
from ._common import REAL_SETS, SIMULATED_SETS, panel_set, save
from .grnboost2 import peer

DREAM4 = [name for name in SIMULATED_SETS if name.startswith("dream4")]
DEFAULT, GRNBOOST2, PORTIA, PEARSON = "`additive`", "GRNBoost2 (rustscenic)", "PORTIA", "`pearson`"


def ours(method: str, *, scored_only: bool = False, **options: object) -> Callable[[AnnData], pd.DataFrame]:
    def run(adata: AnnData) -> pd.DataFrame:
        scored = adata.var_names.isin(adata.uns["gold"][["source", "target"]].stack())
        targets = scored if scored_only and adata.uns["universe"] == "gold" else None
        return agrn.get.edges(agrn.tl.infer(adata, method, targets=targets, copy=True, **options))

    return run


def run_rustscenic(adata: AnnData) -> pd.DataFrame:
    return peer(adata.to_df(), list(adata.var_names[adata.var["is_tf"]]), 777)


def run_portia(adata: AnnData) -> pd.DataFrame:
    regulators = np.flatnonzero(adata.var["is_tf"])
    data = portia.GeneExpressionDataset()
    for number, row in enumerate(np.asarray(adata.X, float)):
        data.add(portia.Experiment(number, row))
    weights = portia.run(data, tf_idx=regulators, verbose=False)[regulators]
    return pd.DataFrame(weights, adata.var_names[regulators], adata.var_names).stack().reset_index()


METHODS = {
    DEFAULT: ours("additive"),
    GRNBOOST2: run_rustscenic,
    PORTIA: run_portia,
    "`agrn`, 25 trees, no SVR": ours("agrn", scored_only=True, n_trees=25, svr=False),
    "`genie3`, 200 trees": ours("genie3", scored_only=True, n_trees=200),
    "`plsnet`, 100 rounds": ours("plsnet", n_rounds=100),
    "`leap`, in row order": ours("leap", row_order=True),
    **{f"`{name}`": ours(name) for name in ("grnboost2", "ppcor", "pidc", "pearson", "spearman")},
    "`additive`, `hubs=True`": ours("additive", hubs=True),
}


def precision(adata: AnnData, method: str) -> float:
    edges = METHODS[method](adata).iloc[:, :3].set_axis(["source", "target", "weight"], axis=1)
    edges = edges.sort_values("weight", ascending=False)
    return agrn.tl.evaluate(edges, adata.uns["gold"], universe=adata.uns["universe"]).aupr


def table(sets: dict[str, AnnData], methods: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: {method: precision(adata, method) for method in methods} for name, adata in sets.items()}
    )


def rows(figures: pd.DataFrame) -> list[dict[str, object]]:
    return figures.map("{:.3f}".format).rename_axis("Method").reset_index().to_dict("records")


def other_sets() -> dict[str, AnnData]:
    with reference_cache():
        sets = {"DREAM5 network 2": agrn.datasets.dream5(2)}
        sets |= {name: agrn.datasets.beeline(name) for name in ("GSD", "dyn-BF", "dyn-LI")}
    for n_samples in (150, 1500):
        sets[f"{n_samples:,} simulated"] = adata = agrn.datasets.simulate(n_samples, 300, 60, rng=2027)
        adata.X -= adata.X.min()  # PORTIA takes no negative values
        adata.uns["universe"] = "gold"
    return sets


def main() -> None:
    warnings.simplefilter("ignore")
    figures = table({name: panel_set(name) for name in (*REAL_SETS, *SIMULATED_SETS)}, list(METHODS))
    real, simulated = figures[list(REAL_SETS)], figures[list(SIMULATED_SETS)].drop(columns=DREAM4)
    simulated.insert(0, "DREAM4, mean of five", figures[DREAM4].mean(axis=1))
    save("panel_real", rows(real))
    save("panel_simulated", rows(simulated))
    ratios = {
        "Five real sets, over GRNBoost2": gmean(real.loc[DEFAULT] / real.loc[GRNBOOST2]),
        "Five real sets, over the best of GRNBoost2, PORTIA and Pearson on each": gmean(
            real.loc[DEFAULT] / real.loc[[GRNBOOST2, PORTIA, PEARSON]].max()
        ),
        "Worst of the 13 sets, over GRNBoost2": (figures.loc[DEFAULT] / figures.loc[GRNBOOST2]).min(),
    }
    save("panel_ratios", [{"The default's average precision": what, "Ratio": f"{x:.2f}"} for what, x in ratios.items()])
    save("panel_other", rows(table(other_sets(), [DEFAULT, GRNBOOST2, PORTIA, PEARSON])))


if __name__ == "__main__":
    main()
