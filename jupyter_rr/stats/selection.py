"""Item selection that depends on the answers, as in adaptive and multistage tests.

Such selection is ignorable for the likelihood. It is not for correlations and rest scores: each
item goes to a narrow range of the trait, where items correlate near 0 or negatively.
"""

import numpy as np

from jupyter_rr.stats.arrays import Floats, Ints
from jupyter_rr.stats.patterns import center_answers

_MIN_MISSING_SHARE = 0.1
_MIN_ROW_COUNT = 10
_MIN_CORRELATION = 0.25
_MIN_Z = 5.0


def detect_adaptive_selection(codes: Ints) -> bool:
    """Return whether the answer to some item significantly predicts another item's presence."""
    observed_mask = codes >= 0
    row_count = observed_mask.any(axis=1).sum()
    if observed_mask.sum() >= (1 - _MIN_MISSING_SHARE) * row_count * codes.shape[1]:
        return False
    observed, centered = observed_mask.astype(float), center_answers(codes, np.ones(len(codes)))
    # Entry (j, k) is over the rows that answered item j, and concerns the presence of item k.
    present_counts = observed.T @ observed
    answer_counts = np.diag(present_counts)[:, None]
    missing_counts = answer_counts - present_counts
    presence_variance = present_counts * missing_counts / np.maximum(answer_counts, 1) ** 2
    variance = (centered**2).sum(axis=0)[:, None] * presence_variance
    z = np.abs(centered.T @ observed) / np.sqrt(np.maximum(variance, 1e-12))
    cutoff = np.maximum(_MIN_Z, _MIN_CORRELATION * np.sqrt(answer_counts))
    testable_mask = np.minimum(present_counts, missing_counts) >= _MIN_ROW_COUNT
    return bool((testable_mask & (z > cutoff)).any())


def estimate_selection_signs(codes: Ints, weights: Floats) -> Floats:
    """Estimate each item's sign on the first correspondence-analysis axis of the answered cells.

    In an adaptive test that axis orders the rows by the trait, however the items are keyed.
    """
    observed = (codes >= 0).astype(float)
    profiles = observed / np.maximum(observed.sum(axis=1, keepdims=True), 1)
    scale = 1 / np.sqrt(weights @ observed)
    affinity = (profiles.T * weights) @ observed * np.outer(scale, scale)
    # The largest eigenvalue is 1, and belongs to the constant axis.
    item_scores = np.linalg.eigh(affinity).eigenvectors[:, -2] * scale
    covariances = (weights * (profiles @ item_scores)) @ center_answers(codes, weights)
    return np.where(covariances < 0, -1.0, 1.0)
