"""The columns and notes that depend on the rule for rapid responses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jupyter_rr.data.table import format_values
from jupyter_rr.likelihood.estimation.effort import FittedResponses, compute_effort
from jupyter_rr.likelihood.estimation.thresholds import Thresholds, estimate_thresholds
from jupyter_rr.likelihood.inputs.settings import RapidGuessingRule
from jupyter_rr.notes import Note

ABOVE_CHANCE_CODE = "no_threshold_above_chance"
NO_FAST_MODE_CODE = "no_threshold_without_fast_mode"
#: Why an item has no threshold, by the code of the note that says so.
THRESHOLD_REASONS = {
    ABOVE_CHANCE_CODE: "the fast responses are too accurate to be guesses",
    NO_FAST_MODE_CODE: "the times show no separate fast mode",
}


@dataclass(frozen=True)
class EffortTables:
    """A result's tables with their columns on effort, the overall figures, and the notes."""

    items: pd.DataFrame
    persons: pd.DataFrame
    overall: dict[str, float]
    notes: list[Note]


def build_effort_tables(
    items: pd.DataFrame, persons: pd.DataFrame, responses: FittedResponses, rule: RapidGuessingRule
) -> EffortTables:
    """Apply `rule`, and add its columns to `items` and `persons` or replace them."""
    thresholds = _resolve_thresholds(rule, items.index, responses)
    effort = compute_effort(responses, thresholds.seconds, rule.min_effort)
    item_masks = {
        ABOVE_CHANCE_CODE: thresholds.above_chance_mask,
        NO_FAST_MODE_CODE: thresholds.no_fast_mode_mask,
    }
    reasons = np.select(
        list(item_masks.values()), [THRESHOLD_REASONS[code] for code in item_masks], ""
    )
    item_columns = {**effort.items._asdict(), "threshold_reason": reasons.tolist()}
    timed_mask = effort.persons.timed_mask
    person_columns = {
        "n_rapid": np.where(timed_mask, effort.persons.n_rapid, np.nan),
        "effort": effort.persons.effort,
        "low_effort": pd.arrays.BooleanArray(effort.persons.low_effort_mask, ~timed_mask),
        "moderated_ability": effort.persons.moderated_abilities.value,
        "moderated_ability_se": effort.persons.moderated_abilities.se,
    }
    return EffortTables(
        items=_replace_columns(items, item_columns),
        persons=_replace_columns(persons, person_columns),
        overall=effort.overall,
        notes=[
            _describe_missing_thresholds(code, items.index[item_mask], rule)
            for code, item_mask in item_masks.items()
            if item_mask.any()
        ],
    )


def _resolve_thresholds(
    rule: RapidGuessingRule, item_names: pd.Index, responses: FittedResponses
) -> Thresholds:
    """Return the thresholds that `rule` gives in seconds, or estimate them by its method."""
    if isinstance(rule.threshold, Mapping):
        seconds = np.array([rule.threshold[name] for name in item_names], dtype=float)
        return Thresholds.from_seconds(seconds)
    if not isinstance(rule.threshold, str):
        return Thresholds.from_seconds(np.full(len(item_names), float(rule.threshold)))
    return estimate_thresholds(
        rule.threshold,
        responses.seconds,
        responses.codes,
        responses.weights,
        responses.max_scores,
        share=rule.share,
        cap=rule.cap,
    )


def _describe_missing_thresholds(code: str, item_names: pd.Index, rule: RapidGuessingRule) -> Note:
    noun = "mixture threshold" if rule.threshold == "mixture" else "threshold"
    return Note(
        f"No {noun} for {format_values(item_names)}: {THRESHOLD_REASONS[code]}, so no response to "
        "them counts as rapid.",
        code=code,
        items=item_names,
    )


def _replace_columns(table: pd.DataFrame, columns: Mapping[str, object]) -> pd.DataFrame:
    """Return `table` with `columns` last, and without its earlier columns of the same names."""
    other_columns = table.drop(columns=list(columns), errors="ignore")
    return pd.concat([other_columns, pd.DataFrame(columns, index=table.index)], axis=1)
