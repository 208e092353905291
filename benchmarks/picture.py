"""The README's picture: the best edges of a simulated network, marked true or false."""

import matplotlib.pyplot as plt

import agrn_bridge as agrn

from ._common import FIGURES


def main() -> None:
    adata = agrn.datasets.simulate(60, 30, 7, noise=1, rng=4)  # few, noisy samples, so that mistakes show
    adata.uns["universe"] = "all"
    agrn.tl.infer(adata)
    figure, ax = plt.subplots(figsize=(7.5, 4.6), layout="constrained")
    agrn.pl.network(adata, top=34, gold=adata.uns["gold"], ax=ax)
    figure.savefig(FIGURES / "network.png", dpi=110, bbox_inches="tight", metadata={"Software": None})


if __name__ == "__main__":
    main()
