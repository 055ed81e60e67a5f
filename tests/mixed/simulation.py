"""Simulated data and formulas that the tests of mixed models share."""

import numpy as np
import pandas as pd

PREDICTORS = "x + f + (1|school/pupil) + (1 + x|item)"
RESPONSES = {"gaussian": "y", "poisson": "count", "binomial": "correct"}


def simulate_responses():
    """Simulate an unbalanced design of pupils in schools, crossed with items."""
    rng = np.random.default_rng(3)
    row_count = 400
    pupil, item = rng.integers(60, size=row_count), rng.integers(9, size=row_count)
    x, level = rng.normal(size=row_count), rng.integers(3, size=row_count)
    eta = 0.5 + 0.4 * x + 0.3 * (level == 2) + rng.normal(0, 0.6, 60)[pupil]
    eta += rng.normal(0, 0.6, 12)[pupil // 5] + rng.normal(0, 0.5, 9)[item]
    eta += rng.normal(0, 0.3, 9)[item] * x
    return pd.DataFrame(
        {
            "y": eta + rng.normal(size=row_count),
            "count": rng.poisson(np.exp(eta)),
            "correct": rng.binomial(1, 1 / (1 + np.exp(-eta))),
            "x": x,
            "z": rng.uniform(1, 2, row_count),
            "f": np.array(["p", "q", "r"])[level],
            "pupil": pupil,
            "school": pupil // 5,
            "item": item,
        }
    )
