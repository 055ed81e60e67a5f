"""The table of DIF statistics, with notes on the matching and on items without an estimate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jupyter_rr.data.table import format_count, format_values
from jupyter_rr.likelihood.estimation.groups import FOCAL, REFERENCE
from jupyter_rr.likelihood.estimation.mantel_haenszel import DifStatistics, MantelHaenszel
from jupyter_rr.likelihood.estimation.matching import (
    ABILITY_STEP,
    MIN_MATCHED_SHARE,
    Stratifier,
    can_match_within_booklets,
    identify_booklets,
    make_ability_stratifier,
    make_total_score_stratifier,
)
from jupyter_rr.likelihood.estimation.multiple_testing import adjust_p_values
from jupyter_rr.likelihood.inputs.groups import Groups
from jupyter_rr.likelihood.inputs.responses import ScoredResponses
from jupyter_rr.likelihood.inputs.settings import DifSettings, MatchingVariable
from jupyter_rr.notes import Note
from jupyter_rr.stats.arrays import Bools, Floats
from jupyter_rr.stats.irt import GradedModel

_MAX_LISTED_ITEMS = 20
#: Why an item has no DIF estimate, by the code of the note that says so.
_REASONS = {
    "dif_no_focal_answers": "nobody in the focal group answered",
    "dif_no_reference_answers": "nobody in the reference group answered",
    "dif_no_matched_strata": "no matched stratum holds both groups",
    "dif_no_variance": "scores do not vary within the matched strata",
    "dif_infinite_log_odds": "the odds ratio is 0 or infinite",
}


@dataclass(frozen=True)
class DifTable:
    """The items' DIF statistics, the variable that the rows were matched on, and the notes."""

    items: pd.DataFrame
    match: MatchingVariable
    notes: list[Note]


def build_dif_table(
    responses: ScoredResponses,
    groups: Groups,
    settings: DifSettings,
    get_model: Callable[[], GradedModel],
) -> DifTable:
    """Test each item for DIF. `get_model` is called only to match on ability."""
    answered_mask = responses.codes >= 0
    in_reference_mask = answered_mask[groups.codes == REFERENCE].any(axis=0)
    in_focal_mask = answered_mask[groups.codes == FOCAL].any(axis=0)
    tested_mask = responses.scoring.usable_mask & in_reference_mask & in_focal_mask
    match, assign_strata, matching_note = _choose_matching(
        responses, groups, settings, answered_mask[:, tested_mask], get_model
    )

    def flag_items(p: Floats) -> Bools:
        return adjust_p_values(np.where(tested_mask, p, np.nan), settings.adjust) < settings.alpha

    binary_mask = responses.scoring.score_counts == 2
    design = responses.declared_design
    procedure = MantelHaenszel(responses.codes, groups.codes, binary_mask, design)
    anchor_mask, purification_notes = tested_mask, []
    if settings.purify:
        statistics, anchor_mask, converged = procedure.purify(
            tested_mask, assign_strata, flag_items
        )
        removed_items = responses.item_index[tested_mask & ~anchor_mask]
        purification_notes = [_describe_purification(removed_items, converged)]
    else:
        statistics = procedure.test_items(anchor_mask, assign_strata)

    columns = _build_columns(procedure, statistics, tested_mask, settings)
    reasons, reason_notes = _explain_missing_estimates(
        responses,
        {
            "dif_no_focal_answers": ~in_focal_mask,
            "dif_no_reference_answers": ~in_reference_mask,
            "dif_no_matched_strata": statistics.n_matched == 0,
            "dif_no_variance": np.isnan(statistics.p),
            "dif_infinite_log_odds": binary_mask & ~(statistics.odds_ratio > 0),
        },
    )
    items = pd.DataFrame(
        {**columns, "anchor": anchor_mask, "reason": reasons}, index=responses.item_index
    )
    notes = [
        matching_note,
        *reason_notes,
        *_describe_unmatched_answers(statistics, tested_mask),
        *purification_notes,
    ]
    if design is not None:
        notes.append(
            Note(
                "DIF's tests and errors follow the design, on "
                f"{format_count(design.degrees_of_freedom, 'degree')} of freedom.",
                code="dif_design_based",
                degrees_of_freedom=design.degrees_of_freedom,
            )
        )
    return DifTable(items, match, notes)


def _choose_matching(
    responses: ScoredResponses,
    groups: Groups,
    settings: DifSettings,
    answered_mask: Bools,
    get_model: Callable[[], GradedModel],
) -> tuple[MatchingVariable, Stratifier, Note]:
    """Return the matching variable, its stratifier and a note. `answered_mask` has tested items."""
    booklets = identify_booklets(answered_mask)
    if settings.match == "total" or (
        settings.match == "auto" and can_match_within_booklets(booklets, groups.codes)
    ):
        scope = " among people who answered the same items" if booklets.any() else ""
        text = f"DIF matches on the total score{scope}, the studied item included."
        stratifier = make_total_score_stratifier(responses.codes, booklets)
        return "total", stratifier, Note(text, code="dif_matching", match="total")
    reason = ", since blanks make total scores differ in meaning" if booklets.any() else ""
    text = f"DIF matches on ability (EAP, in steps of {ABILITY_STEP}){reason}."
    usable_mask = responses.scoring.usable_mask
    stratifier = make_ability_stratifier(responses.codes, usable_mask, get_model())
    return "ability", stratifier, Note(text, code="dif_matching", match="ability")


def _build_columns(
    procedure: MantelHaenszel, statistics: DifStatistics, tested_mask: Bools, settings: DifSettings
) -> dict[str, object]:
    """Return the columns of statistics. An item outside `tested_mask` has only its counts."""
    tested = DifStatistics(*(np.where(tested_mask, values, np.nan) for values in statistics))
    deltas = procedure.compute_deltas(tested.odds_ratio, tested.log_odds_variance)
    classes = procedure.classify_items(
        p=tested.p, delta=deltas.delta, delta_se=deltas.delta_se, effect_size=tested.effect_size
    )
    p_adjusted = adjust_p_values(tested.p, settings.adjust)
    return {
        **deltas._asdict(),
        "chi2": tested.chi2,
        "p": tested.p,
        "p_adjusted": p_adjusted,
        "flagged": p_adjusted < settings.alpha,
        "ets": pd.array(classes, dtype="string"),
        "smd": tested.smd,
        "effect_size": tested.effect_size,
        "n_reference": statistics.n_reference.astype(int),
        "n_focal": statistics.n_focal.astype(int),
        "n_matched": statistics.n_matched.astype(int),
    }


def _explain_missing_estimates(
    responses: ScoredResponses, item_masks: Mapping[str, Bools]
) -> tuple[list[str], list[Note]]:
    """Return the first reason that applies to each item, and a note for each reason.

    `item_masks` has the keys of `_REASONS`. An unusable item keeps the reason for its exclusion.
    """
    reasons, notes = responses.scoring.exclusion_reasons, []
    remaining_mask = responses.scoring.usable_mask
    for code, item_mask in item_masks.items():
        indices = np.flatnonzero(remaining_mask & item_mask)
        remaining_mask = remaining_mask & ~item_mask
        for index in indices:
            reasons[index] = _REASONS[code]
        if len(indices):
            names = responses.item_index[indices]
            text = f"No DIF estimate for {format_values(names)}: {_REASONS[code]}."
            notes.append(Note(text, code=code, items=names))
    return reasons, notes


def _describe_unmatched_answers(statistics: DifStatistics, tested_mask: Bools) -> list[Note]:
    """Return a note if many answers are in strata that hold only one group."""
    answer_count = (statistics.n_reference + statistics.n_focal)[tested_mask].sum()
    unmatched_count = answer_count - statistics.n_matched[tested_mask].sum()
    if unmatched_count <= (1 - MIN_MATCHED_SHARE) * answer_count:
        return []
    share = unmatched_count / answer_count
    text = f"{share:.0%} of the answers have no match in the other group."
    return [Note(text, code="dif_unmatched_answers", share=share)]


def _describe_purification(removed_items: pd.Index, converged: bool) -> Note:
    item_list = format_values(removed_items, _MAX_LISTED_ITEMS) or "no item"
    text = f"Purification took {item_list} out of the matching."
    if not converged:
        text += " It did not converge, so read the flags with care."
    return Note(text, code="dif_purification", items=removed_items, converged=converged)
