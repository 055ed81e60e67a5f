"""The reliability of the test score."""

from typing import NamedTuple

import numpy as np

from jupyter_rr.mokken.estimation.coefficients import ItemSet, ScalabilityCoefficients
from jupyter_rr.stats.arrays import Bools, Floats, Ints
from jupyter_rr.stats.guttman import rank_step_popularities


class Reliability(NamedTuple):
    """Molenaar and Sijtsma's statistic, Cronbach's alpha and Guttman's lambda-2."""

    ms: float = np.nan
    alpha: float = np.nan
    lambda2: float = np.nan


def estimate_reliability(coefficients: ScalabilityCoefficients, members: ItemSet) -> Reliability:
    """Estimate the reliability of the sum score over `members`. NaN if that score is constant."""
    indices = np.array(members)
    pair_covariance = coefficients.pair_covariance[indices[:, None], indices]
    score_variance = coefficients.covariance[indices[:, None], indices].sum()
    if score_variance < 1e-12:
        return Reliability()
    covariance_sum = pair_covariance.sum()
    length_factor = len(members) / (len(members) - 1)
    retest_covariance = _estimate_retest_covariance(
        coefficients.popularities[indices], coefficients.joint_popularities[indices][:, :, indices]
    )
    root_square_sum = np.sqrt(length_factor * (pair_covariance**2).sum())
    return Reliability(
        ms=float((covariance_sum + retest_covariance) / score_variance),
        alpha=float(length_factor * covariance_sum / score_variance),
        lambda2=float((covariance_sum + root_square_sum) / score_variance),
    )


def _estimate_retest_covariance(popularities: Floats, joint_popularities: Floats) -> float:
    """Estimate the summed covariance of each item with an independent replication of itself.

    No item is answered twice, so the proportion that would pass two of its steps is interpolated
    from the nearest observed cells of the matrix of steps, ordered by popularity (Molenaar and
    Sijtsma, 1988). Equally popular steps are pooled.
    """
    step_popularities = popularities.ravel()
    step_items = np.arange(popularities.size) // popularities.shape[1]
    varying_mask = (step_popularities > 1e-11) & (step_popularities < 1 - 1e-11)
    step_popularities, step_items = step_popularities[varying_mask], step_items[varying_mask]
    joint = joint_popularities.reshape(popularities.size, -1)[varying_mask][:, varying_mask]

    ranks = rank_step_popularities(step_popularities)
    rank_count = int(ranks.max()) + 1
    tie_counts = np.bincount(ranks)
    pooled = np.bincount(ranks, step_popularities) / tie_counts
    cells = ranks[:, None] * rank_count + ranks
    same_item_mask = step_items[:, None] == step_items
    observed_cells, shape = cells[~same_item_mask], (rank_count, rank_count)
    cell_counts = np.bincount(observed_cells, minlength=rank_count**2).reshape(shape)
    cell_sums = np.bincount(observed_cells, joint[~same_item_mask], rank_count**2).reshape(shape)
    pooled_joint = cell_sums / np.maximum(cell_counts, 1)

    rows, columns = np.divmod(cells[same_item_mask], rank_count)
    previous_rows, next_rows = _find_nearest_observed_rows(cell_counts > 0)
    estimate_sums, estimate_counts = np.zeros(len(rows)), np.zeros(len(rows))
    for target, fixed in ((rows, columns), (columns, rows)):
        # An equally popular step is the nearest neighbor on both sides.
        tied_mask = tie_counts[target] > 1
        for nearest in (
            previous_rows[target + tied_mask, fixed],
            next_rows[target + ~tied_mask, fixed],
        ):
            exists_mask = (nearest >= 0) & (nearest < rank_count)
            neighbor = np.where(exists_mask, nearest, target)
            p_both = pooled_joint[neighbor, fixed]
            p_target, p_neighbor, p_fixed = pooled[target], pooled[neighbor], pooled[fixed]
            # One estimate rescales those who pass the neighboring step, and one those who fail it.
            estimate_sums += exists_mask * (
                p_both * p_target / p_neighbor
                + p_fixed
                - (p_fixed - p_both) * (1 - p_target) / (1 - p_neighbor)
            )
            estimate_counts += 2 * exists_mask
    independent = pooled[rows] * pooled[columns]
    upper_bounds = np.minimum(pooled[rows], pooled[columns])
    estimates = np.clip(estimate_sums / np.maximum(estimate_counts, 1), independent, upper_bounds)
    return float((estimates - independent).sum())


def _find_nearest_observed_rows(observed_mask: Bools) -> tuple[Ints, Ints]:
    """Return, for each row k and column, the last observed row before k and the first from k on.

    Both have one more row than `observed_mask`. An index out of its range means there is none.
    """
    size = len(observed_mask)
    row_indices, padding = np.arange(size)[:, None], np.full((1, size), size)
    before = np.vstack([-padding, np.where(observed_mask, row_indices, -1)])
    after = np.vstack([np.where(observed_mask, row_indices, size), padding])
    return np.maximum.accumulate(before), np.minimum.accumulate(after[::-1])[::-1]
