from itertools import product

import numpy as np
import pytest

from jupyter_rr.stats.guttman import count_guttman_errors


def count_errors_naively(codes, weights):
    popularities = {
        (item, step): weights[answers >= step].sum() / weights[answers >= 0].sum()
        for item, answers in enumerate(codes.T)
        for step in range(1, codes.max() + 1)
    }
    error_counts = []
    for row in codes:
        failed = [share for (item, step), share in popularities.items() if 0 <= row[item] < step]
        passed = [share for (item, step), share in popularities.items() if row[item] >= step]
        count = sum((np.sign(first - second) + 1) / 2 for first, second in product(failed, passed))
        error_counts.append(count if (row >= 0).sum() > 1 else np.nan)
    return error_counts


@pytest.mark.parametrize("seed", range(5))
def test_errors_equal_definition_with_missing_answers_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    codes, weights = rng.integers(-1, [2, 3, 4, 4], (14, 4)), rng.integers(1, 3, 14).astype(float)
    expected = count_errors_naively(codes, weights)
    np.testing.assert_array_equal(count_guttman_errors(codes, weights), expected)
    np.testing.assert_array_equal(count_guttman_errors(codes[:, ::-1], weights * 0.1), expected)


def test_perfect_scale_has_no_errors():
    assert not count_guttman_errors(np.tril(np.ones((6, 5), dtype=np.int64), -1)).any()
