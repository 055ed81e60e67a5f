import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit


@pytest.fixture(scope="module")
def log_times(small_test):
    return np.log(small_test.data[small_test.times]).set_axis(small_test.scores, axis=1)


@pytest.fixture(scope="module")
def girl_mask(small_test):
    return small_test.data["gender"] == "girl"


def test_likelihood_is_probability_of_observed_score(small_test, default_result):
    item = default_result.items.loc["q02"]
    p_correct = expit(item["a"] * (default_result.persons["ability"] - item["b"]))
    expected = p_correct.where(small_test.data["q02"] == 1, 1 - p_correct)
    assert_allclose(default_result.likelihoods["q02"], expected)


def test_r_correlates_log_time_with_likelihood(default_result, log_times):
    assert_allclose(default_result.items["r"], log_times.corrwith(default_result.likelihoods))


def test_person_means_equal_row_means(default_result, log_times):
    persons = default_result.persons
    assert_allclose(persons["mean_likelihood"], default_result.likelihoods.mean(axis=1))
    assert_allclose(persons["centred_log_time"], (log_times - log_times.mean()).mean(axis=1))
    assert_allclose(persons["characteristic_time"], np.exp(log_times.mean(axis=1)))


def test_time_difference_equals_welch_test(default_result, log_times, girl_mask):
    girls, boys = log_times[girl_mask], log_times[~girl_mask]
    welch = stats.ttest_ind(girls, boys, equal_var=False)
    assert default_result.dif.focal == "girl"
    assert_allclose(default_result.items["time_difference_p"], welch.pvalue)
    assert_allclose(default_result.items["time_difference"], girls.mean() - boys.mean())


def test_outcome_table_has_group_means(small_test, default_result, log_times, girl_mask):
    wrong = log_times.where(small_test.data[small_test.scores] == 0)
    row = default_result.outcomes.set_index(["outcome", "group"]).loc["wrong", "boy"]
    assert row["log_time"] == pytest.approx(np.nanmean(wrong[~girl_mask]))
    assert row["items_faster"] == (wrong[~girl_mask].mean() < wrong[girl_mask].mean()).sum()


def test_group_line_equals_linear_regression(default_result, girl_mask):
    girls = default_result.persons[girl_mask].dropna(subset="mean_likelihood")
    line = stats.linregress(girls["characteristic_time"], girls["mean_likelihood"])
    actual = default_result.groups.loc["girl", ["r", "slope", "intercept"]]
    assert_allclose(actual, [line.rvalue, line.slope, line.intercept])


def test_variance_ratio_is_focal_over_reference(default_result, girl_mask):
    likelihoods = default_result.persons["mean_likelihood"]
    expected = likelihoods[girl_mask].var() / likelihoods[~girl_mask].var()
    actual = default_result.tests.loc["mean_likelihood: variance ratio", "estimate"]
    assert actual == pytest.approx(expected)


def test_difficulty_trend_equals_pearson_test(default_result):
    items = default_result.items[default_result.items["b"].abs() <= 3]
    trend = stats.pearsonr(items["b"], items["r"])
    expected = [len(items), trend.statistic, *trend.confidence_interval(), trend.pvalue]
    assert_allclose(default_result.relations.loc["r against difficulty"], expected)


def test_histogram_counts_every_time(default_result, log_times):
    assert default_result.histogram["n"].sum() == log_times.size
