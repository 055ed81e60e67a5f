"""Item step response functions over rest-score groups, and their violations of monotonicity."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from jupyter_rr.stats.arrays import Floats, Ints

DEFAULT_MIN_VIOLATION = 0.03


class StepFunctions(NamedTuple):
    """One item by rest-score group. `popularities` is (groups, steps), the others (groups,)."""

    min_scores: Ints
    max_scores: Ints
    group_sizes: Ints
    effective_sizes: Floats
    popularities: Floats


class Violations(NamedTuple):
    """The number of active comparisons, and the sizes and tests of the violations among them."""

    active: int = 0
    violations: int = 0
    largest: float = 0.0
    total: float = 0.0
    largest_test: float = 0.0
    significant: int = 0

    def compute_crit(self, item_h: float) -> int:
        """Compute Molenaar and Sijtsma's (2000) crit value: under 40 is minor, over 80 serious."""
        if not self.violations:
            return 0
        crit = 50 * (0.3 - item_h) + 100 * self.largest + 5 * self.largest_test
        crit += self.violations**0.5 + 10 * self.total**0.5 + 10 * self.significant**0.5
        crit += 100 * (self.violations + 10 * self.total + self.significant) / max(self.active, 1)
        return max(int(crit), 0)


def get_default_group_size(person_count: int) -> int:
    """Return the customary minimum size of a rest-score group."""
    if person_count >= 500:
        return person_count // 10
    if person_count > 250:
        return person_count // 5
    return max(person_count // 3, 50)


def find_group_starts(score_counts: Ints, min_group_size: int) -> Ints:
    """Return each group's lowest score, joining scores from below up to `min_group_size`."""
    cumulative_counts = score_counts.cumsum()
    starts = [int((score_counts > 0).argmax())]
    grouped_count = 0
    while True:
        last_score = int(cumulative_counts.searchsorted(grouped_count + min_group_size))
        if last_score >= len(score_counts):
            break
        grouped_count = int(cumulative_counts[last_score])
        if cumulative_counts[-1] - grouped_count < min_group_size:
            break
        starts.append(last_score + 1)
    return np.array(starts)


def estimate_step_functions(
    responses: Ints, rest_scores: Ints, weights: Floats, step_count: int, min_group_size: int
) -> StepFunctions:
    """Estimate the weighted proportion that passes each step of an item, by rest-score group."""
    category_count = step_count + 1
    score_counts = np.bincount(rest_scores)
    starts = find_group_starts(score_counts, min_group_size)
    cell_weights = np.bincount(
        rest_scores * category_count + responses, weights, len(score_counts) * category_count
    )
    category_weights = np.add.reduceat(cell_weights.reshape(-1, category_count), starts)
    tail_weights = category_weights[:, ::-1].cumsum(axis=1)[:, ::-1]
    square_sums = np.add.reduceat(np.bincount(rest_scores, weights**2), starts)
    return StepFunctions(
        min_scores=starts,
        max_scores=np.append(starts[1:], len(score_counts)) - 1,
        group_sizes=np.add.reduceat(score_counts, starts),
        effective_sizes=tail_weights[:, 0] ** 2 / square_sums,
        popularities=tail_weights[:, 1:] / tail_weights[:, :1],
    )


def count_violations(functions: StepFunctions, min_violation: float, alpha: float) -> Violations:
    """Count and test the decreases of more than `min_violation` from a group to a higher one."""
    low_groups, high_groups = np.triu_indices(len(functions.group_sizes), 1)
    p_low, p_high = functions.popularities[low_groups], functions.popularities[high_groups]
    n_low = functions.effective_sizes[low_groups, None]
    n_high = functions.effective_sizes[high_groups, None]
    # The normal approximation to Fisher's exact test that Molenaar and Sijtsma (2000) use.
    discordant = np.sqrt(n_low * p_low * n_high * (1 - p_high))
    concordant = np.sqrt((n_low * (1 - p_low) + 1) * (n_high * p_high + 1))
    violation_mask = p_low - p_high > min_violation + 1e-12
    z_values = (2 * (discordant - concordant) / np.sqrt(n_low + n_high - 1))[violation_mask]
    decreases = (p_low - p_high)[violation_mask]
    return Violations(
        active=int(((p_low > 0) & (p_high < 1)).sum()),
        violations=len(decreases),
        largest=float(decreases.max(initial=0)),
        total=float(decreases.sum()),
        largest_test=float(z_values.max(initial=0)),
        significant=int((z_values > -ndtri(alpha)).sum()),
    )
