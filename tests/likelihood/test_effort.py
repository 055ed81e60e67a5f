import numpy as np
import pytest
from numpy.testing import assert_allclose

import jupyter_rr as rr
from jupyter_rr.likelihood.tables.effort import (
    ABOVE_CHANCE_CODE,
    NO_FAST_MODE_CODE,
    THRESHOLD_REASONS,
)


@pytest.fixture(scope="module")
def guessing_fit():
    test = rr.datasets.simulate_timed_test()
    return test, rr.fit_response_likelihood(test.data, test.scores, test.times, ability="wle")


@pytest.mark.parametrize("threshold", [5, "auto", "normative", "mixture"])
def test_simulated_guessers_have_low_effort(guessing_fit, threshold):
    test, result = guessing_fit
    result = result.with_threshold(threshold)
    low_effort, guesser_mask = result.persons["low_effort"], test.truth["guesser"]
    assert low_effort[guesser_mask].mean() > 0.95
    assert not low_effort[~guesser_mask].any()
    assert result.rapid_share == pytest.approx(test.guessed.to_numpy().mean(), abs=0.002)
    assert result.rapid["accuracy_rapid"] == pytest.approx(0.25, abs=0.04)
    errors = result.persons[["ability", "moderated_ability"]].sub(test.truth["ability"], axis=0)
    bias, moderated_bias = errors[guesser_mask].mean()
    assert bias < -0.3
    assert abs(moderated_bias) < 0.2


def test_effort_equals_direct_count(small_test, default_result):
    seconds, scores = (
        small_test.data[small_test.times].to_numpy(),
        small_test.data[small_test.scores].to_numpy(),
    )
    result = default_result.with_threshold("normative", share=0.2)
    thresholds = np.minimum(0.2 * seconds.mean(axis=0), 10)
    rapid_mask = seconds < thresholds
    assert thresholds.min() < thresholds.max() == 10
    assert_allclose(result.items["threshold"], thresholds)
    assert_allclose(result.items["effort"], 1 - rapid_mask.mean(axis=0))
    assert_allclose(result.persons["effort"], 1 - rapid_mask.mean(axis=1))
    assert result.items["accuracy_rapid"].iloc[0] == pytest.approx(
        scores[rapid_mask[:, 0], 0].mean()
    )
    abilities = result.model.estimate_abilities(np.where(rapid_mask, -1, scores).astype(int))[0]
    assert_allclose(
        result.persons["moderated_ability"], np.where(np.isinf(abilities), np.nan, abilities)
    )
    by_item = default_result.with_threshold(dict(zip(small_test.scores, thresholds, strict=True)))
    assert by_item.persons.equals(result.persons)


def test_values_equal_to_cutoffs_are_not_flagged(small_test, fit_small_test):
    df = small_test.data.copy()
    df.loc[0, small_test.times] = [5, 4.99, 20, 21, 22, 23, 24, 25]
    person = fit_small_test(df, threshold=5, min_effort=0.875).persons.iloc[0]
    assert (person["n_rapid"], person["low_effort"]) == (1, False)


def test_with_threshold_equals_new_fit(fit_small_test, default_result):
    assert (
        default_result.with_threshold("mixture")
        .with_threshold(3)
        .equals(fit_small_test(threshold=3))
    )


def test_item_with_unimodal_times_gets_a_note_until_the_threshold_changes(
    small_test, fit_small_test
):
    seconds = np.random.default_rng(0).lognormal(3, 0.6, 400)
    result = fit_small_test(small_test.data.assign(q01_time=seconds), threshold="mixture")
    assert "No mixture threshold for 'q01'" in result.notes[-1]
    assert result.notes[-1].code == NO_FAST_MODE_CODE
    assert np.isnan(result.items.loc["q01", "effort"])
    assert "mixture" not in " ".join(result.with_threshold(5).notes)


def fit_with_times(test, seconds, scores=None, **settings):
    df = test.data.copy()
    df[test.times] = seconds
    if scores is not None:
        df[test.scores] = scores
    return rr.fit_response_likelihood(df, test.scores, test.times, **settings)


@pytest.mark.parametrize(("median", "decimals"), [(6, 2), (6, 0), (3, 0)])
def test_default_threshold_flags_nobody_on_short_items_without_guessers(
    small_test, median, decimals
):
    seconds = np.random.default_rng(0).lognormal(np.log(median), 0.5, (400, 8)).round(decimals)
    result = fit_with_times(small_test, seconds)
    assert result.rapid["low_effort_share"] < 0.01
    assert result.with_threshold(5).rapid["low_effort_share"] > 0.8


def test_default_threshold_finds_guessers_on_short_items(guessing_fit):
    test, _ = guessing_fit
    rng = np.random.default_rng(0)
    medians = np.where(test.guessed, 1, 6)
    low_effort = fit_with_times(test, rng.lognormal(np.log(medians), 0.4)).persons["low_effort"]
    assert low_effort[test.truth["guesser"]].mean() > 0.95
    assert not low_effort[~test.truth["guesser"]].any()


@pytest.mark.parametrize("threshold", ["auto", "normative", "mixture"])
def test_times_of_hours_leave_thresholds_nearly_unchanged(guessing_fit, threshold):
    test, _ = guessing_fit
    rng = np.random.default_rng(0)
    seconds = test.data[test.times].to_numpy() / 4
    hours, outlier_mask = (
        rng.uniform(3600, 40_000, seconds.shape),
        rng.random(seconds.shape) < 0.0025,
    )
    expected = fit_with_times(test, np.where(outlier_mask, np.nan, seconds), threshold=threshold)
    result = fit_with_times(test, np.where(outlier_mask, hours, seconds), threshold=threshold)
    assert_allclose(result.items["threshold"], expected.items["threshold"], rtol=1e-6)
    assert result.rapid["low_effort_share"] == pytest.approx(
        expected.rapid["low_effort_share"], abs=0.002
    )


@pytest.mark.parametrize("threshold", ["auto", "mixture"])
def test_item_with_accurate_fast_responses_gets_no_threshold(guessing_fit, threshold):
    test, _ = guessing_fit
    rng = np.random.default_rng(0)
    seconds, scores = (test.data[names].to_numpy(copy=True) for names in (test.times, test.scores))
    seconds[:300, 0], scores[:300, 0] = rng.lognormal(1, 0.3, 300), rng.random(300) < 0.96
    result = fit_with_times(test, seconds, scores, threshold=threshold)
    assert result.items["threshold"].isna().tolist() == [True] + [False] * 30
    assert result.items.loc["q01", "n_rapid"] == 0
    assert (
        result.items["threshold_reason"].tolist()
        == [THRESHOLD_REASONS[ABOVE_CHANCE_CODE]] + [""] * 30
    )
    assert f"'q01': {THRESHOLD_REASONS[ABOVE_CHANCE_CODE]}" in result.notes[-1]
    assert "No threshold was set for 1 of the 31 items." in result.paper().methods
    assert result.with_threshold(5).notes == result.notes[:-1]
