"""The similarity of entities to an item's reference words, and the threshold for relevance."""

import numpy as np
from numpy.typing import NDArray

from jupyter_rr.stats.arrays import Bools, Floats, Ints

Similarities = NDArray[np.float32]

_DECIMALS = 5
_MAX_DISTINCT_SIMILARITY = 1 - 10.0**-_DECIMALS


def find_nearest_references(
    vectors: Floats, stem_indices: Ints | None, reference_indices: Ints
) -> tuple[Similarities, Ints]:
    """Return each stem's largest cosine with the references, and which reference has it.

    Only an identical stem has similarity 1. A negative cosine and a stem without a vector give
    similarity 0 and reference -1. Both index arrays select rows of `vectors`; None selects all.
    """
    indices = np.arange(len(vectors)) if stem_indices is None else stem_indices
    if not len(reference_indices):
        return np.zeros(len(indices), dtype=np.float32), np.full(len(indices), -1)
    stem_vectors = vectors if stem_indices is None else vectors[stem_indices]
    cosines = stem_vectors @ vectors[reference_indices].T
    # Rounding keeps floating-point noise from splitting ties, as of words that always co-occur.
    cosines = cosines.clip(0, _MAX_DISTINCT_SIMILARITY).round(_DECIMALS)
    cosines[indices[:, None] == reference_indices] = 1
    max_cosines = cosines.max(axis=1)
    return max_cosines.astype(np.float32), np.where(max_cosines > 0, cosines.argmax(axis=1), -1)


def compute_thresholds(
    similarities: Similarities, item_indices: Ints, n_items: int, cut: float
) -> Floats:
    """Return each item's smallest similarity with the share `cut` of its tokens at or below it.

    With ``cut=0`` the threshold is -1, below every similarity. An item without tokens has 0.
    """
    if cut == 0:
        return np.full(n_items, -1.0)
    token_counts = np.bincount(item_indices, minlength=n_items)
    # numpy radix-sorts 16-bit integers.
    order = np.argsort(item_indices.astype(np.int16), kind="stable")
    thresholds = np.zeros(n_items)
    for item, values in enumerate(np.split(similarities[order], token_counts.cumsum()[:-1])):
        if len(values):
            rank = max(int(np.ceil(round(cut * len(values), 6))), 1) - 1
            thresholds[item] = np.partition(values, rank)[rank]
    return thresholds


def is_relevant(similarities: Similarities, thresholds: Floats) -> Bools:
    """Return whether each token is above its threshold, or has the stem of a reference word."""
    relevant_mask: Bools = (similarities > thresholds) | (similarities == 1)
    return relevant_mask


def select_pooled_responses(long_mask: Bools, item_indices: Ints) -> Bools:
    """Mark the responses that determine the space and the thresholds.

    Long responses are excluded unless at least half of their item's are long: one pasted page
    can have more tokens than all of a class's responses, and would shift everyone's Rel.
    """
    long_item_mask = 2 * np.bincount(item_indices, long_mask) >= np.bincount(item_indices)
    pooled_mask: Bools = ~long_mask | long_item_mask[item_indices]
    return pooled_mask
