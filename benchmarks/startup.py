"""What a user waits for before any science, and for getters on a large result."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import agrn_bridge as agrn

from ._common import save, seconds

FIRST_CALL = "import agrn_bridge as agrn; agrn.tl.infer(agrn.datasets.simulate(), {!r}, n_jobs=1, **{})"


def python(code: str, **environment: str) -> None:
    subprocess.run([sys.executable, "-c", code], env=os.environ | environment, check=True, capture_output=True)


def main() -> None:
    command = [Path(sys.executable).with_name("agrn"), "--help"]
    figures = {
        "`agrn --help`": seconds(partial(subprocess.run, command, check=True, capture_output=True), 5),
        "`import anndata`": seconds(partial(python, "import anndata"), 5),
        "`import anndata, agrn_bridge`": seconds(partial(python, "import anndata, agrn_bridge"), 5),
    }
    for method, options in (("additive", {}), ("agrn", {"n_trees": 10})):
        with tempfile.TemporaryDirectory() as cache:
            run = partial(python, FIRST_CALL.format(method, options), NUMBA_CACHE_DIR=cache)
            figures[f"A small `{method}` script, on a fresh install"] = seconds(run)
            figures[f"A small `{method}` script, later"] = seconds(run, 2)

    adata = agrn.tl.infer(agrn.datasets.simulate(30, 5001, 1000), "pearson", copy=True)
    for name, call in {
        "get.edges()": agrn.get.edges,
        "get.edges(top_per_target=10)": partial(agrn.get.edges, top_per_target=10),
        "get.adjacency()": agrn.get.adjacency,
        "get.regulons()": agrn.get.regulons,
        "get.regulators()": agrn.get.regulators,
        "tl.evaluate()": agrn.tl.evaluate,
    }.items():
        figures[f"`{name}` on 5 million edges"] = seconds(partial(call, adata), 2)
    save("startup", [{"Wait": what, "Seconds": f"{took:.2f}"} for what, took in figures.items()])


if __name__ == "__main__":
    main()
