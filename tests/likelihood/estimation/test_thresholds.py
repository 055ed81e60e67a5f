import numpy as np
import pytest

from jupyter_rr.likelihood.estimation.thresholds import compute_mixture_thresholds


def test_mixture_threshold_is_where_true_components_cross():
    rng = np.random.default_rng(0)
    log_times = np.where(rng.random(50_000) < 0.1, 1, 4) + rng.normal(0, 0.5, 50_000)
    thresholds = compute_mixture_thresholds(np.exp(log_times)[:, None], np.ones(50_000))
    assert np.log(thresholds[0]) == pytest.approx(2.5 - 0.25 * np.log(9) / 3, abs=0.02)


def test_unimodal_times_get_no_mixture_threshold():
    rng = np.random.default_rng(0)
    seconds = np.array([rng.lognormal(3, 0.6, 3000), rng.gamma(4, 10, 3000), np.full(3000, 7.0)]).T
    assert np.isnan(compute_mixture_thresholds(seconds, np.ones(3000))).all()
