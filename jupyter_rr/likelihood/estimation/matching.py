"""The strata within which a DIF test compares the groups."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from jupyter_rr.likelihood.estimation.groups import FOCAL, REFERENCE
from jupyter_rr.stats.arrays import Bools, Ints
from jupyter_rr.stats.irt import GradedModel
from jupyter_rr.stats.patterns import collapse_patterns

#: Maps a mask of the items to match on to each row's stratum, numbered from 0.
Stratifier: TypeAlias = Callable[[Bools], Ints]

ABILITY_STEP = 0.2
MIN_MATCHED_SHARE = 0.9
_MIN_BOOKLET_SIZE = 20


def identify_booklets(answered_mask: Bools) -> Ints:
    """Number the rows from 0, with one number for those that answered the same items."""
    if answered_mask.all():
        return np.zeros(len(answered_mask), dtype=np.int64)
    packed_rows = np.packbits(answered_mask, axis=1).view(np.int8)
    _, booklets, *_ = collapse_patterns(packed_rows)  # type: ignore[arg-type]
    return booklets


def can_match_within_booklets(booklets: Ints, group_codes: Ints) -> bool:
    """Return whether nearly all rows are in booklets that are large and hold both groups."""
    if not booklets.any():
        return True
    sizes = np.array([np.bincount(booklets, group_codes == code) for code in (REFERENCE, FOCAL)])
    keep_mask = (sizes > 0).all(axis=0) & (sizes.sum(axis=0) >= _MIN_BOOKLET_SIZE)
    return bool(sizes[:, keep_mask].sum() >= MIN_MATCHED_SHARE * sizes.sum())


def make_total_score_stratifier(codes: Ints, booklets: Ints) -> Stratifier:
    """Return a stratifier by booklet and total score."""
    points = np.maximum(codes, 0)

    def assign_strata(item_mask: Bools) -> Ints:
        totals = points[:, item_mask].sum(axis=1, dtype=np.int64)
        return np.unique(booklets * (totals.max() + 1) + totals, return_inverse=True)[1]

    return assign_strata


def make_ability_stratifier(codes: Ints, usable_mask: Bools, model: GradedModel) -> Stratifier:
    """Return a stratifier by rounded EAP ability. `model` has the items in `usable_mask`."""
    usable_codes = codes[:, usable_mask]

    def assign_strata(item_mask: Bools) -> Ints:
        matching_codes = np.where(item_mask[usable_mask], usable_codes, -1)
        abilities, _ = model.estimate_abilities(matching_codes, "eap")
        return np.unique(np.round(abilities / ABILITY_STEP), return_inverse=True)[1]

    return assign_strata
