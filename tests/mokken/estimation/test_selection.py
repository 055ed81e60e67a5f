"""The tests and the log of the item selection."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import stats

import jupyter_rr as rr
from tests.mokken.cases import ITEMS, load_classrooms


def test_log_has_bonferroni_levels_and_t_critical_values():
    log = rr.select_scales(load_classrooms(), ITEMS, 0, cluster="classroom").steps
    assert_allclose(log["level"], 0.05 / np.cumsum([15, 4, 3, 2, 1]))
    assert_allclose(log["critical"], stats.t.isf(log["level"], 24))


def test_pair_significantly_below_bound_starts_no_scale():
    selection = rr.select_scales(load_classrooms(), ITEMS, 0.95)
    start = selection.steps.loc[0]
    assert start["z"] < -start["critical"]
    assert not selection.assignment.any(axis=None)


def test_pair_without_guttman_errors_by_chance_starts_no_scale():
    df = pd.DataFrame({"easy": np.arange(200) >= 5, "hard": np.arange(200) >= 195})
    assert rr.fit_mokken(df, ["easy", "hard"]).interval == (1, 1)
    selection = rr.select_scales(df, ["easy", "hard"])
    assert not selection.assignment.any(axis=None)
    assert "no pair" in selection.explain("easy")
    assert all(chart.to_dict() for chart in selection.charts().values())
