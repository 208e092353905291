"""What time, knockouts, a consensus and the hub step add, on DREAM4 and BEELINE."""

import numpy as np
from anndata import AnnData

import agrn_bridge as agrn

from ._cache import reference_cache
from ._common import save

SERIES = {"time_key": "time", "series_key": "series"}
KNOCKOUTS = SERIES | {"perturbation_key": "perturbed"}
DREAM4 = [
    ("Multifactorial", "the default", "multifactorial", {}),
    (
        "Multifactorial",
        '`["additive", "agrn"]`, `hubs=True`',
        "multifactorial",
        {"method": ["additive", "agrn"], "hubs": True},
    ),
    ("Time series", "the default, without time", "timeseries", {}),
    ("Time series", "the default", "timeseries", SERIES),
    ("Time series and knockouts", "the default", ["timeseries", "knockouts"], KNOCKOUTS),
    ("Time series and knockouts", "the default, `hubs=True`", ["timeseries", "knockouts"], KNOCKOUTS | {"hubs": True}),
]


def scores(sets: list[AnnData], protocol: str, **options: object) -> str:
    figures = [agrn.tl.evaluate(agrn.tl.infer(adata, copy=True, **options), protocol=protocol) for adata in sets]
    return " / ".join(f"{np.mean([figure[name] for figure in figures]):.3f}" for name in ("aupr", "auroc"))


def main() -> None:
    with reference_cache():
        rows: list[dict[str, object]] = []
        for data, call, experiments, options in DREAM4:
            sets = [agrn.datasets.dream4(number, experiments=experiments) for number in range(1, 6)]
            rows.append({"Data": data, "Call": call, "AUPR / AUROC": scores(sets, "dream4", **options)})
        save("designs_dream4", rows)
        rows = []
        for name in ("GSD", "dyn-BF", "dyn-LI"):
            sets = [agrn.datasets.beeline(name)]
            without, given = scores(sets, "beeline"), scores(sets, "beeline", time_key="time")
            rows.append({"AUPR / AUROC": name, "Without time": without, "With pseudotime": given})
        save("designs_beeline", rows)


if __name__ == "__main__":
    main()
