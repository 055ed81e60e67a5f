"""Checks that a set of items forms one ordered scale: keying, category order, dimensionality."""

import numpy as np

from jupyter_rr.stats.arrays import Bools, Floats, Ints
from jupyter_rr.stats.irt import GradedFit, fit_graded
from jupyter_rr.stats.patterns import (
    center_answers,
    compute_first_loadings,
    compute_pairwise_correlations,
    compute_principal_components,
    count_answers,
)
from jupyter_rr.stats.selection import detect_adaptive_selection

# One-sided, about 1 in 1,000 for an item that is independent of the others.
_CRITICAL_Z = 3.0
_STRONG_NEGATIVE_CORRELATION = -0.3
_MIN_FITTED_ITEMS = 3


def find_opposed_items(codes: Ints, weights: Floats) -> Bools:
    """Mark the items that correlate significantly negatively with the sum of the others.

    The others are keyed by the first principal component, since a half-reversed scale sums to
    noise. The positive direction is that of most significant items or, in a tie, of the first.
    Under adaptive selection, the items with a significantly negative graded slope are marked.
    """
    weights = weights / weights.max()
    if detect_adaptive_selection(codes):
        fit, fitted_mask = _fit_varying_items(codes, weights)
        if fit is not None:
            opposed_mask = np.zeros(len(fitted_mask), dtype=bool)
            opposed_mask[fitted_mask] = _find_negative_slopes(fit)
            return opposed_mask
    return _find_negative_rest_correlations(codes, weights)


def _find_negative_slopes(fit: GradedFit) -> Bools:
    """Mark the slopes of `fit` that are significantly negative."""
    variances = np.diag(fit.compute_covariance())[fit.model.layout.slope_indices]
    standard_errors = np.sqrt(np.abs(variances))
    # A slope on its bound has a variance of 0, and is no evidence.
    negative_mask: Bools = (standard_errors > 0) & (
        fit.model.slopes < -_CRITICAL_Z * standard_errors
    )
    return negative_mask


def _find_negative_rest_correlations(codes: Ints, weights: Floats) -> Bools:
    """Mark the items whose correlation with the keyed rest score is significantly negative."""
    correlations = compute_pairwise_correlations(codes, weights)
    _, loadings = compute_principal_components(correlations)
    signs = np.where(loadings[:, 0] < 0, -1, 1)
    centered = center_answers(codes, weights)
    sds = np.sqrt(weights @ centered**2 / np.maximum(weights @ (codes >= 0), 1e-300))
    standardized = centered / np.where(sds > 1e-9, sds, np.inf)
    products = standardized * ((standardized @ signs)[:, None] - standardized * signs)
    z = weights @ products / np.maximum(np.sqrt(weights**2 @ products**2), 1e-300)
    significant_mask: Bools = np.abs(z) > _CRITICAL_Z
    if not significant_mask.any():
        return significant_mask
    significant_signs = np.sign(z[significant_mask])
    direction = np.sign(significant_signs.sum()) or significant_signs[0]
    opposed_mask: Bools = direction * z < -_CRITICAL_Z
    if not opposed_mask.any():
        return opposed_mask

    # With two nearly uncorrelated traits, the first component may contrast one with the other.
    aligned_mask = significant_mask & ~opposed_mask
    products = standardized[:, opposed_mask].sum(axis=1) * standardized[:, aligned_mask].sum(axis=1)
    is_nonsignificant = weights @ products > -_CRITICAL_Z * np.sqrt(weights**2 @ products**2)
    min_correlation = correlations[np.outer(opposed_mask, aligned_mask)].min()
    if is_nonsignificant and min_correlation > _STRONG_NEGATIVE_CORRELATION:
        opposed_mask[:] = False
    return opposed_mask


def compute_item_signs(codes: Ints) -> Floats:
    """Compute each item's sign on the first component, which reversing all items does not change.

    Under adaptive selection it is the sign of the graded slope.
    """
    weights = np.ones(len(codes))
    signs: Floats = np.sign(compute_first_loadings(codes, weights))
    if detect_adaptive_selection(codes):
        fit, fitted_mask = _fit_varying_items(codes, weights)
        if fit is not None:
            signs[fitted_mask] = np.sign(fit.model.slopes)
    return signs


def _fit_varying_items(codes: Ints, weights: Floats) -> tuple[GradedFit | None, Bools]:
    """Fit the graded model to the non-constant items, and return the fit and their mask.

    The fit is None if they are too few. The weights are scaled to the effective sample size.
    """
    row_mask = (weights > 0) & (codes >= 0).any(axis=1)
    codes, weights = codes[row_mask].astype(np.int64), weights[row_mask]
    counts = count_answers(codes, weights, int(codes.max(initial=0)) + 1)
    varying_mask: Bools = (counts > 0).sum(axis=1) > 1
    if varying_mask.sum() < _MIN_FITTED_ITEMS:
        return None, varying_mask
    weights = weights * weights.sum() / (weights @ weights)
    return fit_graded(codes[:, varying_mask], weights), varying_mask


def measure_end_step(
    codes: Ints,
    category_counts: Ints,
    signs: Floats,
    tested_mask: Bools,
    exclude_last_category: bool,
) -> tuple[float, float, Bools]:
    """Measure the change in the rest score from the second-last category to the last.

    Parameters
    ----------
    codes : ndarray of shape (rows, items)
        Answers from 0, with -1 for no answer.
    category_counts : ndarray of shape (items,)
        Each item's number of categories.
    signs : ndarray of shape (items,)
        The result of `compute_item_signs`.
    tested_mask : ndarray of shape (items,)
        True for the items to pool over.
    exclude_last_category : bool
        Treat the last category as missing in the rest scores, so that rows with that answer
        throughout do not inflate the change.

    Returns
    -------
    change : float
        The precision-weighted mean change, in standard deviations of the rest score.
    z : float
        Its test statistic.
    used_mask : ndarray of shape (items,)
        True for the items that contributed.
    """
    rest_codes = np.where(
        (codes == category_counts - 1) & tested_mask & exclude_last_category, -1, codes
    )
    keyed_scores = center_answers(rest_codes, np.ones(len(codes))) * signs
    total_scores, answer_counts = keyed_scores.sum(axis=1), (rest_codes >= 0).sum(axis=1)
    changes, precisions = np.zeros(len(category_counts)), np.zeros(len(category_counts))
    for item in np.flatnonzero(tested_mask):
        rest_counts = answer_counts - (rest_codes[:, item] >= 0)
        row_mask = rest_counts > 0
        rest_scores = (total_scores - keyed_scores[:, item])[row_mask] / rest_counts[row_mask]
        answers = codes[:, item][row_mask]
        last_scores = rest_scores[answers == category_counts[item] - 1]
        previous_scores = rest_scores[answers == category_counts[item] - 2]
        if not (len(last_scores) and len(previous_scores)):
            continue
        if (sd := rest_scores[answers >= 0].std()) > 1e-9:
            changes[item] = signs[item] * (last_scores.mean() - previous_scores.mean()) / sd
            precisions[item] = 1 / (1 / len(last_scores) + 1 / len(previous_scores))
    used_mask = precisions > 0
    if not used_mask.any():
        return 0.0, 0.0, used_mask
    change = float(changes @ precisions / precisions.sum())
    return change, change * float(np.sqrt(precisions.sum())), used_mask


def find_second_dimension(codes: Ints, weights: Floats, sample_size: float) -> Bools | None:
    """Split the items in two by a second dimension, and mark the first item's cluster.

    The result is None unless the second eigenvalue exceeds the largest that noise would give in a
    sample of size `sample_size` (the Marchenko-Pastur edge), and each cluster has two or more
    items. It is None under adaptive selection too, where the correlations reflect the selection.
    """
    if detect_adaptive_selection(codes):
        return None
    correlations = compute_pairwise_correlations(codes, weights)
    eigenvalues, loadings = compute_principal_components(correlations)
    pair_coverage = np.minimum(1, weights @ (codes >= 0) / weights.sum()).mean() ** 2
    if eigenvalues[1] <= (1 + np.sqrt(len(eigenvalues) / max(sample_size * pair_coverage, 1))) ** 2:
        return None
    # In the plane of two components, items of one trait have equal or opposite directions.
    # Doubling the angles maps both to the same direction.
    doubled_angles = 2 * np.arctan2(loadings[:, 1], loadings[:, 0])
    directions = np.column_stack([np.cos(doubled_angles), np.sin(doubled_angles)])
    directions -= directions.mean(axis=0)
    projections = directions @ np.linalg.svd(directions, full_matrices=False).Vh[0]
    cluster_mask: Bools = (projections > 0) == (projections[0] > 0)
    return cluster_mask if min(cluster_mask.sum(), (~cluster_mask).sum()) > 1 else None
