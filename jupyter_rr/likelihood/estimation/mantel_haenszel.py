"""Mantel-Haenszel DIF (Holland and Thayer, 1988), and Mantel's (1963) test for partial credit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtri, stdtrit

from jupyter_rr.likelihood.estimation.arithmetic import safe_divide, safe_sqrt
from jupyter_rr.likelihood.estimation.groups import FOCAL, NO_GROUP, REFERENCE
from jupyter_rr.likelihood.estimation.matching import Stratifier
from jupyter_rr.stats.arrays import Bools, Floats, Ints
from jupyter_rr.stats.survey import SurveyDesign

_DELTA_PER_LOG_ODDS = -2.35
_MAX_PURIFICATION_ROUNDS = 10
#: A variance up to this size is rounding error.
_MIN_VARIANCE = 1e-9


class DifStatistics(NamedTuple):
    """Arrays of shape (items,). The counts are unweighted, and `odds_ratio` may be 0."""

    n_reference: Floats
    n_focal: Floats
    n_matched: Floats
    odds_ratio: Floats
    log_odds_variance: Floats
    chi2: Floats
    p: Floats
    smd: Floats
    effect_size: Floats


class Deltas(NamedTuple):
    """Odds ratios and their values on the ETS delta scale, with 95% intervals."""

    odds_ratio: Floats
    delta: Floats
    delta_se: Floats
    delta_lower: Floats
    delta_upper: Floats


class Purification(NamedTuple):
    """The final statistics, the anchor items that gave them, and whether those were stable."""

    statistics: DifStatistics
    anchor_mask: Bools
    converged: bool


@dataclass(frozen=True)
class MantelHaenszel:
    """The DIF tests for two groups' scores.

    Attributes
    ----------
    codes : ndarray of shape (rows, items)
        The scores from 0, with -1 for a missing one.
    group_codes : ndarray of shape (rows,)
        `REFERENCE`, `FOCAL` or `NO_GROUP`.
    binary_mask : ndarray of shape (items,)
        The items with two scores.
    design : SurveyDesign or None
        None for a simple random sample, which gets the classical tests.
    """

    codes: Ints
    group_codes: Ints
    binary_mask: Bools
    design: SurveyDesign | None

    def test_items(self, anchor_mask: Bools, assign_strata: Stratifier) -> DifStatistics:
        """Test every item, with the rows matched on the items in `anchor_mask`."""
        return self._compute_statistics(np.arange(len(anchor_mask)), assign_strata(anchor_mask))

    def purify(
        self,
        candidate_mask: Bools,
        assign_strata: Stratifier,
        flag_items: Callable[[Floats], Bools],
    ) -> Purification:
        """Remove flagged items from the anchors until the flags are stable.

        The anchors start as `candidate_mask`, and `flag_items` maps p-values to flags. An item
        that is no anchor is matched on the anchors and itself.
        """
        items = np.arange(len(candidate_mask))
        anchor_mask = candidate_mask
        for remaining_rounds in reversed(range(_MAX_PURIFICATION_ROUNDS)):
            statistics = self.test_items(anchor_mask, assign_strata)
            for item in np.flatnonzero(candidate_mask & ~anchor_mask):
                strata = assign_strata(anchor_mask | (items == item))
                item_statistics = self._compute_statistics(items[[item]], strata)
                for values, item_values in zip(statistics, item_statistics, strict=True):
                    values[item] = item_values.item()
            next_anchor_mask = candidate_mask & ~flag_items(statistics.p)
            converged = bool((next_anchor_mask == anchor_mask).all())
            if converged or next_anchor_mask.sum() < 2 or not remaining_rounds:
                break
            anchor_mask = next_anchor_mask
        return Purification(statistics, anchor_mask, converged)

    def compute_deltas(self, odds_ratio: Floats, log_odds_variance: Floats) -> Deltas:
        """Convert binary items' odds ratios to deltas. Negative is harder for the focal group."""
        odds_ratio = np.where(self.binary_mask & (odds_ratio > 0), odds_ratio, np.nan)
        delta = _DELTA_PER_LOG_ODDS * np.log(odds_ratio)
        se = np.where(
            np.isnan(odds_ratio), np.nan, -_DELTA_PER_LOG_ODDS * np.sqrt(log_odds_variance)
        )
        margin = se * self._compute_critical_value(0.975)
        return Deltas(odds_ratio, delta, se, delta - margin, delta + margin)

    def classify_items(
        self, *, p: Floats, delta: Floats, delta_se: Floats, effect_size: Floats
    ) -> list[str | None]:
        """Return the ETS classes (Zwick, 2012), by `effect_size` for a partial-credit item."""
        magnitude = np.abs(np.where(self.binary_mask, delta, effect_size))
        above_one_mask = magnitude - 1 > self._compute_critical_value(0.95) * delta_se
        large_mask = np.where(
            self.binary_mask, (magnitude >= 1.5) & above_one_mask, magnitude > 0.25
        )
        negligible_mask = (p >= 0.05) | np.where(self.binary_mask, magnitude < 1, magnitude <= 0.17)
        classes = np.select([negligible_mask, large_mask], ["A", "C"], "B").tolist()
        return [
            None if is_undefined else ets_class
            for ets_class, is_undefined in zip(classes, np.isnan(magnitude + p), strict=True)
        ]

    def _compute_statistics(self, items: Ints, strata: Ints) -> DifStatistics:
        """Test `items`, with the rows matched on `strata`, which are numbered from 0."""
        score_count = max(int(self.codes.max()) + 1, 2)
        stratum_count = int(strata.max()) + 1
        cell_count = stratum_count * 2 * score_count
        offsets = (strata * 2 + self.group_codes) * score_count
        # A row without a score or a group goes into one extra cell after the table's last.
        item_cells = [
            np.where((scores >= 0) & (self.group_codes != NO_GROUP), offsets + scores, cell_count)
            for scores in (self.codes[:, item] for item in items)
        ]

        def tabulate(weights: Floats | None) -> Floats:
            counts = [np.bincount(cells, weights, cell_count + 1)[:-1] for cells in item_cells]
            return np.array(counts, dtype=float).reshape(len(items), stratum_count, 2, score_count)

        counts = tabulate(None)
        weighted_counts = counts if self.design is None else tabulate(self.design.weights)
        tables = _ContingencyTables(weighted_counts, counts)
        if self.design is None:
            chi2 = tables.compute_chi2(self.binary_mask[items])
            p = chdtrc(1, chi2)
            log_odds_variance = tables.compute_log_odds_variance()
        else:
            excess_variance, log_odds_variance = (
                _compute_design_variance(self.design, influences, item_cells)
                for influences in tables.compute_influences()
            )
            chi2 = safe_divide(tables.focal_excess**2, excess_variance)
            p = fdtrc(1, self.design.degrees_of_freedom, chi2)
        smd = tables.compute_smd()
        effect_size = safe_divide(smd, tables.compute_pooled_sd())
        defined_mask = tables.excess_variance > _MIN_VARIANCE
        return DifStatistics(
            n_reference=tables.answer_counts[:, REFERENCE],
            n_focal=tables.answer_counts[:, FOCAL],
            n_matched=tables.matched_counts.sum(axis=1),
            odds_ratio=tables.odds_ratio,
            log_odds_variance=log_odds_variance,
            chi2=np.where(defined_mask, chi2, np.nan),
            p=np.where(defined_mask, p, np.nan),
            smd=np.where(defined_mask, smd, np.nan),
            effect_size=np.where(defined_mask, effect_size, np.nan),
        )

    def _compute_critical_value(self, level: float) -> float:
        """Return the quantile of the normal distribution, or under a design of Student's t."""
        if self.design is None:
            return float(ndtri(level))
        return float(stdtrit(self.design.degrees_of_freedom, level))


def _compute_design_variance(
    design: SurveyDesign, cell_influences: Floats, item_cells: list[Ints]
) -> Floats:
    """Return each item's linearised variance, given the cell of each row on each item."""
    # The padding is the influence of the extra cell, which is 0.
    padded = np.pad(cell_influences.reshape(len(item_cells), -1), ((0, 0), (0, 1)))
    row_influences = np.array(
        [influences[cells] for influences, cells in zip(padded, item_cells, strict=True)]
    ).T
    variance: Floats = (design.compute_deviations(row_influences) ** 2).sum(axis=0)
    return variance


class _ContingencyTables:
    """Sums over counts of shape (items, strata, groups, scores).

    A stratum without both groups contributes to no comparison. The 2 by 2 tables use the
    customary letters: `a` and `b` are the reference group's right and wrong answers, `c` and `d`
    the focal group's, and `r` and `s` the terms of the odds ratio's numerator and denominator.
    """

    def __init__(self, weighted_counts: Floats, counts: Floats) -> None:
        group_counts = counts.sum(axis=3)
        matched_mask = (group_counts > 0).all(axis=2)
        self.answer_counts = group_counts.sum(axis=1)
        self.matched_counts = group_counts.sum(axis=2) * matched_mask
        self.scores = np.arange(weighted_counts.shape[3], dtype=float)
        self.pooled_counts = weighted_counts.sum(axis=1)

        matched_cells = weighted_counts * matched_mask[:, :, None, None]
        self.group_sizes = matched_cells.sum(axis=3)
        self.n = np.where(matched_mask, self.group_sizes.sum(axis=2), 1)
        self.score_sums = matched_cells @ self.scores
        self.means = self.score_sums.sum(axis=2) / self.n
        # The focal group's total score minus its expectation without DIF.
        self.focal_excess = (
            self.score_sums[:, :, FOCAL] - self.group_sizes[:, :, FOCAL] * self.means
        ).sum(axis=1)
        squared_deviations = (self.scores - self.means[:, :, None]) ** 2
        sums_of_squares = (matched_cells.sum(axis=2) * squared_deviations).sum(axis=2)
        self.bessel_factors = self.matched_counts / np.maximum(self.matched_counts - 1, 1)
        self.excess_variance = (
            self.group_sizes.prod(axis=2) * sums_of_squares / self.n**2 * self.bessel_factors
        ).sum(axis=1)

        # The right answer is an item's highest observed score, whatever its code.
        observed_mask = counts.sum(axis=(1, 2)) > 0
        self.right_mask = self.scores == (observed_mask * self.scores).max(axis=1, keepdims=True)
        self.a, self.c = np.einsum("ikgs,is->gik", matched_cells, self.right_mask)
        self.b, self.d = np.einsum("ikgs,is->gik", matched_cells, ~self.right_mask)
        self.r = self.a * self.d / self.n
        self.s = self.b * self.c / self.n
        self.odds_ratio = safe_divide(self.r.sum(axis=1), self.s.sum(axis=1))

    def compute_chi2(self, binary_mask: Bools) -> Floats:
        """Return the classical statistic, with the continuity correction on binary items."""
        excess = np.abs(self.focal_excess)
        correction = np.where(binary_mask & (excess >= 0.5), 0.5, 0)
        return safe_divide((excess - correction) ** 2, self.excess_variance)

    def compute_log_odds_variance(self) -> Floats:
        """Return the variance of the log odds ratio (Robins, Breslow and Greenland, 1986)."""
        p = (self.a + self.d) / self.n
        r_sum, s_sum = self.r.sum(axis=1, keepdims=True), self.s.sum(axis=1, keepdims=True)
        factors = p * safe_divide(1, r_sum) + (1 - p) * safe_divide(1, s_sum)
        shares = safe_divide(self.r, r_sum) + safe_divide(self.s, s_sum)
        variance: Floats = (factors * shares).sum(axis=1) / 2
        return variance

    def compute_smd(self) -> Floats:
        """Return the focal minus the reference mean, over the focal group's strata."""
        means = np.nan_to_num(safe_divide(self.score_sums, self.group_sizes))
        differences = means[:, :, FOCAL] - means[:, :, REFERENCE]
        focal_sizes = self.group_sizes[:, :, FOCAL]
        return safe_divide((focal_sizes * differences).sum(axis=1), focal_sizes.sum(axis=1))

    def compute_pooled_sd(self) -> Floats:
        """Return the standard deviation of the scores within the groups, ignoring strata."""
        group_sizes = self.pooled_counts.sum(axis=2)
        sums_of_squares = self.pooled_counts @ self.scores**2 - safe_divide(
            (self.pooled_counts @ self.scores) ** 2, group_sizes
        )
        n = self.answer_counts.sum(axis=1)
        variance = safe_divide(sums_of_squares.sum(axis=1), group_sizes.sum(axis=1))
        return safe_sqrt(variance * safe_divide(n, n - 2))

    def compute_influences(self) -> tuple[Floats, Floats]:
        """Return what a unit of weight in each cell adds to `focal_excess` and to the log odds."""
        focal_shares = (self.group_sizes[:, :, FOCAL] / self.n)[:, :, None, None]
        residuals = self.scores - self.means[:, :, None, None]
        on_excess = (np.arange(2)[:, None] - focal_shares) * residuals

        odds_ratio = np.nan_to_num(self.odds_ratio)[:, None]
        if_right = np.stack([self.d, -odds_ratio * self.b], axis=2)[..., None]
        if_wrong = np.stack([-odds_ratio * self.c, self.a], axis=2)[..., None]
        on_log_odds = np.where(self.right_mask[:, None, None], if_right, if_wrong)
        on_log_odds -= (self.r - odds_ratio * self.s)[:, :, None, None]
        scales = np.nan_to_num(safe_divide(1, self.n * self.r.sum(axis=1)[:, None]))
        on_log_odds *= scales[:, :, None, None]

        # Residuals from a stratum's mean are too small, by the degree of freedom that it costs.
        correction = np.sqrt(self.bessel_factors)[:, :, None, None]
        return on_excess * correction, on_log_odds * correction
