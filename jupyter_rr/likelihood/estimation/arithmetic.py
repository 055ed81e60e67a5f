"""Elementwise operations that return a defined value where numpy would warn."""

import numpy as np
from numpy.typing import ArrayLike

from jupyter_rr.stats.arrays import Floats

MAX_EXPONENT = 700


def safe_divide(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide, with NaN where `denominator` is not positive."""
    result: Floats = np.divide(numerator, np.where(np.greater(denominator, 0), denominator, np.nan))
    return result


def safe_sqrt(values: ArrayLike) -> Floats:
    """Return the square root, with 0 for a value that rounding has made negative."""
    result: Floats = np.sqrt(np.maximum(values, 0))
    return result


def safe_exp(values: ArrayLike) -> Floats:
    """Return the exponential, with `values` capped so that it cannot overflow."""
    result: Floats = np.exp(np.minimum(values, MAX_EXPONENT))
    return result
