"""AGRN at its defaults on the five DREAM4 multifactorial networks, ranked by SHAP and by impurity."""

import pandas as pd

import agrn_bridge as agrn

from ._cache import reference_cache
from ._common import save


def scores(importance: str) -> list[str]:
    """AUPR / AUROC by the challenge's rule, for each network and for their mean."""
    figures = []
    for number in range(1, 6):
        adata = agrn.datasets.dream4(number)
        agrn.tl.agrn(adata, importance=importance)
        figures.append(agrn.tl.evaluate(adata, protocol="dream4")[["aupr", "auroc"]].astype(float))
    return [f"{aupr:.3f} / {auroc:.3f}" for aupr, auroc in [*figures, pd.DataFrame(figures).mean()]]


def main() -> None:
    columns = [*(f"Network {number}" for number in range(1, 6)), "Mean"]
    with reference_cache():
        rows = [
            {"AUPR / AUROC": f'`importance="{importance}"`', **dict(zip(columns, scores(importance), strict=True))}
            for importance in ("shap", "impurity")
        ]
    save("agrn_accuracy", [*rows, {"AUPR / AUROC": "As the paper reports", "Mean": "0.225 / 0.785"}])


if __name__ == "__main__":
    main()
