import anndata as ad
import numpy as np
import pandas as pd
import pytest

import agrn_bridge as agrn

METHODS = [("additive", {}), ("genie3", {"n_trees": 20}), ("grnboost2", {})]
SERIES = {"time_key": "time", "series_key": "series"}


def aupr(adata, *args, protocol="plain", **options):
    result = agrn.tl.infer(adata, *args, copy=True, **options)
    return agrn.tl.evaluate(result, adata.uns["gold"], universe="all", protocol=protocol).aupr


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize(("method", "options"), METHODS)
def test_series_help_every_regression(method, options, uneven):
    adata = agrn.datasets.simulate(200, 40, 15, n_series=10, uneven_steps=uneven)
    assert aupr(adata, method, **SERIES, **options) > 1.25 * aupr(adata, method, **options)


def test_a_lag_gives_the_direction_whatever_the_order_of_rows_and_unit_of_time():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(10, 20, 5))
    x[:, 1:, 1] = x[:, :-1, 0] + 0.3 * x[:, 1:, 1]
    obs = pd.DataFrame({"series": np.repeat(range(10), 20), "time": np.tile(range(20), 10) * 3600.0}).rename(index=str)
    obs.loc[obs["series"] == 9, "time"] = np.nan
    adata = ad.AnnData(x.reshape(200, 5), obs=obs)[rng.permutation(200)].copy()
    agrn.tl.infer(adata, **SERIES)
    weights = agrn.get.adjacency(adata)
    assert weights.stack().idxmax() == ("0", "1")
    assert weights.at["0", "1"] > 3 * weights.at["1", "0"]


def test_time_alone_helps_with_replicates_and_does_no_harm_when_meaningless():
    replicates = agrn.datasets.simulate(600, 60, 20, n_series=40, n_batches=2)
    assert aupr(replicates, time_key="time", covariates="batch") > aupr(replicates, covariates="batch")
    static = agrn.datasets.simulate(600, 60, 20)
    static.obs["time"] = np.random.default_rng(0).random(600)
    assert aupr(static, time_key="time") > 0.97 * aupr(static)


@pytest.mark.parametrize("name", ["GSD", "dyn-BF", "dyn-LI"])
def test_pseudotime_is_no_worse_on_beeline(name, reference_dir):
    folder = reference_dir / "beeline" / name
    adata = agrn.io.read_expression(
        folder / "ExpressionData.csv", genes_in="rows", annotations=folder / "PseudoTime.csv"
    )
    adata.uns["gold"] = agrn.io.read_gold(folder / "refNetwork.csv")
    assert aupr(adata, time_key="time", protocol="beeline") >= aupr(adata, protocol="beeline")


@pytest.mark.parametrize(("method", "options"), METHODS[:2])
def test_perturb_seq_helps_and_keeps_untested_regulators(method, options):
    adata = agrn.datasets.simulate(1500, 80, 20, n_perturbed=8, counts=True, density=0.2)
    assert aupr(adata, method, perturbation_key="perturbed", **options) > aupr(adata, method, **options)
    agrn.tl.infer(adata, method, perturbation_key="perturbed", **options)
    assert agrn.get.edges(adata, top=120)["source"].nunique() > 12


@pytest.mark.parametrize(("method", "options"), METHODS)
def test_a_perturbed_gene_is_no_response_in_its_own_samples(method, options):
    adata = agrn.datasets.simulate(200, 30, 10, n_perturbed=4)
    gene = adata.obs["perturbed"].dropna().iloc[0]
    others = adata.var_names[adata.var["is_tf"]].drop(gene)
    options = {"regulators": others, "targets": [gene], "perturbation_key": "perturbed", "copy": True, **options}
    before = agrn.get.adjacency(agrn.tl.infer(adata, method, **options))
    adata.X[(adata.obs["perturbed"] == gene).to_numpy(), adata.var_names.get_loc(gene)] = adata.X.mean()
    pd.testing.assert_frame_equal(agrn.get.adjacency(agrn.tl.infer(adata, method, **options)), before, atol=1e-4)


def test_bad_designs_are_named():
    adata = agrn.datasets.simulate(60, 12, 4, n_series=4)
    adata.obs = adata.obs.assign(one="x", day=["early", "late"] * 30, guide=["TF1", "non-targeting"] * 30)
    with pytest.raises(ValueError, match="several samples at time"):
        agrn.tl.infer(adata, time_key="time", series_key="one")
    with pytest.raises(ValueError, match="numbers or ordered categories"):
        agrn.tl.infer(adata, time_key="day")
    with pytest.raises(ValueError, match="None of the perturbed genes"):
        agrn.tl.infer(adata, perturbation_key="day")
    with pytest.warns(UserWarning, match="'non-targeting'"):
        agrn.tl.infer(adata, perturbation_key="guide")
    with pytest.raises(ValueError, match="covariates use up"):
        agrn.tl.infer(ad.AnnData(adata.X, obs={"cell": list(adata.obs_names)}), covariates="cell")
