"""The automated item selection procedure (Mokken, 1971), with Koopman's tests of the bound."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import nan
from typing import Final, Literal, NamedTuple

import numpy as np

from jupyter_rr.mokken.estimation.coefficients import ItemSet, ScalabilityCoefficients
from jupyter_rr.mokken.estimation.variance import IntervalMethod, compute_critical_value, compute_z

Outcome = Literal[
    "starts the scale", "joins", "negative pair", "below the bound", "not significant"
]

STARTS_SCALE: Final = "starts the scale"
JOINS_SCALE: Final = "joins"
NEGATIVE_PAIR: Final = "negative pair"
BELOW_BOUND: Final = "below the bound"
NOT_SIGNIFICANT: Final = "not significant"

#: The ``step`` of a start pair.
START_STEP = 1
NO_PARTNER = -1


class Decision(NamedTuple):
    """One row of the selection log.

    Attributes
    ----------
    partner : int
        The other item of a start pair or of a negative pair, or else `NO_PARTNER`.
    H : float
        The start pair's coefficient, or the item's against the scale so far.
    against, z, critical, level : float
        The null value, statistic, critical value and corrected one-sided level of the test.
    scale_H : float
        H of the scale with the item added.
    """

    scale: int
    step: int
    item: int
    partner: int
    outcome: Outcome
    H: float
    se: float
    against: float
    z: float
    critical: float
    level: float
    scale_H: float


@dataclass(frozen=True, kw_only=True)
class ItemSelector:
    """The selection procedure, with every setting but the lower bound.

    Attributes
    ----------
    compute_error : callable or None
        Returns the standard error of an item's H against other items. None selects Mokken's Z.
    degrees_of_freedom : float
        Of the tests' t distribution.
    test_items : bool
        Test H against the bound, and not only against 0.
    """

    coefficients: ScalabilityCoefficients
    compute_error: Callable[[int, ItemSet], float] | None
    degrees_of_freedom: float
    alpha: float
    test_items: bool
    interval: IntervalMethod

    def select_scales(self, lower_bound: float) -> tuple[list[ItemSet], list[Decision]]:
        """Return the scales in the order of their selection, and the log."""
        free_items = list(self.coefficients.all_items)
        scales: list[ItemSet] = []
        log: list[Decision] = []
        while len(free_items) > 1:
            start = self._find_start_pair(free_items, lower_bound, len(scales) + 1)
            if start is None:
                break
            log.append(start)
            if start.outcome != STARTS_SCALE:
                break
            members, decisions = self._grow_scale(start, free_items, lower_bound)
            scales.append(members)
            log += decisions
            free_items = [item for item in free_items if item not in members]
        return scales, log

    def _test_item(
        self, item: int, others: ItemSet, h: float, null_value: float
    ) -> tuple[float, float]:
        """Return the standard error of `h`, and its z statistic against `null_value`."""
        se = self.compute_error(item, others) if self.compute_error else nan
        if se > 0:
            return se, compute_z(h, se, null_value, self.interval)
        # An easy and a hard item can be free of Guttman errors by chance. Their standard error of
        # 0 would pass any test, so they are tested against independence instead.
        return se, self.coefficients.compute_mokken_z(item, others)

    def _find_start_pair(
        self, free_items: list[int], lower_bound: float, scale_number: int
    ) -> Decision | None:
        """Decide on the pair with the highest H among those significantly above 0, if any is."""
        first_items, second_items = np.array(free_items)[
            np.array(np.triu_indices(len(free_items), 1))
        ]
        pair_h = self.coefficients.pair_h[first_items, second_items]
        level = self.alpha / len(pair_h)
        critical_value = compute_critical_value(level, self.degrees_of_freedom)
        for index in np.argsort(-pair_h, kind="stable")[: (pair_h > 0).sum()]:
            item, partner = int(first_items[index]), int(second_items[index])
            h = float(pair_h[index])
            _, z_against_zero = self._test_item(item, (partner,), h, 0)
            if z_against_zero > critical_value:
                null_value = lower_bound if self.test_items else 0.0
                se, z = self._test_item(item, (partner,), h, null_value)
                outcome: Outcome = STARTS_SCALE if z > critical_value else NOT_SIGNIFICANT
                return Decision(
                    scale=scale_number,
                    step=START_STEP,
                    item=item,
                    partner=partner,
                    outcome=BELOW_BOUND if h < lower_bound else outcome,
                    H=h,
                    se=se,
                    against=null_value,
                    z=z,
                    critical=critical_value,
                    level=level,
                    scale_H=h,
                )
        return None

    def _grow_scale(
        self, start: Decision, free_items: list[int], lower_bound: float
    ) -> tuple[ItemSet, list[Decision]]:
        """Add items to a start pair. Return the scale, and a decision for each other free item."""
        members: ItemSet = (start.item, start.partner)
        log: list[Decision] = []
        test_count = len(free_items) * (len(free_items) - 1) // 2
        while candidates := [item for item in free_items if item not in members]:
            pair_h = self.coefficients.pair_h[candidates][:, members]
            eligible_mask = pair_h.min(axis=1) >= 0
            test_count += int(eligible_mask.sum())
            level = self.alpha / test_count
            critical_value = compute_critical_value(level, self.degrees_of_freedom)
            item_h = self.coefficients.compute_item_h(candidates, members)
            scale_h = self.coefficients.compute_enlarged_h(candidates, members)
            rejections = []
            # In this order the first item that qualifies is the best, so few errors are computed.
            for index in np.argsort(-scale_h, kind="stable").tolist():
                item, h = candidates[index], float(item_h[index])
                partner, se, z = NO_PARTNER, nan, nan
                outcome: Outcome
                if not eligible_mask[index]:
                    outcome, partner = NEGATIVE_PAIR, members[pair_h[index].argmin()]
                elif h < lower_bound:
                    outcome = BELOW_BOUND
                else:
                    se, z = self._test_item(item, members, h, start.against)
                    outcome = JOINS_SCALE if z > critical_value else NOT_SIGNIFICANT
                decision = Decision(
                    scale=start.scale,
                    step=len(members),
                    item=item,
                    partner=partner,
                    outcome=outcome,
                    H=h,
                    se=se,
                    against=start.against,
                    z=z,
                    critical=critical_value,
                    level=level,
                    scale_H=float(scale_h[index]),
                )
                if outcome == JOINS_SCALE:
                    log.append(decision)
                    members = tuple(sorted((*members, item)))
                    break
                rejections.append(decision)
            else:
                return members, log + rejections
        return members, log


class ItemGroup(NamedTuple):
    """A scale, and the items that are described against it."""

    scale_number: int
    members: ItemSet
    items: tuple[int, ...]


def group_items_by_scale(
    coefficients: ScalabilityCoefficients, scales: Sequence[ItemSet]
) -> list[ItemGroup]:
    """Assign each item to its scale, and an unscalable one to the scale with its highest |H|.

    Without a scale, every item is described against all others, as scale number 0.
    """
    all_items = coefficients.all_items
    if not scales:
        return [ItemGroup(0, all_items, all_items)]
    item_h = [coefficients.compute_item_h(all_items, members) for members in scales]
    nearest_numbers = np.abs(item_h).argmax(axis=0) + 1
    unscalable_items = sorted(set(all_items).difference(*scales))
    groups = []
    for number, members in enumerate(scales, 1):
        nearby_items = [item for item in unscalable_items if nearest_numbers[item] == number]
        groups.append(ItemGroup(number, members, (*members, *nearby_items)))
    return groups
