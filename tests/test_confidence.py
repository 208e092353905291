import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from sklearn.linear_model import Ridge

import agrn_bridge as agrn


def pairs(table):
    return set(zip(table["source"], table["target"], strict=True))


def passing(adata, **options):
    agrn.tl.infer(adata, **options)
    agrn.tl.significance(adata)
    return agrn.get.edges(adata, max_fdr=0.05)


def independent_counts(n_batches=1):
    rng = np.random.default_rng(0)
    batch = rng.integers(n_batches, size=2000)
    rates = (
        rng.lognormal(-0.5, 1, 150) * rng.lognormal(0, 0.7, (n_batches, 150))[batch] * rng.lognormal(0, 0.8, (2000, 1))
    )
    return ad.AnnData(rng.poisson(rates), obs={"batch": batch.astype(str)}, var={"is_tf": np.arange(150) < 30})


@pytest.mark.parametrize("method", ["additive", "spearman"])
def test_shuffled_data_have_almost_no_significant_edge(method):
    adata = agrn.datasets.simulate(500, 100, 20)
    adata.X = np.random.default_rng(0).permuted(adata.X, axis=0)
    assert len(passing(adata, method=method)) <= 2


def test_shared_depth_and_declared_batches_are_not_significant():
    assert len(passing(independent_counts())) <= 2
    assert len(passing(independent_counts(3), covariates="batch")) <= 2
    assert len(passing(independent_counts(3))) > 30
    normalised = independent_counts()
    sc.pp.normalize_total(normalised, target_sum=1e4)
    sc.pp.log1p(normalised)
    assert len(passing(normalised)) <= 2


@pytest.mark.parametrize("scaled", [False, True])
def test_a_few_shallow_cells_among_deep_ones_are_not_significant(scaled):
    depth = np.where(np.arange(400) < 3, 0.01, 1)
    counts = np.random.default_rng(0).poisson(20 * depth[:, None], (400, 80))
    adata = ad.AnnData(counts, var={"is_tf": np.arange(80) < 15})
    if scaled:
        adata.X = sc.pp.scale(np.log1p(counts))
    assert len(passing(adata)) <= 2


@pytest.mark.parametrize("counts", [False, True])
def test_most_planted_edges_are_significant(counts):
    adata = agrn.datasets.simulate(2000, 150, 30, counts=counts, unregulated=0.3)
    found, planted = passing(adata), pairs(adata.uns["gold"])
    assert len(pairs(found) & planted) > 0.6 * len(planted)
    assert (~adata.var["regulated"] & ~adata.var["is_tf"])[found["target"]].mean() < 0.05


def test_a_cut_does_not_change_the_fdr():
    adata = agrn.datasets.simulate(100, 50, 10)
    whole = passing(adata)
    with pytest.warns(UserWarning, match="max_edges"):
        np.testing.assert_array_equal(passing(adata, max_edges=5)["fdr"], whole["fdr"][:5])


def test_planted_edges_recur_and_chance_ones_do_not():
    adata = agrn.datasets.simulate(400, 80, 30, unregulated=0.5)
    agrn.tl.infer(adata)
    agrn.tl.stability(adata, n_resamples=10, top=100)
    edges = agrn.get.edges(adata)
    assert edges["stability"].sum() == pytest.approx(100, rel=1e-3)
    assert edges["stability"][:30].min() >= 0.9
    noise = adata.var_names[~adata.var["regulated"] & ~adata.var["is_tf"]]
    assert not agrn.get.edges(adata, min_stability=0.8)["target"].isin(noise).any()


@pytest.mark.parametrize("step", [agrn.tl.significance, agrn.tl.stability, lambda a: agrn.tl.explain(a, "G1")])
def test_changed_data_are_refused(step):
    adata = agrn.datasets.simulate(60, 12, 4, n_batches=2)
    agrn.tl.infer(adata, covariates="batch")
    step(adata[:, ::-1].copy())
    value, batch = adata.copy(), adata.copy()
    value.X[0, 0] += 0.5
    batch.obs["batch"] = np.roll(batch.obs["batch"], 7)
    for changed in (value, batch, adata[1:].copy(), adata[:, 1:].copy()):
        with pytest.raises(ValueError, match="data have changed"):
            step(changed)


def test_a_custom_regressor_has_to_be_passed_again():
    adata = agrn.datasets.simulate(60, 12, 4)
    agrn.tl.infer(adata, Ridge(2.0), importance="native")
    with pytest.raises(ValueError, match="pass it as `method`"):
        agrn.tl.significance(adata)
    with pytest.raises(ValueError, match="not the one"):
        agrn.tl.significance(adata, method=Ridge(3.0))
    agrn.tl.significance(adata, method=Ridge(2.0))
    assert agrn.get.edges(adata)["fdr"].is_monotonic_increasing


@pytest.mark.parametrize("options", [{}, {"memory_gib": 0, "n_candidates": 8}])
def test_explanations_rebuild_the_target_and_colour_a_umap(options):
    adata = agrn.datasets.simulate(500, 30, 10, noise=0.2)
    agrn.tl.infer(adata, **options)
    parts = agrn.tl.explain(adata, "G1", key_added="G1")
    np.testing.assert_allclose(parts.sum(axis=1) + parts.attrs["baseline"], adata.obs["G1_prediction"], atol=1e-5)
    target = adata.to_df()["G1"]
    assert (((target - target.mean()) / target.std() - parts.sum(axis=1)) ** 2).mean() < 0.3
    signs = adata.uns["gold"].query("target == 'G1'").set_index("source")["sign"]
    strongest = parts.columns[0]
    assert np.sign(parts[strongest].corr(adata.to_df()[strongest])) == signs[strongest]
    adata.obsm["X_umap"] = adata.X[:, :2]
    assert sc.pl.umap(adata, color=f"G1_{strongest}", show=False).get_title() == f"G1_{strongest}"


def compared(adata, **options):
    agrn.tl.infer(adata, groupby="group")
    return agrn.tl.compare(adata, *adata.uns["agrn"]["params"]["groups"], **options)


def test_rewired_edges_differ():
    adata = agrn.datasets.simulate(1200, 60, 10, n_groups=2, rewired=0.15)
    edges, regulators = compared(adata)
    rewired = pairs(adata.uns["rewired"])
    assert len(pairs(edges[edges["fdr"] < 0.05]) & rewired) > 0.6 * len(rewired)
    assert len(pairs(edges.head(8)) & rewired) >= 5
    assert regulators["regulator"][0] in set(adata.uns["rewired"]["source"])


@pytest.mark.parametrize("size", [400, 60])
def test_parts_of_one_group_do_not_differ_whatever_their_sizes_and_means(size):
    adata = agrn.datasets.simulate(800, 60, 10)
    adata.obs["group"] = np.where(np.arange(800) < size, "a", "b")
    adata.X[:size] += np.random.default_rng(0).normal(size=60).astype(np.float32)
    for table in compared(adata):
        assert not (table["fdr"] < 0.05).any()


def test_donors_are_permuted_whole():
    donors = [agrn.datasets.simulate(150, 30, 6, rng=seed) for seed in range(8)]
    adata = ad.concat(donors, label="donor", index_unique="-", merge="same")
    adata.obs["group"] = np.repeat(["a", "b"], 600)
    assert (compared(adata).edges["fdr"] < 0.05).sum() > 5
    assert (compared(adata, donor_key="donor").edges["fdr"] < 0.05).sum() <= 1
    with pytest.raises(ValueError, match="too few"):
        compared(adata[300:900].copy(), donor_key="donor")


def test_a_difference_within_every_donor_is_found():
    adata = agrn.datasets.simulate(1200, 40, 8, n_groups=2)
    adata.obs["donor"] = pd.Categorical(np.random.default_rng(0).integers(6, size=1200))
    edges = compared(adata, donor_key="donor").edges
    assert len(pairs(edges[edges["fdr"] < 0.05]) & pairs(adata.uns["rewired"])) >= 5
