from functools import partial

import numpy as np
import pytest

from jupyter_rr.mixed.estimation.deviance import GaussianDeviance
from jupyter_rr.mixed.estimation.layout import CrossProductLayout, RandomTerm
from jupyter_rr.mixed.estimation.search import minimize_deviance


def test_start_on_boundary_reaches_interior_optimum(df):
    intercept = np.ones((len(df), 1))
    x = np.column_stack([intercept, df["x"]])
    layout = CrossProductLayout(
        [
            RandomTerm(df["school"].to_numpy(), 12, intercept),
            RandomTerm(df["item"].to_numpy(), 9, x),
        ]
    )
    evaluate = partial(GaussianDeviance(layout, x, df["y"].to_numpy()), reml=True)
    expected = minimize_deviance(evaluate, evaluate(np.array([0.5, 0.5, 0, 0.5])))
    assert expected.ranks == [1, 2]
    boundary_point = evaluate(np.zeros(4))
    assert not boundary_point.gradient.any()
    minimum = minimize_deviance(evaluate, boundary_point)
    assert minimum.point.deviance == pytest.approx(expected.point.deviance, abs=1e-5)
