import json
from pathlib import Path

import pandas as pd
import pytest

import jupyter_rr as rr

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="session")
def r_reference():
    """Simulated scores, and R's results on them."""
    reference = json.loads((FIXTURES / "simulated-test.json").read_text())
    return pd.read_csv(FIXTURES / "simulated-test.csv"), reference


@pytest.fixture(scope="session")
def small_test():
    return rr.datasets.simulate_timed_test(400, 8, partial_credit=1, dif_items=1, seed=2)


@pytest.fixture(scope="session")
def fit_small_test(small_test):
    """A function that fits the small test, or a changed copy of its table."""

    def fit_table(
        df=small_test.data,
        scores=small_test.scores,
        times=small_test.times,
        group="gender",
        **settings,
    ):
        return rr.fit_response_likelihood(df, scores, times, group, **settings)

    return fit_table


@pytest.fixture(scope="session")
def default_result(fit_small_test):
    return fit_small_test()
