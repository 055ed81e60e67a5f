"""Information criteria."""

import numpy as np
from scipy.special import softmax

from jupyter_rr.stats.arrays import Floats, Ints


def compute_bic(
    logliks: Floats, parameter_counts: Ints, row_count: int, kish_effect: float = 1.0
) -> Floats:
    """Compute each model's BIC.

    A weighted deviance is too large by about the weights' Kish effect, so it is divided by
    `kish_effect`.
    """
    bic: Floats = -2 * logliks / kish_effect + parameter_counts * np.log(row_count)
    return bic


def compute_evidence_weights(criteria: Floats) -> Floats:
    """Convert AIC or BIC values to model weights that sum to 1 (Wagenmakers and Farrell, 2004)."""
    return softmax(-criteria / 2)
