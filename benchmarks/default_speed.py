"""The default method beside rustscenic's GRNBoost2, from small real sets to an atlas."""

import multiprocessing
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import anndata as ad
import pandas as pd
import scanpy as sc

import agrn_bridge as agrn

from ._common import REAL_SETS, panel_set, save, seconds
from ._tree_peers import THREADS
from .grnboost2 import peer

SLICE_CELLS = 600


def normalised(counts: ad.AnnData) -> ad.AnnData:
    with warnings.catch_warnings(action="ignore"):
        return sc.pp.log1p(sc.pp.normalize_total(counts, copy=True), copy=True)


def run_peer(adata: ad.AnnData) -> tuple[float, pd.DataFrame]:
    table, start = adata.to_df(), time.perf_counter()
    edges = peer(table, list(adata.var_names[adata.var["is_tf"]]), 777)
    return time.perf_counter() - start, edges.set_axis(["source", "target", "weight"], axis=1)


def row(name: str, ours: float, theirs: float, **more: str) -> dict[str, object]:
    return {
        "Data": name,
        "Ours (s)": f"{ours:,.2f}",
        "Peer (s)": f"{theirs:,.1f}",
        "Times faster": f"{theirs / ours:,.0f}",
    } | more


def side_by_side(name: str, adata: ad.AnnData) -> dict[str, object]:
    ours = seconds(lambda: agrn.tl.infer(adata, n_jobs=THREADS), repeats=3)
    theirs, edges = run_peer(adata)
    results = adata, edges.sort_values("weight", ascending=False)
    precision = [f"{agrn.tl.evaluate(result, adata.uns['gold'], universe='gold').aupr:.3f}" for result in results]
    return row(name, ours, theirs, **dict(zip(("Our AUPR", "Peer's AUPR"), precision, strict=True)))


def write_counts(path: Path, n_cells: int) -> None:
    agrn.datasets.simulate(n_cells, 20_000, 1600, counts=True, density=0.05, rng=1).write_h5ad(path)


def large_run(path: Path, listed: bool) -> tuple[float, float, float]:
    """Seconds, the process's peak GiB with the data, and the share of the top 5,000 edges that are true."""
    adata = ad.read_h5ad(path)
    agrn.tl.infer(agrn.datasets.simulate(counts=True))
    regulators = "is_tf" if listed else adata.var_names
    took = seconds(lambda: agrn.tl.infer(adata, regulators=regulators, n_jobs=THREADS))
    labels = agrn.scoring.label_edges(agrn.get.edges(adata, top=5000), adata.uns["gold"])
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, (labels == "true").mean()


def in_new_process(function: Any, *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    large = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cells.h5ad")
        for n_cells, listed in ((10_000, False), (100_000, True)):
            in_new_process(write_counts, path, n_cells)
            took, memory, true = in_new_process(large_run, path, listed)
            large.append(
                {
                    "20,000 genes, 5% non-zero": f"{n_cells:,} cells, {'1,600 regulators' if listed else 'no list'}",
                    "Seconds": f"{took:.0f}",
                    "Peak GiB, with the data": f"{memory:.1f}",
                    "True among the top 5,000": f"{true:.0%}",
                }
            )
        piece = normalised(ad.read_h5ad(path, backed="r")[:SLICE_CELLS].to_memory())
    save("default_large", large)
    piece = piece[:, piece.var["is_tf"]].copy()
    scaled = run_peer(piece)[0] * (100_000 / piece.n_obs) * (20_000 / piece.n_vars)

    rows = [side_by_side(name, panel_set(name)) for name in REAL_SETS]
    cells = normalised(agrn.datasets.simulate(20_000, 700, 500, counts=True, density=0.5, rng=1))
    rows.append(side_by_side("20,000 cells x 700 genes, 500 regulators, half zeros", cells))
    rows.append(row("100,000 cells x 20,000 genes, 1,600 regulators (peer scaled up)", took, scaled))
    save("default_speed", rows)


if __name__ == "__main__":
    main()
