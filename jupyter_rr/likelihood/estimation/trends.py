"""Associations in which each item is one observation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtri, stdtr

from jupyter_rr.likelihood.estimation.arithmetic import safe_divide
from jupyter_rr.stats.arrays import Floats

_MIN_ITEMS = 4


class Trend(NamedTuple):
    """A correlation over a number of `items`, with its 95% interval and p-value."""

    items: int
    r: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    p: float = np.nan


def correlate_items(x: Floats, y: Floats, y_covariance: Floats | None = None) -> Trend:
    """Return Pearson's correlation over the items that have both values.

    `y_covariance` is the covariance of the sampling errors of `y`, if they are dependent.
    """
    observed_mask = ~np.isnan(x + y)
    x, y, n = x[observed_mask], y[observed_mask], int(observed_mask.sum())
    if n < _MIN_ITEMS or min(np.ptp(x), np.ptp(y)) < 1e-12:
        return Trend(n)
    r = np.clip(np.corrcoef(x, y)[0, 1], -1 + 1e-12, 1 - 1e-12)
    # This is the slope in units of the residual SD, and Fisher's z is its arcsinh.
    slope = r / np.sqrt(1 - r**2)
    shared_variance = 0.0
    if y_covariance is not None:
        # The residuals show each item's error, but not the errors that the items share.
        off_diagonal = y_covariance[np.ix_(observed_mask, observed_mask)]
        np.fill_diagonal(off_diagonal, 0)
        standardized_x = (x - x.mean()) / x.std()
        shared_variance = max(standardized_x @ off_diagonal @ standardized_x, 0) / (
            n**2 * y.var() * (1 - r**2)
        )
    z = np.array([-1, 1]) * ndtri(0.975)
    fisher_margins = np.sinh(np.arctanh(r) + z / np.sqrt(n - 3)) - slope
    margins = np.sign(z) * np.sqrt(fisher_margins**2 + z**2 * shared_variance)
    lower, upper = np.tanh(np.arcsinh(slope + margins))
    p = 2 * stdtr(n - 2, -abs(slope) / np.sqrt(1 / (n - 2) + shared_variance))
    return Trend(n, r, lower, upper, p)


def compare_item_types(item_types: Sequence[str], values: Floats) -> Trend:
    """Return the correlation ratio eta and the p-value of a one-way analysis of variance."""
    observed_mask = ~np.isnan(values)
    distinct_types, type_codes = np.unique(np.array(item_types)[observed_mask], return_inverse=True)
    n, type_count = int(observed_mask.sum()), len(distinct_types)
    if not 1 < type_count < n:
        return Trend(n)
    centered = values[observed_mask] - values[observed_mask].mean()
    between_squares = (np.bincount(type_codes, centered) ** 2 / np.bincount(type_codes)).sum()
    eta_squared = safe_divide(between_squares, centered @ centered)
    f = safe_divide(eta_squared * (n - type_count), (1 - eta_squared) * (type_count - 1))
    p = fdtrc(type_count - 1, n - type_count, f)
    return Trend(n, r=float(np.sqrt(eta_squared)), p=float(p))
