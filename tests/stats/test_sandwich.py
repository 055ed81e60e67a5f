import numpy as np
import pytest

from jupyter_rr.stats.sandwich import compute_bread

INDEFINITE_INFORMATION = np.array([[2.0, 5.0, 0.0], [5.0, 1.0, 1.0], [0.0, 1.0, 4.0]])


@pytest.mark.parametrize("regularize", [False, True])
def test_fixed_parameters_are_treated_as_known(regularize):
    free_mask = np.array([True, False, True])
    bread = compute_bread(INDEFINITE_INFORMATION, free_mask, regularize=regularize)
    np.testing.assert_allclose(bread, np.diag([0.5, 0, 0.25]))


def test_indefinite_information_raises_unless_regularized():
    free_mask = np.ones(3, dtype=bool)
    with pytest.raises(np.linalg.LinAlgError):
        compute_bread(INDEFINITE_INFORMATION, free_mask)
    bread = compute_bread(INDEFINITE_INFORMATION, free_mask, regularize=True)
    assert np.linalg.eigvalsh(bread).min() > 0
