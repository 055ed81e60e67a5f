from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from jupyter_rr.pacing.estimation.bootstrap import simulate_responses
from jupyter_rr.pacing.estimation.mixture import Parameters
from jupyter_rr.pacing.estimation.sandwich import compute_standard_errors
from jupyter_rr.pacing.estimation.search import BeamSearch, SearchOptions
from tests.pacing.estimation.helpers import MODEL, make_design, make_template

STEP_SIZE = 1e-4


def shift_parameters(model, offsets):
    """Add `offsets` to the first share, the 4 means, the 6 category logits and the variances."""
    share_offset, mean_offsets, logit_offsets, variance_offsets = np.split(offsets, [1, 5, 11])
    logits = np.log(model.probabilities)
    logits[:, [1, 3, 4]] += logit_offsets.reshape(2, 3)
    return Parameters(
        model.shares + share_offset * np.array([1, -1]),
        model.means + mean_offsets.reshape(2, 2),
        model.variances + variance_offsets.reshape(-1, 2),
        np.hstack([softmax(logits[:, :2], axis=1), softmax(logits[:, 2:], axis=1)]),
    )


@pytest.mark.parametrize("free_variances", [False, True])
def test_standard_errors_match_numerical_derivatives(free_variances):
    design, rng = make_design(400), np.random.default_rng(0)
    data = replace(simulate_responses(MODEL, make_template(400, rng), rng), weights=design.weights)
    options = SearchOptions(free_variances, min_class_size=5, seed=0)
    _, solution = BeamSearch(data, options).iter_solutions(2)
    model = solution.parameters
    steps = np.eye(15 if free_variances else 13) * STEP_SIZE

    def compute_row_logliks(offsets):
        _, row_logliks = shift_parameters(model, offsets).compute_posterior(data)
        return row_logliks

    def compute_scores(offsets):
        differences = [
            compute_row_logliks(offsets + step) - compute_row_logliks(offsets - step)
            for step in steps
        ]
        return np.column_stack(differences) / (2 * STEP_SIZE)

    differences = [design.weights @ (compute_scores(s) - compute_scores(-s)) for s in steps]
    hessian = np.array(differences) / (2 * STEP_SIZE)
    influence = compute_scores(np.zeros(len(steps))) @ np.linalg.inv(hessian)
    expected = np.sqrt(np.diag(design.compute_covariance(influence)))

    posterior, _ = model.compute_posterior(data)
    share_errors, mean_errors = compute_standard_errors(
        data, model, posterior, free_variances, design
    )
    np.testing.assert_allclose(share_errors, expected[[0, 0]], rtol=1e-3)
    np.testing.assert_allclose(mean_errors.ravel(), expected[1:5], rtol=1e-3)
