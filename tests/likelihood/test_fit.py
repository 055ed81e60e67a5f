import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import jupyter_rr as rr
from jupyter_rr.likelihood.estimation import item_summaries

SHARED = Path(__file__).parents[3] / "shared"


def fit_timed_test(test, **settings):
    return rr.fit_response_likelihood(test.data, test.scores, test.times, "gender", **settings)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the PISA data in ../shared are absent")
def test_pisa_agrees_with_mirt():
    reference = json.loads((SHARED / "reference" / "response-likelihood.json").read_text())
    df = pd.read_csv(SHARED / "data" / reference["data"])
    result = rr.fit_response_likelihood(df, df.columns[1:13], df.columns[13:])
    assert result.loglik == pytest.approx(reference["loglik"], abs=0.01)
    assert_allclose(result.items[["a", "b"]].T, [reference["a"], reference["b"]], atol=0.005)
    assert_allclose(result.items["r"], reference["cor_log_time_likelihood"], atol=0.002)
    assert result.n - result.n_without_ability == reference["finite_ml"]
    expected_abilities = np.array(reference["theta_ml_first_10"], dtype=float)
    assert_allclose(result.persons["ability"][:10].fillna(-np.inf), expected_abilities, atol=0.002)


@pytest.mark.parametrize("method", ["ml", "wle", "eap"])
def test_partial_credit_errors_and_abilities_agree_with_mirt(
    r_reference, small_test, fit_small_test, method
):
    df, reference = r_reference
    result = fit_small_test(df.join(small_test.data[small_test.times]), ability=method)
    assert result.loglik == pytest.approx(reference["loglik"], abs=0.01)
    for table, name in [("items", "a"), ("items", "a_se"), ("steps", "b"), ("steps", "b_se")]:
        assert_allclose(getattr(result, table)[name], reference[name], atol=0.001)
    expected = pd.DataFrame(reference[method]).apply(pd.to_numeric, errors="coerce")
    actual = result.persons[["ability", "ability_se"]][:10]
    assert_allclose(actual, expected.where(np.isfinite(expected)), atol=0.002)
    assert (result.n_without_ability > 0) == (method == "ml")


def test_true_parameters_are_recovered():
    test = rr.datasets.simulate_timed_test(4000, 15, guessers=0, dif_items=0, partial_credit=3)
    result = fit_timed_test(test)
    for name in "ab":
        assert (
            (result.items[name] - test.items[name]) / result.items[f"{name}_se"]
        ).abs().max() < 3
    time_difference = result.tests.loc["centred_log_time: mean difference"]
    assert time_difference["lower"] < 0.12 < time_difference["upper"]


def test_item_types_are_compared_by_analysis_of_variance(small_test, fit_small_test):
    result = fit_small_test(item_types=dict(zip(small_test.scores, "aabbbccc", strict=True)))
    anova = stats.f_oneway(*np.split(result.items["r"].to_numpy(), [2, 5]))
    assert result.relations.loc["r against item type", "p"] == pytest.approx(anova.pvalue)


@pytest.mark.parametrize(
    ("time_slope", "lower", "upper"), [(0.15, -1, -0.7), (0, -0.4, 0.4), (-0.15, 0.7, 1)]
)
def test_trend_with_difficulty_follows_from_ability_alone(time_slope, lower, upper):
    result = fit_timed_test(
        rr.datasets.simulate_timed_test(guessers=0, dif_items=0, time_on_ability=time_slope)
    )
    assert lower < result.relations.loc["r against difficulty", "r"] < upper


def test_weight_of_two_equals_repeated_row(small_test, fit_small_test):
    weighted = fit_small_test(small_test.data.assign(w=[2, 1] * 200), weight="w")
    repeated = fit_small_test(pd.concat([small_test.data, small_test.data[::2]]))
    columns = ["a", "b", "r", "time_difference", "effort", "accuracy_rapid"]
    assert_allclose(weighted.items[columns], repeated.items[columns], atol=1e-3)
    assert_allclose(weighted.dif.items["delta"], repeated.dif.items["delta"])


def test_copies_within_a_cluster_add_no_precision(small_test, fit_small_test):
    original = fit_small_test(cluster="student")
    tripled = fit_small_test(pd.concat([small_test.data] * 3), cluster="student")
    columns = ["a_se", "b_se", "time_difference_se"]
    assert_allclose(tripled.items[columns], original.items[columns], rtol=0.01)
    assert_allclose(tripled.dif.items["delta_se"], original.dif.items["delta_se"], rtol=0.03)


def test_block_size_does_not_change_tables(fit_small_test, default_result, monkeypatch):
    monkeypatch.setattr(item_summaries, "_MAX_BLOCK_CELLS", 1200)
    for name, table in fit_small_test().tables().items():
        pd.testing.assert_frame_equal(table, default_result.tables()[name])
