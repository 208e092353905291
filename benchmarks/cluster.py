"""A dask cluster of two processes on this machine, beside two threads."""

import distributed
import joblib

import agrn_bridge as agrn

from ._common import save, seconds

RUN_SECONDS = 64


def main() -> None:
    adata = agrn.datasets.simulate(800, 1000, 200)

    def infer(n_trees: int) -> float:
        return seconds(lambda: agrn.tl.infer(adata, "genie3", n_trees=n_trees, n_jobs=2))

    infer(1)
    n_trees = round(RUN_SECONDS * 80 / (infer(100) - infer(20)))
    threads, expected = infer(n_trees), agrn.get.edges(adata)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        workers = infer(n_trees)
    row = {
        "GENIE3 on 800 x 1,000": f"{n_trees} trees",
        "Threads (s)": f"{threads:.1f}",
        "Cluster (s)": f"{workers:.1f}",
        "Overhead": f"{workers / threads - 1:.0%}",
        "Same edges": "yes" if agrn.get.edges(adata).equals(expected) else "NO",
    }
    save("cluster", [row])


if __name__ == "__main__":
    main()
