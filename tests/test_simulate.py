import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import agrn_bridge as agrn
from agrn_bridge.datasets import _assay, _simulate, simulate


def correlation(sources, targets, edges):
    return stats.pearsonr(sources[edges.source].to_numpy(), targets[edges.target].to_numpy()).statistic


def test_the_planted_edges_and_their_signs_show_in_the_data():
    adata = simulate(2000, 100, unregulated=0.25)
    gold, values = adata.uns["gold"], adata.to_df()
    assert (np.sign(correlation(values, values, gold)) == gold.sign).mean() > 0.9
    assert adata.var["is_tf"][gold.source].all()
    assert adata.var["is_tf"][gold.target].any()
    assert not gold.duplicated(["source", "target"]).any()
    noise = adata.var.query("~is_tf and ~regulated").index
    assert len(noise) == 20
    assert np.abs(values.corr().loc[noise].drop(columns=noise)).max(axis=None) < 0.1
    assert (adata.X % 1 != 0).mean() > 0.99


def test_regulation_saturates():
    adata = simulate(1000, 2, noise=0)
    assert abs(stats.spearmanr(adata.X)[0]) > 0.9999
    assert abs(np.corrcoef(adata.X.T)[0, 1]) < 0.99


def test_a_seed_fixes_the_data_and_the_network_across_designs():
    assert np.array_equal(simulate().X, simulate().X)
    assert not simulate().uns["gold"].equals(simulate(rng=1).uns["gold"])
    assert simulate().uns["gold"].equals(simulate(40, counts=True, n_series=4, n_perturbed=2, n_batches=2).uns["gold"])


def test_counts_are_poisson():
    rates = np.array([0.05, 0.9, 6], np.float32)
    counts = _assay._poisson(rates[:, None].repeat(100_000, axis=1), np.random.default_rng(0)).toarray()
    for value in range(4):
        assert (counts == value).mean(axis=0) == pytest.approx(stats.poisson.pmf(value, rates), abs=0.005)


def test_sparse_counts_come_in_chunks_and_keep_their_signal(monkeypatch):
    monkeypatch.setattr(_simulate, "_VALUES_PER_CHUNK", 1 << 18)
    tracemalloc.start()
    adata = simulate(30_000, 300, 30, counts=True, density=0.05, n_batches=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 30_000 * 300 * 0.7
    assert sparse.issparse(adata.X)
    assert adata.X.nnz / np.prod(adata.shape) == pytest.approx(0.05, rel=0.1)
    assert stats.variation(np.asarray(adata.X.sum(axis=1)).ravel()) > 0.35
    agrn.tl.infer(adata, "pearson")
    confounded = agrn.tl.evaluate(adata)
    agrn.tl.infer(adata, "pearson", covariates="batch")
    assert agrn.tl.evaluate(adata).aupr > max(confounded.aupr, 4 * confounded.density)


def test_regulators_lead_their_targets_in_time():
    adata = simulate(3000, n_series=7, uneven_steps=True)
    steps = adata.obs.groupby("series", observed=True)["time"].diff()
    assert set(steps.dropna()) == {0.5, 1, 2}
    later, gold, values = np.flatnonzero(steps.notna()), adata.uns["gold"], adata.to_df()
    before, after = values.iloc[later - 1], values.iloc[later]
    assert (np.abs(correlation(before, after, gold)) > np.abs(correlation(after, before, gold))).mean() > 0.85


def test_knockouts_move_their_targets():
    adata = simulate(2000, n_perturbed=4, controls=0.2)
    values, gold = adata.to_df(), adata.uns["gold"]
    shifts = values.groupby(adata.obs["perturbed"], observed=True).mean() - values[adata.obs["perturbed"].isna()].mean()
    assert adata.obs["perturbed"].value_counts(dropna=False).tolist() == [400] * 5
    assert all(shifts.loc[gene, gene] < -1.5 for gene in shifts.index)
    direct = gold[gold.source.isin(shifts.index)]
    assert np.mean([shifts.loc[edge.source, edge.target] * edge.sign < 0 for edge in direct.itertuples()]) > 0.85


def test_rewired_edges_act_in_their_own_group():
    adata = simulate(4000, n_groups=2)
    rewired, values = adata.uns["rewired"], adata.to_df()
    assert len(pd.merge(rewired, adata.uns["gold"])) == len(rewired) > 10
    for group, edges in rewired.groupby("group", observed=True):
        own, other = values[adata.obs["group"] == group], values[adata.obs["group"] != group]
        assert (edges.sign * (correlation(own, own, edges) - correlation(other, other, edges)) > 0.1).mean() > 0.85


@pytest.mark.parametrize(
    "options",
    [{"n_regulators": 51}, {"density": 0.1}, {"n_perturbed": 11}, {"uneven_steps": True}, {"unregulated": 2}],
)
def test_bad_arguments(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        simulate(**options)
