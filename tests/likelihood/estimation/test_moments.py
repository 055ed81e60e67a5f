import numpy as np
import pytest

from jupyter_rr.likelihood.estimation.moments import SurveyMoments
from jupyter_rr.stats.survey import SurveyDesign

ROW_COUNT = 60


@pytest.fixture(params=[ROW_COUNT, 6], ids=["independent", "clustered"])
def moments(request):
    weights = np.random.default_rng(0).uniform(0.5, 1.5, ROW_COUNT)
    clusters = np.arange(ROW_COUNT) % request.param
    strata = np.zeros(request.param, dtype=np.int64)
    return SurveyMoments(SurveyDesign(weights / weights.mean(), clusters, strata))


def test_constant_or_rounding_error_has_no_correlation_slope_or_variance(moments):
    y = np.random.default_rng(1).normal(size=(ROW_COUNT, 2))
    x = np.column_stack([np.full(ROW_COUNT, 3.3), y[:, 0] * 1e-16])
    assert np.isnan(moments.estimate_fisher_z(x, y).values).all()
    assert np.isnan(moments.estimate_slope(x, y).values).all()
    assert np.isnan(moments.estimate_log_variance(x).values).all()


def test_group_difference_of_constant_has_no_p_value(moments):
    values = np.tile(np.log(np.arange(2, 30)), (ROW_COUNT, 1))
    group_mask = np.arange(ROW_COUNT) < 25
    difference = moments.test_difference(
        moments.estimate_mean(values, group_mask), moments.estimate_mean(values, ~group_mask)
    )
    assert np.isnan(difference.p).all()
