import numpy as np
import pytest

from jupyter_rr.stats.survey import SurveyDesign

ROWS = np.arange(60)
Y = np.sin(ROWS) + 1


def make_design():
    strata = np.append(np.arange(14) // 3, 5)
    return SurveyDesign(1.0 + ROWS % 7, ROWS // 4, strata).select_rows(np.ones(60, dtype=bool))


def compute_mean_variance(design, y):
    influence = (y - np.average(y, weights=design.weights)) / len(y)
    return design.compute_covariance(influence[:, None])[0, 0]


def test_variance_with_singleton_stratum_equals_r_survey():
    """R survey's svymean, with survey.lonely.psu = "adjust"."""
    assert make_design().singleton_stratum_count == 1
    assert compute_mean_variance(make_design(), Y) == pytest.approx(0.0117545394332745, rel=1e-10)


def test_subset_keeps_emptied_clusters():
    """R survey's svymean on a subset() of the design."""
    keep_mask = ~np.isin(ROWS // 4, [1, 4, 5])
    assert compute_mean_variance(
        make_design().select_rows(keep_mask), Y[keep_mask]
    ) == pytest.approx(0.010334639349625, rel=1e-10)


def test_simple_random_sample_gives_variance_over_n():
    assert compute_mean_variance(SurveyDesign.from_row_count(60), Y) == pytest.approx(
        Y.var(ddof=1) / 60
    )
    assert SurveyDesign.from_row_count(60).degrees_of_freedom == 59


def test_values_by_pattern_equal_values_by_row():
    patterns, values = ROWS % 5, np.random.default_rng(0).normal(size=(5, 3))
    np.testing.assert_allclose(
        make_design().compute_covariance(values, patterns),
        make_design().compute_covariance(values[patterns]),
    )
