from itertools import combinations

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import ArrowStyle, FancyArrowPatch

import agrn_bridge as agrn
from agrn_bridge.pl._style import BLUE, VERMILION

matplotlib.use("agg")
ODD = r"$\notmath{$"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def adata():
    data = agrn.datasets.simulate(150, 60, 10)
    agrn.tl.infer(data, n_jobs=1)
    agrn.tl.infer(data, "pearson", key_added="pearson", n_jobs=1)
    return data


def arrows(ax):
    """Each arrow, by the genes nearest to its ends."""
    names, places = [text.get_text() for text in ax.texts], np.array([text.get_position() for text in ax.texts])
    ax.figure.canvas.draw()
    found = {}
    for arrow in ax.findobj(FancyArrowPatch):
        ends = arrow._path_original.vertices[[0, -1]]
        found[tuple(names[np.linalg.norm(places - end, axis=1).argmin()] for end in ends)] = arrow
    return found


def test_arrows_show_direction_sign_and_truth():
    edges = pd.DataFrame({"source": [*"AAB"], "target": [*"BCC"], "weight": [3, 2, 1], "sign": [1, -1, 1]})
    drawn = arrows(agrn.pl.network(edges, show=False))
    assert {pair: to_hex(arrow.get_edgecolor()).upper() for pair, arrow in drawn.items()} == {
        ("A", "B"): BLUE,
        ("A", "C"): VERMILION,
        ("B", "C"): BLUE,
    }
    assert isinstance(drawn["A", "C"].get_arrowstyle(), ArrowStyle.BracketB)
    gold = pd.DataFrame({"source": [*"AB"], "target": [*"CA"]})
    drawn = arrows(agrn.pl.network(edges, gold=gold, show=False))
    assert [pair for pair, arrow in drawn.items() if to_hex(arrow.get_edgecolor()).upper() == BLUE] == [("A", "C")]


def test_a_complete_gold_standard_leaves_no_edge_unknown():
    adata = agrn.datasets.simulate(100, 20)
    agrn.tl.infer(adata, regulators=adata.var_names)

    def legend():
        ax = agrn.pl.network(adata, gold=adata.uns["gold"], show=False)
        return {text.get_text() for text in ax.get_legend().texts}

    assert "unknown" in legend()
    adata.uns["universe"] = "all"
    assert legend() & {"true", "false", "unknown"} == {"true", "false"}


@pytest.mark.parametrize("top", [20, 500])
def test_labels_do_not_overlap(adata, top):
    ax = agrn.pl.network(adata, top=top, show=False)
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    edges = agrn.get.edges(adata, top=top)
    assert len(boxes) == len({*edges["source"], *edges["target"]})
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert min(text.get_fontsize() for text in ax.texts) >= 8


def test_undirected_edges_have_one_line_and_no_head(adata):
    drawn = agrn.pl.network(adata, key="pearson", top=40, show=False).findobj(FancyArrowPatch)
    edges = agrn.get.edges(adata, key="pearson", top=40)
    assert len(drawn) == len(set(map(frozenset, zip(edges["source"], edges["target"], strict=True))))
    assert all(isinstance(arrow.get_arrowstyle(), ArrowStyle.Curve) for arrow in drawn)


def test_neighbourhood_draws_on_the_users_axes(adata):
    _, ax = plt.subplots()
    assert agrn.pl.neighbourhood(adata, "TF5", top=8, ax=ax) is ax
    edges = agrn.get.edges(adata).query("source == 'TF5' or target == 'TF5'").head(8)
    assert set(arrows(ax)) == set(zip(edges["source"], edges["target"], strict=True))
    with pytest.raises(ValueError, match="'tf5'"):
        agrn.pl.neighbourhood(adata, "tf5")


def test_curves_and_bars_agree_with_evaluate(adata):
    scores = [agrn.tl.evaluate(adata, key=key) for key in ("agrn", "pearson")]
    _, roc = agrn.pl.curves(adata, show=False)
    auroc, aupr = agrn.pl.comparison(adata, show=False)[0]
    for i, score in enumerate(scores):
        assert np.trapezoid(*roc.lines[i].get_data()[::-1]) == pytest.approx(score.auroc)
        assert (auroc.patches[i].get_width(), aupr.patches[i].get_width()) == (score.auroc, score.aupr)


def test_comparison_of_a_table_has_a_row_per_data_set():
    scores = pd.DataFrame({"dataset": [*"xxxy"], "method": [*"aaba"], "aupr": [0.1, 0.3, 0.4, 0.5]})
    x, y = agrn.pl.comparison(scores, metrics="aupr", show=False)[:, 0]
    assert [text.get_text().strip() for text in (*x.texts, *y.texts)] == ["0.200", "0.400", "0.500", "not run"]


@pytest.mark.parametrize(("directed", "shared"), [(True, 1), (False, 2)])
def test_overlap_counts_common_edges(directed, shared):
    one = pd.DataFrame({"source": [*"ABCD"], "target": [*"BCDE"], "weight": [4, 3, 2, 1]})
    two = pd.DataFrame({"source": [*"DACC"], "target": [*"EBBD"], "weight": [4, 3, 2, 1]})
    ax = agrn.pl.overlap({"one": one, "two": two}, top=3, directed=directed, show=False)
    assert ax.images[0].get_array().tolist() == [[3, shared], [shared, 3]]


def test_shap_summary_colours_by_expression():
    data = agrn.datasets.simulate(200, 12, 4)
    data.X[:, -1] = -2 * data.X[:, 0] + 0.1 * data.X[:, -1]
    data.var_names = [ODD, *data.var_names[1:-1], "$y$"]
    agrn.tl.infer(data, n_jobs=1)
    ax = agrn.pl.shap_summary(data, "$y$", top=1, show=False)
    ax.figure.canvas.draw()
    dots = ax.collections[0]
    assert np.corrcoef(dots.get_offsets()[:, 0], dots.get_array())[0, 1] < -0.8


def test_dollars_stay_text():
    edges = pd.DataFrame({"source": [ODD, ODD, "B"], "target": [*"BCC"], "weight": [3, 2, 1]})
    results, gold = {ODD: edges, "_b": edges}, edges.head(1)
    network = agrn.pl.network(edges, show=False)
    curves = agrn.pl.curves(results, gold, kind="pr", universe="all", show=False)
    bars = agrn.pl.comparison(results, gold, universe="all", show=False)[0, 0]
    for ax in (network, curves, bars, agrn.pl.overlap(results, show=False)):
        ax.figure.canvas.draw()  # raises if the name is taken for mathematics
    assert len(curves.get_legend().texts) == 2


def test_refusals(adata):
    with pytest.raises(ValueError, match="At most 2,000"):
        agrn.pl.network(adata, top=5000)
    with pytest.raises(ValueError, match="no edge to draw"):
        agrn.pl.network(adata, min_weight=1e9)
    with pytest.raises(ValueError, match="Choose one with `group`"):
        agrn.pl.network(agrn.get.edges(adata, top=2).assign(group=["a", "b"]))
