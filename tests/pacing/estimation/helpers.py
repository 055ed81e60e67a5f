"""A small two-class model, with data and a sampling design for it."""

import numpy as np

from jupyter_rr.pacing.estimation.mixture import Parameters, Responses
from jupyter_rr.stats.survey import SurveyDesign

MODEL = Parameters(
    shares=np.array([0.4, 0.6]),
    means=np.array([[3.0, 3.0], [4.0, 3.8]]),
    variances=np.full((2, 2), 0.3),
    probabilities=np.array([[0.7, 0.3, 0.5, 0.3, 0.2], [0.3, 0.7, 0.2, 0.3, 0.5]]),
)


def make_template(row_count, rng):
    """Return responses in the shape of `MODEL`, with 10% of the cells blank."""
    time_blank_mask, score_blank_mask = np.hsplit(rng.random((row_count, 4)) < 0.1, 2)
    return Responses(
        log_times=np.where(time_blank_mask, np.nan, 0),
        scores=np.where(score_blank_mask, -1, 0),
        category_counts=np.array([2, 3]),
        weights=np.ones(row_count),
    )


def make_design(row_count):
    """Return a design with unequal weights, clusters of 10 rows, and four strata."""
    rows = np.arange(row_count)
    weights = 1 + rows % 3 / 2
    return SurveyDesign(weights / weights.mean(), rows // 10, np.arange(row_count // 10) % 4)
