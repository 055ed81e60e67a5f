"""The public functions, on data with a known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import jupyter_rr as rr

EXAMPLE = rr.datasets.classrooms()
GUTTMAN_DF = pd.DataFrame(np.arange(60)[:, None] % 6 > np.arange(5)).assign(
    classroom=np.arange(60) // 5
)


@pytest.fixture(scope="module")
def selection():
    return rr.select_scales(EXAMPLE.data, EXAMPLE.items, cluster="classroom", reverse="peer4")


@pytest.mark.parametrize("interval", ["wald", "range-preserving"])
@pytest.mark.parametrize("se_method", ["one-level", "koopman", "jackknife"])
def test_perfect_guttman_scale_has_h_of_one_and_is_selected(se_method, interval):
    settings = {"cluster": "classroom", "se_method": se_method, "interval": interval}
    fit = rr.fit_mokken(GUTTMAN_DF, range(5), **settings)
    assert (fit.H, fit.se, fit.interval) == (1, 0, (1, 1))
    assert not fit.persons["guttman_errors"].any()
    selection = rr.select_scales(GUTTMAN_DF, range(5), **settings)
    assert (selection.assignment == 1).all(axis=None)
    assert "significantly above 0" in selection.explain(0)


def test_perfect_guttman_scale_has_transposed_h_of_one():
    assert pytest.approx(1) == rr.check_item_ordering(GUTTMAN_DF, range(5)).HT


def test_weak_and_reversed_items_are_unscalable():
    selection = rr.select_scales(EXAMPLE.data, EXAMPLE.items, cluster="classroom")
    assert selection.members(0) == EXAMPLE.weak + EXAMPLE.reversed
    assert list(selection.against) == EXAMPLE.reversed


def test_simulated_scales_are_recovered_after_reversal(selection):
    assert [selection.members(1), selection.members(2)] == list(EXAMPLE.scales.values())
    assert not selection.against


def test_selected_scale_equals_separate_fit(selection):
    items = selection.members(2)
    fit = rr.fit_mokken(EXAMPLE.data, items, cluster="classroom", reverse="peer4")
    names = ["H", "se", "icc", "F", "ms", "alpha", "lambda2"]
    assert_allclose(selection.scales.loc[2, names].tolist(), [getattr(fit, name) for name in names])
    assert_allclose(selection.items.loc[items, "se"], fit.items["se"])
    assert selection.persons["score_2"].equals(fit.persons["score"])


@pytest.fixture(scope="module")
def grouped_df():
    """The example with a further cluster column that is unrelated to the responses."""
    return EXAMPLE.data.assign(arbitrary_group=np.arange(len(EXAMPLE.data)) % 30)


def test_two_step_reports_one_level_errors_without_intraclass_correlation(grouped_df):
    items = EXAMPLE.scales["Teachers"]
    selection = rr.select_scales(grouped_df, items, cluster="arbitrary_group", two_step=True)
    one_level = rr.fit_mokken(grouped_df, items)
    assert selection.scales.loc[1, "p"] > 0.05
    assert_allclose(selection.scales.loc[1, ["lower", "upper"]].tolist(), one_level.interval)
    assert_allclose(selection.items["se"], one_level.items["se"])
    assert "so the errors are one-level" in selection.summary()[1]


@pytest.mark.parametrize(("cluster", "two_step"), [("classroom", True), ("arbitrary_group", False)])
def test_two_level_errors_are_kept_otherwise(grouped_df, cluster, two_step):
    items = EXAMPLE.scales["Teachers"]
    selection = rr.select_scales(grouped_df, items, cluster=cluster, two_step=two_step)
    assert selection.scales.loc[1, "se_method"] == "jackknife"
