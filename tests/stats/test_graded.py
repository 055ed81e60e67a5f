import itertools

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit, logsumexp
from scipy.stats import norm

from jupyter_rr.stats.graded import CategoryCurves, ParameterLayout, make_quadrature_nodes
from jupyter_rr.stats.marginal import ItemBlocks, MarginalLikelihood

LAYOUT = ParameterLayout(np.array([2, 4, 3]))
INTERCEPTS = np.array([[0.3, np.nan, np.nan], [2.0, 0.1, -1.5], [1.0, -2.0, np.nan]])
PATTERNS = np.array(list(itertools.product(range(2), range(4), range(3))))


def build_marginal(slopes, patterns):
    curves = CategoryCurves(
        LAYOUT, LAYOUT.pack_parameters(slopes, INTERCEPTS), make_quadrature_nodes(slopes)
    )
    return MarginalLikelihood(curves, ItemBlocks(LAYOUT, patterns))


def integrate_loglik(slopes, pattern):
    def evaluate_integrand(trait):
        value = norm.pdf(trait)
        for slope, intercepts, answer in zip(slopes, INTERCEPTS, pattern, strict=True):
            cumulative = [1, *expit(slope * trait + intercepts[~np.isnan(intercepts)]), 0]
            value *= cumulative[answer] - cumulative[answer + 1] if answer >= 0 else 1
        return value

    return np.log(quad(evaluate_integrand, -9, 9, points=[-1, 0, 1], limit=200)[0])


@pytest.mark.parametrize("slopes", [[1.0, -1.5, 0.7], [10.0, 7.0, -9.0]])
def test_fixed_nodes_match_adaptive_quadrature(slopes):
    patterns = np.array([[0, 3, 1], [1, 2, 0], [1, -1, 2]])
    expected = [integrate_loglik(slopes, pattern) for pattern in patterns]
    np.testing.assert_allclose(
        build_marginal(np.array(slopes), patterns).loglik, expected, atol=1e-4
    )


def test_pattern_probabilities_sum_to_one_and_scores_to_zero():
    result = build_marginal(np.array([1.0, -1.5, 0.7]), PATTERNS)
    probabilities = np.exp(result.loglik)
    assert probabilities.sum() == pytest.approx(1)
    np.testing.assert_allclose(probabilities @ result.scores, 0, atol=1e-12)


@pytest.mark.parametrize(
    ("row_count", "item_count", "max_slope", "missing_share"),
    [(1, 3, 1, 0), (900, 11, 2, 0), (900, 11, 2, 0.6), (700, 70, 20, 0.1), (30, 500, 20, 0)],
)
def test_block_products_equal_log_sums_even_for_improbable_patterns(
    row_count, item_count, max_slope, missing_share
):
    rng = np.random.default_rng(item_count)
    layout = ParameterLayout(rng.integers(2, 6, item_count))
    slopes = max_slope * rng.uniform(-1, 1, item_count)
    intercepts = -np.sort(rng.normal(0, 2, (item_count, 4)))[:, : layout.max_category_count - 1]
    x = layout.pack_parameters(slopes, intercepts)
    missing_mask = rng.random((row_count, item_count)) < missing_share
    codes = np.where(missing_mask, -1, rng.integers(0, layout.category_counts, missing_mask.shape))
    codes[-1, 1:] = -1
    nodes, weights = np.linspace(-6, 6, 61), rng.uniform(0.1, 3, row_count)
    curves = CategoryCurves(layout, x, nodes)

    def select_answers(category_values):
        return category_values[layout.slope_indices + codes] * (codes >= 0)[..., None]

    log_joint = select_answers(curves.log_probabilities).sum(axis=1)
    log_joint += -(nodes**2) / 2 - logsumexp(-(nodes**2) / 2)
    loglik = logsumexp(log_joint, axis=1)
    posterior = np.exp(log_joint - loglik[:, None])
    # Items share no parameter, so perturbing every item at once gives each item's derivative.
    scores = np.empty((row_count, item_count, layout.max_category_count))
    _, positions = np.nonzero(layout.valid_mask)
    for position in range(layout.max_category_count):
        step = 1e-6 * (positions == position)
        upper = CategoryCurves(layout, x + step, nodes).log_probabilities
        lower = CategoryCurves(layout, x - step, nodes).log_probabilities
        derivatives = select_answers(upper - lower) / 2e-6
        scores[:, :, position] = np.einsum("pq,piq->pi", posterior, derivatives)
    scores = scores[:, layout.valid_mask]

    result = MarginalLikelihood(curves, ItemBlocks(layout, codes.astype(np.int8)))
    np.testing.assert_allclose(result.loglik, loglik, rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(result.posterior.T, posterior, atol=1e-11)
    np.testing.assert_allclose(result.scores, scores, rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(result.compute_gradient(weights), weights @ result.scores, atol=1e-8)


def test_two_category_model_equals_2pl():
    layout, nodes = ParameterLayout(np.array([2])), np.linspace(-3, 3, 7)
    curves = CategoryCurves(layout, np.array([1.7, -0.4]), nodes)
    np.testing.assert_allclose(np.exp(curves.log_probabilities[1]), expit(1.7 * nodes - 0.4))
