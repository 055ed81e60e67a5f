import numpy as np
from numpy.testing import assert_allclose

from jupyter_rr.likelihood.estimation.multiple_testing import adjust_p_values


def test_adjustment_skips_missing_p_values():
    p = np.array([0.04, np.nan, 0.01, 0.03, 0.5])
    assert_allclose(adjust_p_values(p, "holm"), [0.09, np.nan, 0.04, 0.09, 0.5])
    assert_allclose(adjust_p_values(p, "bh"), [0.16 / 3, np.nan, 0.04, 0.16 / 3, 0.5])
