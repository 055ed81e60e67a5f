import numpy as np
import pytest

import jupyter_rr as rr


def test_text_responses_refuse_unknown_language():
    with pytest.raises(rr.InputError, match="language="):
        rr.datasets.text_responses("fr")


def test_booklet_refuses_unknown_class():
    with pytest.raises(rr.InputError, match="'Efficient'"):
        rr.datasets.simulate_booklet(shares={"Fast": 1.0})


def test_seed_determines_data():
    first, repeated, other = (rr.datasets.simulate_scale(50, seed=seed).data for seed in (1, 1, 2))
    assert first.equals(repeated) and not first.equals(other)


@pytest.fixture(scope="module")
def example():
    return rr.datasets.questionnaire()


def test_questionnaire_has_two_versions(example):
    assert sorted(example.truth.groupby("group").size()) == [10, 10, 10, 19, 19]


def test_questionnaire_prevalence_follows_truth_and_rises_with_position(example):
    is_random = (example.classes == "random").where(example.classes.notna()).astype(float)
    observed_shares = is_random.groupby(example.data["country"]).mean().stack().dropna()
    truth = example.truth.set_index(["group", "scale"])
    np.testing.assert_allclose(observed_shares[truth.index], truth["prevalence"], atol=0.05)
    assert np.corrcoef(truth["position"], observed_shares[truth.index])[0, 1] > 0.5


def test_questionnaire_has_inconsistent_responders(example):
    assert (example.classes == "inconsistent").any(axis=None)


@pytest.mark.parametrize("settings", [{"prevalence": 10}, {"n": 0}, {"inconsistent": 0.1}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(rr.InputError, match=next(iter(settings))):
        rr.datasets.simulate_scale(**settings)
