"""Abilities under a fitted graded model, and the likelihood of each response at them."""

from typing import Literal, NamedTuple

import numpy as np

from jupyter_rr.stats.arrays import Bools, Floats, Ints
from jupyter_rr.stats.irt import GradedModel, iter_row_blocks

AbilityMethod = Literal["ml", "wle", "eap"]


class Abilities(NamedTuple):
    """Each row's ability and its standard error. Both are NaN for a row without one."""

    value: Floats
    se: Floats


def estimate_abilities(model: GradedModel, codes: Ints, method: AbilityMethod) -> Abilities:
    """Estimate each row's ability, with NaN where the maximum is at infinity."""
    value, se = model.estimate_abilities(codes, method)
    return Abilities(np.where(np.isfinite(value), value, np.nan), se)


def compute_response_likelihoods(
    model: GradedModel, codes: Ints, usable_mask: Bools, abilities: Floats
) -> Floats:
    """Return the probability of each score in `codes`. `model` has the items in `usable_mask`."""
    likelihoods = np.full(codes.shape, np.nan, order="F")
    for rows in iter_row_blocks(len(abilities)):
        likelihoods[rows, usable_mask] = model.compute_likelihoods(
            codes[rows, usable_mask], abilities[rows]
        )
    return likelihoods
