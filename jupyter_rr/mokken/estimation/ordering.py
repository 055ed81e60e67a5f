"""Manifest invariant item ordering and H^T (Ligtvoet et al., 2010)."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.special import ndtr, stdtr

from jupyter_rr.mokken.estimation.coefficients import ItemSet, ScalabilityCoefficients
from jupyter_rr.mokken.estimation.monotonicity import Violations, find_group_starts
from jupyter_rr.stats.arrays import Bools, Floats


def sort_by_popularity(coefficients: ScalabilityCoefficients) -> list[int]:
    """Return the items by descending mean. Of two equal ones the later is first, as in R."""
    return [int(item) for item in np.argsort(coefficients.means.round(11), kind="stable")[::-1]]


def count_order_violations(
    coefficients: ScalabilityCoefficients, min_group_size: int, min_violation: float, alpha: float
) -> list[list[Violations]]:
    """Count, for each pair, the rest-score groups in which the harder item has the higher mean.

    Returns a symmetric matrix of items by items.
    """
    responses, weights = coefficients.responses, coefficients.weights
    scores = coefficients.compute_scores(coefficients.all_items)
    squared_weights, is_weighted = weights**2, weights.min() != weights.max()
    step_count = coefficients.step_count
    differences = np.arange(-step_count, step_count + 1)
    test_differences = _compute_paired_t if step_count > 1 else _compute_mcnemar_z

    # Each person has one cell in the table of rest scores by item differences, so that a single
    # pass over the people fills the table of a pair.
    row_length = np.int16(len(differences))
    base_cells = (scores * len(differences) + step_count).astype(np.int32)
    cell_count = (int(scores.max()) + 1) * len(differences)

    violations = [[Violations()] * coefficients.item_count for _ in coefficients.all_items]
    for easy, hard in combinations(sort_by_popularity(coefficients), 2):
        offsets = responses[easy] * (row_length + 1) + responses[hard] * (row_length - 1)
        cells = base_cells - offsets
        counts = np.bincount(cells, minlength=cell_count).reshape(-1, len(differences))
        starts = find_group_starts(counts.sum(axis=1), min_group_size)
        weight_sums = square_sums = np.add.reduceat(counts, starts).astype(float)
        if is_weighted:
            weight_sums, square_sums = (
                np.add.reduceat(
                    np.bincount(cells, values, cell_count).reshape(counts.shape), starts
                )
                for values in (weights, squared_weights)
            )
        shares = weight_sums / weight_sums.sum(axis=1, keepdims=True)
        pair_violations = Violations(active=len(starts) - 1)
        violation_mask = shares @ differences > min_violation + 1e-12
        if violation_mask.any():
            effective_sizes = weight_sums.sum(axis=1) ** 2 / square_sums.sum(axis=1)
            mean_differences = shares[violation_mask] @ differences
            statistics, p_values = test_differences(
                shares[violation_mask], effective_sizes[violation_mask]
            )
            pair_violations = pair_violations._replace(
                violations=len(mean_differences),
                largest=float(mean_differences.max()),
                total=float(mean_differences.sum()),
                largest_test=float(statistics.max()),
                significant=int((p_values < alpha).sum()),
            )
        violations[easy][hard] = violations[hard][easy] = pair_violations
    return violations


def _compute_paired_t(shares: Floats, group_sizes: Floats) -> tuple[Floats, Floats]:
    """Compute t and its one-sided p value from each group's distribution of item differences."""
    differences = np.arange(shares.shape[1]) - shares.shape[1] // 2
    means = shares @ differences
    variances = shares @ differences**2 - means**2
    degrees_of_freedom = np.maximum(group_sizes - 1, 1e-9)
    # With a constant difference t is infinite. An SD of half a step keeps it finite.
    t_values = means / np.sqrt(np.where(variances > 1e-12, variances, 0.25) / degrees_of_freedom)
    return t_values, stdtr(degrees_of_freedom, -t_values)


def _compute_mcnemar_z(shares: Floats, group_sizes: Floats) -> tuple[Floats, Floats]:
    """Compute z and its p value for binary items, by Molenaar's (1970) approximate sign test."""
    only_easy_shares, _, only_hard_shares = shares.T
    only_easy = group_sizes * only_easy_shares
    discordant = group_sizes * (only_easy_shares + only_hard_shares)
    correction = ((2 * only_easy + 1 - discordant) ** 2 - 10 * discordant) / (12 * discordant)
    z_values = np.sqrt(np.maximum(2 * (discordant - only_easy) + correction, 0))
    z_values -= np.sqrt(2 * only_easy + 2 + correction)
    return np.maximum(z_values, 0), ndtr(-z_values)


def combine_violations(pairs: Sequence[Violations]) -> Violations:
    """Summarize one item's row of `count_order_violations`."""
    return Violations(
        active=sum(pair.active for pair in pairs),
        violations=sum(pair.violations for pair in pairs),
        largest=max(pair.largest for pair in pairs),
        total=sum(pair.total for pair in pairs),
        largest_test=max(pair.largest_test for pair in pairs),
        significant=sum(pair.significant for pair in pairs),
    )


def iter_backward_selection(
    coefficients: ScalabilityCoefficients, conflict_mask: Bools
) -> Iterator[ItemSet]:
    """Yield each round's items, until `conflict_mask` (items, items) is False for all their pairs.

    A round removes the item with the most conflicts, and among those the one with the lowest H.
    """
    members = coefficients.all_items
    while True:
        yield members
        conflict_counts = conflict_mask[np.ix_(members, members)].sum(axis=1)
        if not conflict_counts.any():
            return
        candidates = np.array(members)[conflict_counts == conflict_counts.max()].tolist()
        removed_item = candidates[coefficients.compute_item_h(candidates, members).argmin()]
        members = tuple(item for item in members if item != removed_item)


def compute_transposed_h(coefficients: ScalabilityCoefficients, members: ItemSet) -> float:
    """Compute H^T, which is H of the transposed data, without a matrix of all pairs of people.

    The summed covariances of all pairs are the variance of their sum minus their variances, and
    they are at their maximum when each person's responses are sorted.
    """
    responses, weights = coefficients.responses[list(members)], coefficients.weights
    variance_sum = weights**2 @ responses.var(axis=0)
    observed, maximum = (
        np.var([row @ weights for row in matrix]) - variance_sum
        for matrix in (responses, np.sort(responses, axis=0))
    )
    return float(observed / maximum) if maximum > 1e-9 else np.nan
