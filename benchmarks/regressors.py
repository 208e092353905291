"""The AGRN paper's comparison of seven regressors, and of SHAP against impurity, on DREAM4's multifactorial networks.

To keep it short, every method is fitted and scored on every third target only.
"""

import warnings

import numpy as np
from anndata import AnnData
from lightgbm import LGBMRegressor
from sklearn.ensemble import AdaBoostRegressor
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import agrn_bridge as agrn
from agrn_bridge.methods import Consensus, ExtraTrees, Method, RandomForest, Regressor, Svr

from ._common import panel_set, save

METHODS = {  # ranked in the model's own way, and by SHAP
    "Decision tree": [Regressor(estimator=DecisionTreeRegressor(), importance=way) for way in ("native", "shap")],
    "Random forest": [RandomForest(importance=way) for way in ("impurity", "shap")],
    "Extra trees": [ExtraTrees(importance=way) for way in ("impurity", "shap")],
    "XGBoost": [Regressor(estimator=XGBRegressor())],
    "LightGBM": [Regressor(estimator=LGBMRegressor(verbose=-1), importance=way) for way in ("native", "shap")],
    "AdaBoost": [Regressor(estimator=AdaBoostRegressor())],
    "Linear SVR": [Svr()],
}


def score(adata: AnnData, method: Method) -> tuple[float, float]:
    targets = adata.var_names[::3]
    agrn.tl.infer(adata, Consensus(methods=(method,)), targets=targets)  # scaled per target, as a member of AGRN is
    weights = agrn.get.adjacency(adata).stack()
    weights = weights[[source != target for source, target in weights.index]]
    true = weights.index.isin(adata.uns["gold"].set_index(["source", "target"]).index)
    return average_precision_score(true, weights), roc_auc_score(true, weights)


def main() -> None:
    warnings.filterwarnings("ignore", "X does not have valid feature names")  # LightGBM makes names up
    networks = [panel_set(f"dream4_{number}") for number in range(1, 6)]
    rows = []
    for name, methods in METHODS.items():
        rows.append({"Regressor": name})
        for column, method in zip(("Own importance", "SHAP"), methods, strict=False):
            aupr, auroc = np.mean([score(adata, method) for adata in networks], axis=0)
            rows[-1][f"{column}: AUPR / AUROC"] = f"{aupr:.3f} / {auroc:.3f}"
    save("regressors", rows)


if __name__ == "__main__":
    main()
