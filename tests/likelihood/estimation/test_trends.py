import numpy as np
import pandas as pd
from scipy import stats

from jupyter_rr.likelihood.estimation.trends import correlate_items


def test_trend_keeps_its_size_when_items_share_errors():
    rng, b = np.random.default_rng(0), np.linspace(-2, 2, 30)
    covariance = (np.eye(30) + 0.04 * np.outer(b, b)) / 400
    draws = rng.multivariate_normal(np.zeros(30), covariance, 400)
    trends = pd.DataFrame([correlate_items(b, r, covariance) for r in draws])
    assert np.mean(stats.pearsonr(draws, b[None], axis=1).pvalue < 0.05) > 0.15
    assert 0.025 < np.mean(trends["p"] < 0.05) < 0.075
    assert 0.025 < np.mean(trends["lower"] * trends["upper"] > 0) < 0.075
