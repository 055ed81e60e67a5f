"""Maximum likelihood and weighted likelihood (Warm, 1989) abilities under the graded model."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from jupyter_rr.stats.arrays import Bools, Floats, Ints

_MAX_ITERATIONS = 100
_TOLERANCE = 1e-5
_DIFFERENCE_STEP = 1e-5


def solve_ability_equations(
    codes: Ints, slopes: Floats, intercepts: Floats, *, weighted: bool
) -> tuple[Floats, Floats]:
    """Estimate each row's ability as the root of its score equation.

    Parameters
    ----------
    codes : ndarray of shape (rows, items)
        Answers from 0, with -1 for no answer. Every row has at least one answer.
    slopes : ndarray of shape (items,)
        The items' slopes.
    intercepts : ndarray of shape (items, steps)
        The items' intercepts, padded with NaN.
    weighted : bool
        Add Warm's correction to the score.

    Returns
    -------
    abilities, standard_errors : ndarray of shape (rows,)
        The standard errors come from the test information, and are NaN for an infinite ability.
    """
    item_indices, step_indices = np.nonzero(~np.isnan(intercepts))
    step_slopes, step_intercepts = slopes[item_indices], intercepts[item_indices, step_indices]
    # An answer's probability depends on two steps: the last one passed and the first one failed.
    passed_mask = codes[:, item_indices] == step_indices + 1
    failed_mask = codes[:, item_indices] == step_indices
    adjacent_mask, answered_mask = passed_mask | failed_mask, codes >= 0
    passed_slope_sums = passed_mask @ step_slopes

    def compute_score(abilities: Floats, rows: Ints) -> tuple[Floats, Floats]:
        probabilities = apply_logistic_in_place(abilities[:, None] * step_slopes + step_intercepts)
        probabilities *= adjacent_mask[rows]
        score = passed_slope_sums[rows] - probabilities @ step_slopes
        probabilities *= 1 - probabilities
        curvature = probabilities @ step_slopes**2
        if weighted:
            correction, shifted_correction = (
                _compute_warm_correction(abilities + shift, answered_mask[rows], slopes, intercepts)
                for shift in (0, _DIFFERENCE_STEP)
            )
            score = score + correction
            curvature = curvature - (shifted_correction - correction) / _DIFFERENCE_STEP
        return score, curvature

    abilities, standard_errors = np.zeros(len(codes)), np.full(len(codes), np.nan)
    if not weighted:
        # The likelihood is monotone in a row whose answers are all at one extreme.
        abilities[~np.where(step_slopes > 0, failed_mask, passed_mask).any(axis=1)] = np.inf
        abilities[~np.where(step_slopes > 0, passed_mask, failed_mask).any(axis=1)] = -np.inf
    rows = np.flatnonzero(np.isfinite(abilities))
    abilities[rows] = _find_roots(compute_score, rows)
    if len(item_indices) == len(slopes):
        # With two categories the observed information equals the expected information.
        probabilities = apply_logistic_in_place(
            abilities[rows, None] * step_slopes + step_intercepts
        )
        information = (probabilities * (1 - probabilities) * answered_mask[rows]) @ step_slopes**2
    else:
        information, _ = _compute_information_and_bias(
            abilities[rows], answered_mask[rows], slopes, intercepts
        )
    standard_errors[rows] = 1 / np.sqrt(np.maximum(information, 1e-300))
    return abilities, standard_errors


def apply_logistic_in_place(logits: Floats) -> Floats:
    """Apply the logistic function in place, several times faster than scipy's ``expit``."""
    np.exp(np.minimum(np.negative(logits, out=logits), 600, out=logits), out=logits)
    logits += 1
    return np.reciprocal(logits, out=logits)


def _compute_information_and_bias(
    abilities: Floats, answered_mask: Bools, slopes: Floats, intercepts: Floats
) -> tuple[Floats, Floats]:
    """Sum P'^2 / P and P'P'' / P over every category of each row's answered items."""
    information, bias = np.zeros((2, len(abilities)))
    step_counts = (~np.isnan(intercepts)).sum(axis=1)
    for step_count in np.unique(step_counts):
        item_mask = step_counts == step_count
        item_slopes, item_answered_mask = slopes[item_mask], answered_mask[:, item_mask]
        step_probabilities = [
            apply_logistic_in_place(abilities[:, None] * item_slopes + step_intercepts)
            for step_intercepts in intercepts[item_mask, :step_count].T
        ]
        cumulative_probabilities: list[Floats | int] = [1, *step_probabilities, 0]
        for upper, lower in pairwise(cumulative_probabilities):
            # Derivatives of the category probability P by the logit: P'/P, P' and P''/P.
            first_ratio = 1 - upper - lower
            derivative = (upper - lower) * first_ratio * item_answered_mask
            second_ratio = first_ratio**2 - upper * (1 - upper) - lower * (1 - lower)
            information += (derivative * first_ratio) @ item_slopes**2
            bias += (derivative * second_ratio) @ item_slopes**3
    return information, bias


def _compute_warm_correction(
    abilities: Floats, answered_mask: Bools, slopes: Floats, intercepts: Floats
) -> Floats:
    """Compute the term that Warm's estimator adds to the score."""
    information, bias = _compute_information_and_bias(abilities, answered_mask, slopes, intercepts)
    return bias / np.maximum(2 * information, 1e-300)


def _find_roots(
    compute_score: Callable[[Floats, Ints], tuple[Floats, Floats]], rows: Ints
) -> Floats:
    """Find the root of each row's decreasing score by Newton's method from 0, with bisection.

    `compute_score` returns the scores and their negative derivatives.
    """
    roots, active_indices = np.zeros(len(rows)), np.arange(len(rows))
    lower, upper = np.full(len(rows), -np.inf), np.full(len(rows), np.inf)
    for _ in range(_MAX_ITERATIONS):
        if not len(active_indices):
            break
        current = roots[active_indices]
        score, curvature = compute_score(current, rows[active_indices])
        lower, upper = np.where(score > 0, current, lower), np.where(score < 0, current, upper)
        max_step = 1.5 + np.abs(current) / 2
        trial = current + np.clip(score / np.maximum(curvature, 1e-12), -max_step, max_step)
        active_mask = np.abs(trial - current) > _TOLERANCE
        outside_mask = active_mask & ((trial <= lower) | (trial >= upper))
        trial[outside_mask] = (lower[outside_mask] + upper[outside_mask]) / 2
        roots[active_indices] = trial
        active_mask &= upper - lower > _TOLERANCE**2
        active_indices = active_indices[active_mask]
        lower, upper = lower[active_mask], upper[active_mask]
    return roots
