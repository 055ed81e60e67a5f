"""The checks of monotonicity and of invariant item ordering."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jupyter_rr.mokken.estimation.coefficients import ItemSet
from jupyter_rr.mokken.estimation.monotonicity import (
    StepFunctions,
    Violations,
    estimate_step_functions,
)
from jupyter_rr.mokken.inputs.responses import MokkenInputs, cache_on_inputs
from jupyter_rr.mokken.tables.blocks import Block, build_item_index
from jupyter_rr.stats.arrays import Bools, Floats


@cache_on_inputs
def estimate_item_functions(
    inputs: MokkenInputs, items: tuple[int, ...], members: ItemSet, min_group_size: int
) -> list[StepFunctions]:
    """Estimate the step response functions of `items` over the rest score on `members`."""
    coefficients = inputs.coefficients
    scores = coefficients.compute_scores(members)
    functions = []
    for item in items:
        responses = coefficients.responses[item]
        rest_scores = scores - responses if item in members else scores
        step_count = min(len(inputs.items.options[item].codes) - 1, coefficients.step_count)
        functions.append(
            estimate_step_functions(
                responses, rest_scores, coefficients.weights, step_count, min_group_size
            )
        )
    return functions


def build_step_block(inputs: MokkenInputs, item: int, functions: StepFunctions) -> Block:
    """Return a row per rest-score group and step. ``category`` is the one that the step reaches."""
    group_count, step_count = functions.popularities.shape
    return {
        "item": [inputs.items.names[item]] * (group_count * step_count),
        "low": functions.min_scores.repeat(step_count),
        "high": functions.max_scores.repeat(step_count),
        "n": functions.group_sizes.repeat(step_count),
        "step": list(range(1, step_count + 1)) * group_count,
        "category": list(inputs.items.options[item].labels[1 : step_count + 1]) * group_count,
        "share": functions.popularities.ravel(),
    }


def build_violation_table(
    violations: Sequence[Violations], item_h: Floats, index: "pd.Index[Any]"
) -> pd.DataFrame:
    """Return each item's H, violations and crit value, for either check."""
    table = pd.DataFrame(violations, index)
    table.insert(0, "H", item_h)
    crit = [summary.compute_crit(h) for summary, h in zip(violations, item_h, strict=True)]
    return table.assign(crit=crit)


def build_round_table(
    inputs: MokkenInputs, order: list[int], rounds: Sequence[ItemSet], conflict_mask: Bools
) -> pd.DataFrame:
    """Return each item's number of conflicts by round; NaN once the item is removed."""
    columns = {}
    for number, members in enumerate(rounds, 1):
        conflict_counts = conflict_mask[order][:, members].sum(axis=1)
        columns[f"round_{number}"] = np.where(np.isin(order, members), conflict_counts, np.nan)
    return pd.DataFrame(columns, build_item_index(inputs, order))
