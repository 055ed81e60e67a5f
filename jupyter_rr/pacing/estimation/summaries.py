"""Weighted quantiles and cell counts."""

from collections.abc import Iterable

import numpy as np

from jupyter_rr.stats.arrays import Floats, Ints


def compute_weighted_quantiles(values: Floats, weights: Floats, levels: Iterable[float]) -> Floats:
    """Return the (levels, columns) quantiles of (rows, columns) `values`, ignoring NaN.

    A level that falls exactly between two values gives their mean.
    """
    order = np.argsort(values.T, axis=1)
    sorted_values = np.take_along_axis(values.T, order, axis=1)
    cumulative_weights = (weights[order] * ~np.isnan(sorted_values)).cumsum(axis=1)
    columns = np.arange(len(sorted_values))

    def invert_cdf(level: float) -> Floats:
        ranks = (cumulative_weights >= level * cumulative_weights[:, -1:]).argmax(axis=1)
        return np.asarray(sorted_values[columns, ranks])

    return np.array([(invert_cdf(q - 1e-11) + invert_cdf(q + 1e-11)) / 2 for q in levels])


def compute_weighted_medians(values: Floats, weights: Floats) -> Floats:
    """Return the median of each column of `values`, ignoring NaN."""
    return compute_weighted_quantiles(values, weights, [0.5]).ravel()


def count_cells(*coordinates: Floats | Ints) -> tuple[tuple[Ints, ...], Ints]:
    """Return the combinations of truncated `coordinates` that occur, and their frequencies."""
    codes = [np.asarray(column, dtype=np.int64) for column in coordinates]
    shape = [int(column.max(initial=0)) + 1 for column in codes]
    counts = np.bincount(np.ravel_multi_index(codes, shape))
    return np.unravel_index(np.flatnonzero(counts), shape), counts[counts > 0]
