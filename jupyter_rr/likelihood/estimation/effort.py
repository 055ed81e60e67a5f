"""Response time effort (Wise and Kong, 2005) and moderated scores (Wise and DeMars, 2006).

Both follow from the thresholds without a new fit of the item parameters.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jupyter_rr.likelihood.estimation.abilities import Abilities, AbilityMethod, estimate_abilities
from jupyter_rr.likelihood.estimation.arithmetic import safe_divide
from jupyter_rr.stats.arrays import Bools, Floats, Ints
from jupyter_rr.stats.irt import GradedModel


@dataclass(frozen=True, kw_only=True)
class FittedResponses:
    """The responses and the model that was fitted to them.

    Attributes
    ----------
    seconds, codes : ndarray of shape (rows, items)
        The times, with NaN for a missing one, and the scores, with -1.
    max_scores, usable_mask : ndarray of shape (items,)
        Each item's highest score, and whether `model` has its parameters.
    """

    seconds: Floats
    codes: Ints
    weights: Floats
    max_scores: Ints
    usable_mask: Bools
    model: GradedModel
    abilities: Abilities
    ability_method: AbilityMethod


class ItemEffort(NamedTuple):
    """Arrays of shape (items,). An accuracy is a share of the points."""

    threshold: Floats
    n_rapid: Ints
    effort: Floats
    accuracy_rapid: Floats
    accuracy_slower: Floats


class PersonEffort(NamedTuple):
    """Arrays of shape (rows,). `timed_mask` marks the rows with at least one time."""

    timed_mask: Bools
    n_rapid: Ints
    effort: Floats
    low_effort_mask: Bools
    moderated_abilities: Abilities


class Effort(NamedTuple):
    """Effort by item and by person, and the overall figures by name."""

    items: ItemEffort
    persons: PersonEffort
    overall: dict[str, float]


def compute_effort(responses: FittedResponses, thresholds: Floats, min_effort: float) -> Effort:
    """Count the responses under each item's threshold, and estimate abilities without them."""
    codes, weights = responses.codes, responses.weights
    timed_mask = responses.seconds > 0
    rapid_mask = responses.seconds < thresholds
    scored_mask = timed_mask & (codes >= 0)

    def sum_weighted(values: Bools | Ints) -> Floats:
        sums: Floats = np.einsum("i,ij->j", weights, values)
        return sums

    def compute_accuracy(mask: Bools) -> Floats:
        return safe_divide(sum_weighted(codes * mask), sum_weighted(mask) * responses.max_scores)

    timed_weight, rapid_weight = sum_weighted(timed_mask), sum_weighted(rapid_mask)
    items = ItemEffort(
        threshold=np.where(timed_weight > 0, thresholds, np.nan),
        n_rapid=rapid_mask.sum(axis=0),
        effort=np.where(np.isnan(thresholds), np.nan, 1 - safe_divide(rapid_weight, timed_weight)),
        accuracy_rapid=compute_accuracy(scored_mask & rapid_mask),
        accuracy_slower=compute_accuracy(scored_mask & ~rapid_mask),
    )
    persons = _compute_person_effort(responses, timed_mask, rapid_mask, min_effort)

    # Both accuracies weight an item by its rapid responses, so that they cover the same items.
    item_weights = sum_weighted(scored_mask & rapid_mask)
    item_weights = np.where(np.isnan(items.accuracy_slower), 0, item_weights)
    ability_change = persons.moderated_abilities.value - responses.abilities.value
    changed_mask = persons.low_effort_mask & ~np.isnan(ability_change)
    overall = {
        "rapid_share": float(safe_divide(rapid_weight.sum(), timed_weight.sum())),
        "low_effort_share": float(
            safe_divide(weights @ persons.low_effort_mask, weights @ persons.timed_mask)
        ),
        "accuracy_rapid": _compute_mean(np.nan_to_num(items.accuracy_rapid), item_weights),
        "accuracy_slower": _compute_mean(np.nan_to_num(items.accuracy_slower), item_weights),
        "moderated_change": _compute_mean(ability_change[changed_mask], weights[changed_mask]),
    }
    return Effort(items, persons, overall)


def _compute_person_effort(
    responses: FittedResponses, timed_mask: Bools, rapid_mask: Bools, min_effort: float
) -> PersonEffort:
    """Compute each row's effort, and a new ability for the rows with a rapid response."""
    rapid_counts, timed_counts = rapid_mask.sum(axis=1), timed_mask.sum(axis=1)
    effort = safe_divide(timed_counts - rapid_counts, timed_counts)
    rows = np.flatnonzero(rapid_counts)
    slower_codes = np.where(rapid_mask[rows], -1, responses.codes[rows])[:, responses.usable_mask]
    moderated = Abilities(responses.abilities.value.copy(), responses.abilities.se.copy())
    moderated.value[rows], moderated.se[rows] = estimate_abilities(
        responses.model, slower_codes, responses.ability_method
    )
    return PersonEffort(timed_counts > 0, rapid_counts, effort, effort < min_effort, moderated)


def _compute_mean(values: Floats, weights: Floats) -> float:
    """Return the weighted mean, or NaN if the weights sum to 0."""
    return float(safe_divide(weights @ values, weights.sum()))
