"""How many edges pass a 5% false discovery rate where none should, and where many should."""

import numpy as np
from anndata import AnnData

import agrn_bridge as agrn

from ._common import save, seconds

SHAPE = (2000, 500, 50)
SEEDS = range(5)


def shuffled(seed: int) -> AnnData:
    adata = agrn.datasets.simulate(*SHAPE, rng=seed)
    adata.X = np.random.default_rng(seed).permuted(adata.X, axis=0)
    return adata


def independent(seed: int, n_batches: int) -> AnnData:
    n_cells, n_genes, n_regulators = SHAPE
    rng = np.random.default_rng(seed)
    batch = rng.integers(n_batches, size=n_cells)
    rates = rng.lognormal(-0.5, 1, n_genes) * rng.lognormal(0, 0.7, (n_batches, n_genes))[batch]
    counts = rng.poisson(rates * rng.lognormal(0, 0.8, (n_cells, 1)))
    return AnnData(counts, obs={"batch": batch.astype(str)}, var={"is_tf": np.arange(n_genes) < n_regulators})


def row(name: str, sets: list[AnnData], *, planted: bool = False, **options: object) -> dict[str, object]:
    passed, found, cost = [], [], []
    for adata in sets:
        inference = seconds(lambda adata=adata: agrn.tl.infer(adata, **options), repeats=2)
        cost.append(seconds(lambda adata=adata: agrn.tl.significance(adata), repeats=2) / inference)
        edges = agrn.get.edges(adata, max_fdr=0.05)
        passed.append(len(edges))
        if planted:
            found.append((agrn.scoring.label_edges(edges, adata.uns["gold"]) == "true").sum() / len(adata.uns["gold"]))
    return {
        "Data": name,
        "Edges that pass, in five data sets": ", ".join(f"{count:,}" for count in passed),
        "Planted edges that pass": f"{np.mean(found):.0%}" if planted else "",
        "Time over inference": f"{np.median(cost):.1f}",
    }


def main() -> None:
    simulate = agrn.datasets.simulate
    save(
        "calibration",
        [
            row("Shuffled", [shuffled(seed) for seed in SEEDS]),
            row("Independent counts, uneven depth", [independent(seed, 1) for seed in SEEDS]),
            row("The same in three declared batches", [independent(seed, 3) for seed in SEEDS], covariates="batch"),
            row("Planted network", [simulate(*SHAPE, rng=seed) for seed in SEEDS], planted=True),
            row("Planted network, counts", [simulate(*SHAPE, counts=True, rng=seed) for seed in SEEDS], planted=True),
        ],
    )


if __name__ == "__main__":
    main()
