import numpy as np

from jupyter_rr.pacing.estimation.bootstrap import compute_p_value, simulate_responses
from tests.pacing.estimation.helpers import MODEL, make_template


def test_simulated_responses_keep_blanks_of_template():
    rng = np.random.default_rng(0)
    template = make_template(400, rng)
    data = simulate_responses(MODEL, template, rng)
    np.testing.assert_array_equal(np.isnan(data.log_times), np.isnan(template.log_times))
    np.testing.assert_array_equal(data.scores < 0, template.scores < 0)


def test_simulated_responses_follow_model():
    rng = np.random.default_rng(0)
    data = simulate_responses(MODEL, make_template(40_000, rng), rng)
    answer_counts = (data.scores >= 0).sum(axis=0)
    shares = data.one_hot_scores.sum(axis=0) / answer_counts[data.category_items]
    np.testing.assert_allclose(shares, MODEL.shares @ MODEL.probabilities, atol=0.01)
    np.testing.assert_allclose(np.nanmean(data.log_times, axis=0), [3.6, 3.48], atol=0.015)


def test_p_value_excludes_failed_draws():
    assert compute_p_value(5, np.array([1, 5, np.nan, 2])) == (0.5, 3)
