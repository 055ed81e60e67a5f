"""The graded model's parameters as tables, and the model rebuilt from those tables."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from jupyter_rr.data.table import format_values
from jupyter_rr.likelihood.inputs.responses import ScoredResponses
from jupyter_rr.notes import Note
from jupyter_rr.stats.arrays import Floats
from jupyter_rr.stats.graded import ParameterLayout
from jupyter_rr.stats.irt import GradedModel

_MAX_PLAUSIBLE_SLOPE = 5
_NEGATIVE_SLOPE_Z = -1.96
_MIN_ANSWERS_FOR_BOUNDED_SLOPE = 100


@dataclass(frozen=True)
class ParameterTables:
    """The columns ``a``, ``a_se``, ``b`` and ``b_se`` of the items, and the table of steps."""

    item_columns: dict[str, Floats]
    steps: pd.DataFrame


def build_parameter_tables(
    responses: ScoredResponses, model: GradedModel, covariance: Floats
) -> ParameterTables:
    """Tabulate the slopes and difficulties. An item's ``b`` is the mean over its steps."""
    layout, slopes, usable_mask = model.layout, model.slopes, responses.scoring.usable_mask
    step_items, step_numbers = np.nonzero(layout.valid_mask[:, 1:])
    step_counts = layout.category_counts - 1
    intercepts = model.intercepts[step_items, step_numbers]
    a = np.where(slopes == 0, np.nan, slopes)[step_items]
    b = -intercepts / a

    # The delta method, from the derivatives of each step's b by its slope and its intercept.
    derivatives = -np.vstack([np.diag(b / a), np.diag(1 / a)])
    step_jacobian = (layout.step_jacobian @ np.nan_to_num(derivatives)).T
    averaging = (np.arange(len(slopes))[:, None] == step_items) / step_counts[:, None]
    slope_variances = np.diag(covariance)[layout.slope_indices]
    # A slope on its bound has no variance, and then no standard error of that item is valid.
    free_mask = slope_variances > 0

    def compute_errors(jacobian: Floats) -> Floats:
        errors: Floats = np.sqrt(np.abs((jacobian @ covariance * jacobian).sum(axis=1)))
        return errors

    usable_columns = {
        "a": slopes,
        "a_se": np.where(free_mask, np.sqrt(np.abs(slope_variances)), np.nan),
        "b": np.bincount(step_items, b) / step_counts,
        "b_se": np.where(free_mask, compute_errors(averaging @ step_jacobian), np.nan),
    }
    item_columns = {name: np.full(len(usable_mask), np.nan) for name in usable_columns}
    for name, values in usable_columns.items():
        item_columns[name][usable_mask] = values

    item_indices = np.flatnonzero(usable_mask)[step_items]
    # Each row starts with the scores that occur on its item, in ascending order.
    observed_scores = np.argsort(~responses.scoring.observed_score_mask, axis=1, kind="stable")
    steps = pd.DataFrame(
        {
            "item": responses.item_index[item_indices],
            "from_score": observed_scores[item_indices, step_numbers],
            "score": observed_scores[item_indices, step_numbers + 1],
            "intercept": intercepts,
            "b": b,
            "b_se": np.where(free_mask[step_items], compute_errors(step_jacobian), np.nan),
        }
    )
    return ParameterTables(item_columns, steps)


def rebuild_model(items: pd.DataFrame, steps: pd.DataFrame) -> GradedModel:
    """Return the model of the items that have parameters in a result's tables."""
    slopes = items["a"].to_numpy()
    slopes = slopes[~np.isnan(slopes)]
    step_items, _ = pd.factorize(steps["item"])
    scores = steps["score"].to_numpy()
    observed_score_mask = np.zeros((len(slopes), scores.max() + 1), dtype=bool)
    observed_score_mask[step_items, scores] = True
    observed_score_mask[step_items, steps["from_score"].to_numpy()] = True
    layout = ParameterLayout(observed_score_mask.sum(axis=1))
    step_mask = layout.valid_mask[:, 1:]
    intercepts = np.full(step_mask.shape, np.nan)
    intercepts[step_mask] = steps["intercept"].to_numpy()
    return GradedModel(layout.pack_parameters(slopes, intercepts), observed_score_mask)


def describe_suspect_slopes(items: pd.DataFrame) -> list[Note]:
    """Return notes on the items whose slope is negative or implausibly steep."""
    a, a_se, n = (items[name].to_numpy() for name in ("a", "a_se", "n"))
    # A slope on its bound has no standard error, so only the number of answers can support it.
    significant_mask = (a < _NEGATIVE_SLOPE_Z * a_se) | (
        np.isnan(a_se) & (a < 0) & (n >= _MIN_ANSWERS_FOR_BOUNDED_SLOPE)
    )
    notes = []
    for code, template, item_mask in (
        (
            "negative_slope",
            "Abler people do worse on {items}: check the scoring key.",
            significant_mask,
        ),
        (
            "uncertain_negative_slope",
            "The slope is negative on {items}, but within its sampling error of 0.",
            (a < 0) & ~significant_mask,
        ),
        (
            "steep_slope",
            "The slope is over {limit} on {items}. Too few people, items that depend on each "
            "other, or not-reached items scored wrong can cause that.",
            np.abs(a) > _MAX_PLAUSIBLE_SLOPE,
        ),
    ):
        if item_mask.any():
            names: list[Hashable] = list(items.index[item_mask])
            text = template.format(items=format_values(names), limit=_MAX_PLAUSIBLE_SLOPE)
            notes.append(Note(text, code=code, items=names))
    return notes
