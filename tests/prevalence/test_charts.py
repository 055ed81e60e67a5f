import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import jupyter_rr as rr
from jupyter_rr.prevalence.charts.cell import plot_loadings, plot_profiles
from jupyter_rr.prevalence.charts.overview import highlight_cell, plot_groups, plot_position
from jupyter_rr.prevalence.charts.position_models import plot_model
from jupyter_rr.results.images import render_chart_svg


def build_table(groups, scales):
    cells = pd.MultiIndex.from_product([groups, scales], names=["group", "scale"]).to_frame(False)
    prevalence = np.linspace(0.02, 0.2, len(cells))
    return cells.assign(
        position=np.tile(np.arange(len(scales), dtype=float), len(groups)),
        prevalence=prevalence,
        lower=prevalence / 2,
        upper=prevalence * 2,
        verdict="detected",
        passed=prevalence < 0.19,
    )


@pytest.fixture(scope="module")
def result():
    scale = rr.datasets.simulate_scale(500, 6, n_negative=2, weight_spread=0.5)
    return rr.fit_random_responders(scale.data, scale.items, weight="weight")


@pytest.mark.parametrize(("group_count", "scale_count"), [(1, 1), (1, 11), (3, 1), (3, 4), (9, 12)])
@pytest.mark.parametrize("plot", [plot_position, plot_groups])
def test_overview_draws_each_cell_in_percent(plot, group_count, scale_count):
    table = build_table(
        [f"g{i}" for i in range(group_count)], [f"s{i}" for i in range(scale_count)]
    )
    assert "(%)" in render_chart_svg(plot(table))
    chart_tables = highlight_cell(plot.build_figure(table), ("g0", "s0")).tables
    merged = chart_tables["cells"].merge(table, on=["group", "scale"], suffixes=("", "_expected"))
    assert len(merged) == len(table)
    for name in ("prevalence", "lower", "upper"):
        np.testing.assert_allclose(merged[name], 100 * merged[f"{name}_expected"], atol=0.0051)
    assert (merged["checks"] == "pass").tolist() == merged["passed"].tolist()
    assert chart_tables["selected_cell"][["group", "scale"]].to_numpy().tolist() == [["g0", "s0"]]


@pytest.mark.parametrize(
    ("positions", "expected"),
    [([0.0, 1.0, 0.0, 1.0], {"0 · x", "1 · y"}), ([0.0, 1.0, 1.0, 0.0], {"0", "1"})],
)
def test_position_label_names_scale_only_if_all_groups_share_it(positions, expected):
    table = build_table(["a", "b"], ["x", "y"]).assign(position=positions)
    assert set(plot_position.build_figure(table).tables["cells"]["slot"]) == expected


@pytest.mark.parametrize("plot", [plot_position, plot_groups])
def test_labels_are_escaped_and_absent_from_spec(plot):
    labels = ["a.b[0]", "<b>", "日本'", "constructor"]
    table = build_table(labels, labels)
    svg = render_chart_svg(plot(table))
    assert all(label in svg for label in ("a.b[0]", "&lt;b&gt;", "日本'", "constructor"))
    assert "<b>" not in svg
    assert "a.b" not in plot.build_figure(table).to_spec()


def test_cell_charts_can_be_concatenated(result):
    charts = result.charts()
    svg = render_chart_svg(
        (charts["comparison"] | charts["posterior"]) & (charts["loadings"] | charts["profiles"])
    )
    for text in ("Weight-adjusted BIC", "Posteriors", "Loadings", "Regular", result.items.index[0]):
        assert text in svg


def test_loadings_chart_has_absolute_values_signs_and_cutoff(result):
    tables = plot_loadings.build_figure(result.items, 0.45).tables
    np.testing.assert_allclose(tables["items"]["size"], result.items["loading"].abs())
    assert (tables["items"]["sign"] == "negative").sum() == 2
    assert tables["cutoff"]["value"].tolist() == [0.45]


def test_profile_bars_span_100_percent_from_class_offset(result):
    segments = plot_profiles.build_figure(result.profiles).tables["segments"]
    bars = segments.assign(right=segments["left"] + segments["share"]).groupby(["class", "item"])
    np.testing.assert_allclose(bars["left"].min(), [108] * 6 + [0] * 6, atol=0.02)
    np.testing.assert_allclose(bars["right"].max(), [208] * 6 + [100] * 6, atol=0.02)


def test_position_10_has_no_exponent_and_long_row_labels_keep_both_ends():
    cells = pd.DataFrame({"group": "A", "scale": "S", "position": range(11), "prevalence": 5.0})
    lines = cells[["position"]].assign(version="", marked=False, estimate=5.0, lower=4.0, upper=6.0)
    assert ">10</text>" in render_chart_svg(plot_model(cells.assign(used=True, length=0), lines))
    groups = [f"Schools of the northern districts, wave {number}" for number in (15, 16)]
    svg = render_chart_svg(plot_groups(build_table(groups, ["S"])))
    assert all(f"wave {number}</text>" in svg for number in (15, 16))


def test_fit_imports_no_chart_library_and_charts_import_no_widgets():
    script = """
import sys, jupyter_rr as rr
scale = rr.datasets.simulate_scale(100, 4)
result = rr.fit_random_responders(scale.data, scale.items)
repr(result)
assert not {"altair", "ipywidgets", "anywidget", "vl_convert"} & set(sys.modules)
result.charts()
assert not {"vl_convert", "jupyter_rr.plotting.widget"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
