"""The tables with a row for each row of the user's table."""

from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jupyter_rr.likelihood.estimation.groups import NO_GROUP
from jupyter_rr.likelihood.inputs.responses import LikelihoodInputs, ScoredResponses
from jupyter_rr.stats.arrays import Floats


class PersonTables(TypedDict):
    """The fields of `ResponseLikelihood` that have a row for each person."""

    persons: pd.DataFrame
    likelihoods: pd.DataFrame
    scored: pd.DataFrame
    seconds: pd.DataFrame
    weights: Floats


def build_person_tables(
    inputs: LikelihoodInputs, persons: Mapping[str, Floats], likelihoods: Floats
) -> PersonTables:
    """Put the used rows' values on the index of the user's table."""
    responses = inputs.responses
    index = responses.table.df.index
    columns: dict[str, object] = {
        name: responses.expand_rows(values) for name, values in persons.items()
    }
    if responses.groups:
        group_codes = responses.expand_rows(responses.groups.codes, NO_GROUP)
        columns["group"] = pd.Categorical.from_codes(group_codes, pd.Index(responses.groups.labels))
    columns["reason"] = _explain_missing_abilities(responses, persons["ability"])

    def to_person_by_item(values: NDArray[Any], fill_value: float) -> pd.DataFrame:
        expanded = responses.expand_rows(values, fill_value)
        return pd.DataFrame(expanded, index, responses.item_index, copy=False)

    return PersonTables(
        persons=pd.DataFrame(columns, index=index),
        likelihoods=to_person_by_item(likelihoods, np.nan),
        scored=to_person_by_item(responses.codes, -1),
        seconds=to_person_by_item(inputs.seconds, np.nan),
        weights=responses.expand_rows(responses.design.weights, 0),
    )


def _explain_missing_abilities(
    responses: ScoredResponses, abilities: Floats
) -> "pd.Categorical[str]":
    """Return why each row of the user's table has no ability, or an empty string."""
    has_usable_answer_mask = np.asarray((responses.usable_codes >= 0).any(axis=1))
    positive_weight_mask = responses.table.sampling.positive_weight_mask
    # The first reason that applies is reported.
    row_masks = {
        "": responses.expand_rows(~np.isnan(abilities), False),
        "all right or all wrong": responses.expand_rows(has_usable_answer_mask, False),
        "no fitted item answered": responses.used_mask,
        "no answers": positive_weight_mask,
        "weight of 0": ~positive_weight_mask,
    }
    reason_codes = np.select(list(row_masks.values()), list(range(len(row_masks))))
    return pd.Categorical.from_codes(reason_codes, pd.Index(list(row_masks)))
