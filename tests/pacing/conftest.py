import pytest

import jupyter_rr as rr
from jupyter_rr.datasets import simulate_booklet


@pytest.fixture(scope="session")
def booklet():
    return simulate_booklet(240, seed=3)


@pytest.fixture
def df(booklet):
    return booklet.data.copy()


@pytest.fixture(scope="session")
def fit_booklet(booklet):
    """A function that fits three classes to the booklet's columns, unless overridden."""

    def call_fit_pacing(df, **settings):
        defaults = {"times": booklet.times, "scores": booklet.scores, "n_classes": 3}
        return rr.fit_pacing(df, **defaults | settings, progress=False)

    return call_fit_pacing


@pytest.fixture(scope="session")
def baseline(booklet, fit_booklet):
    return fit_booklet(booklet.data)


@pytest.fixture(scope="session")
def four_classes(booklet, fit_booklet):
    return fit_booklet(booklet.data, n_classes=4)
