import pytest

import jupyter_rr as rr
from tests.mixed.simulation import PREDICTORS, RESPONSES, simulate_responses


@pytest.fixture(scope="module")
def df():
    return simulate_responses()


@pytest.fixture(scope="module")
def models(df):
    """The data-generating model of each family."""
    return {
        family: rr.fit_mixed(f"{response} ~ {PREDICTORS}", df, family)
        for family, response in RESPONSES.items()
    }


@pytest.fixture(params=RESPONSES)
def model(request, models):
    return models[request.param]
