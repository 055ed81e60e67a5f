"""Weighted means, variances and correlations of many columns at once, with linearised errors.

Values have the shape (rows, columns), with NaN for a missing one. No estimator assumes
normality, because the distribution of a response's likelihood is far from normal.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from jupyter_rr.likelihood.estimation.arithmetic import safe_divide, safe_sqrt
from jupyter_rr.stats.arrays import Bools, Floats
from jupyter_rr.stats.moments import estimate_correlations, estimate_means
from jupyter_rr.stats.survey import SurveyDesign
from jupyter_rr.stats.variance import Estimates, Sandwich

MIN_PAIRS = 5
#: A variance up to this size is rounding error.
_MIN_VARIANCE = 1e-22
#: Keeps Fisher's z finite.
_MAX_CORRELATION = 1 - 1e-12


class Inference(NamedTuple):
    """Estimates with their standard errors, 95% intervals and two-sided p-values."""

    estimate: Floats
    se: Floats
    lower: Floats
    upper: Floats
    p: Floats


class _UncorrectedSandwich(Sandwich):
    """`Sandwich` without the factor n / (n - 1), in place of which each statistic has its own."""

    def __init__(self, design: SurveyDesign) -> None:
        super().__init__(design)
        row_count = len(design.weights)
        self._rows_are_independent = len(design.strata) == row_count and not design.strata.any()
        if self._rows_are_independent:
            self.degrees_of_freedom = row_count - 1

    def compute_deviations(self, influence: Floats, shares: Floats | None = None) -> Floats:
        if self._rows_are_independent:
            return influence  # each row is a cluster, and the influences already sum to 0
        deviations: Floats = super().compute_deviations(influence) * np.sqrt(
            1 - 1 / len(self.units)
        )
        return deviations


class SurveyMoments:
    """Estimators and t tests under one sampling design."""

    def __init__(self, design: SurveyDesign) -> None:
        self.weights = design.weights
        self._sandwich = _UncorrectedSandwich(design)

    def estimate_mean(self, values: Floats, row_mask: Bools | None = None) -> Estimates:
        """Estimate each column's mean. `row_mask` selects a group, and keeps the whole design."""
        weights, (values,) = self._transpose_observed(values)
        if row_mask is not None:
            weights *= row_mask
        return _correct_deviations(estimate_means(values, weights, self._sandwich), lost_degrees=1)

    def estimate_log_variance(self, values: Floats) -> Estimates:
        """Estimate the logarithm of each column's variance."""
        weights, (values,) = self._transpose_observed(values)
        centered, variance = _center_values(values, weights)
        squares = estimate_means(centered**2 / variance[:, None], weights, self._sandwich)
        n = squares.row_counts
        log_variance = np.log(variance * safe_divide(n, n - 1))
        return _correct_deviations(replace(squares, values=log_variance), lost_degrees=3)

    def estimate_fisher_z(self, x: Floats, y: Floats) -> Estimates:
        """Estimate Fisher's z of the correlation between each column of `x` and that of `y`.

        The standard error is at least the normal-theory one, because the sandwich estimator is
        biased downwards in small samples.
        """
        weights, (x, y) = self._transpose_observed(x, y)
        correlations = estimate_correlations(x, y, weights, self._sandwich, _MIN_VARIANCE)
        n = correlations.row_counts
        r = np.clip(correlations.values, -_MAX_CORRELATION, _MAX_CORRELATION)
        r[n < MIN_PAIRS] = np.nan
        z = Estimates(np.arctanh(r), correlations.deviations / (1 - r[:, None] ** 2), n)
        z = _correct_deviations(z, lost_degrees=3)
        inflation = np.fmax(safe_sqrt(safe_divide(1, (n - 3) * z.variances)), 1)
        return replace(z, deviations=z.deviations * inflation[:, None])

    def estimate_slope(self, x: Floats, y: Floats) -> Estimates:
        """Estimate the slope of the regression of each column of `y` on that of `x`."""
        weights, (x, y) = self._transpose_observed(x, y)
        (x, x_variance), (y, y_variance) = _center_values(x, weights), _center_values(y, weights)
        slope = estimate_means(x * y, weights, None).values / x_variance
        slope[(np.count_nonzero(weights, axis=1) < MIN_PAIRS) | np.isnan(y_variance)] = np.nan
        influence = x * (y - slope[:, None] * x) / x_variance[:, None]
        estimates = estimate_means(influence, weights, self._sandwich)
        return _correct_deviations(replace(estimates, values=slope), lost_degrees=2)

    def test_correlation(self, z: Estimates) -> dict[str, Floats]:
        """Return ``r``, ``r_lower``, ``r_upper`` and ``r_p`` for an estimate of Fisher's z."""
        inference = self._run_t_test(z, z.row_counts - 2)
        return {
            "r": np.tanh(z.values),
            "r_lower": np.tanh(inference.lower),
            "r_upper": np.tanh(inference.upper),
            "r_p": inference.p,
        }

    def test_difference(self, first: Estimates, second: Estimates) -> Inference:
        """Test `second` minus `first`, on Satterthwaite's degrees of freedom or the design's."""
        first_variance, second_variance = first.variances, second.variances
        degrees_of_freedom = safe_divide(
            (first_variance + second_variance) ** 2,
            safe_divide(first_variance**2, first.row_counts - 1)
            + safe_divide(second_variance**2, second.row_counts - 1),
        )
        return self._run_t_test(second - first, degrees_of_freedom)

    def _run_t_test(self, estimates: Estimates, degrees_of_freedom: ArrayLike) -> Inference:
        """Test `estimates` against 0, on at most the design's degrees of freedom."""
        max_degrees = self._sandwich.degrees_of_freedom
        degrees = np.clip(np.nan_to_num(degrees_of_freedom, nan=1), 1, max_degrees)
        values, se = estimates.values, np.sqrt(estimates.variances)
        margin = stdtrit(degrees, 0.975) * se
        # For a constant, both the estimate and its standard error are rounding error.
        t = values / np.where(se**2 > _MIN_VARIANCE, se, np.nan)
        p = 2 * stdtr(degrees, -np.abs(t))
        return Inference(values, se, values - margin, values + margin, p)

    def _transpose_observed(self, *arrays: Floats) -> tuple[Floats, Floats]:
        """Return the weights and `arrays` as (columns, rows), with 0 where any array is NaN."""
        stacked = np.array([array.T for array in arrays], order="C")
        missing_mask = np.isnan(stacked).any(axis=0)
        np.copyto(stacked, 0, where=missing_mask)
        return ~missing_mask * self.weights, stacked


def _center_values(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the centred `values` and their variances, which are NaN for a constant."""
    centered = values - estimate_means(values, weights, None).values[:, None]
    variances = estimate_means(centered**2, weights, None).values
    return centered, np.where(variances > _MIN_VARIANCE, variances, np.nan)


def _correct_deviations(estimates: Estimates, lost_degrees: int) -> Estimates:
    """Scale the deviations in place for `lost_degrees` of freedom, as in Welch's test."""
    n = estimates.row_counts
    estimates.deviations[:] *= np.sqrt(n / np.maximum(n - lost_degrees, 1))[:, None]
    return estimates
