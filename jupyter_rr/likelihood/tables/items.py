"""The table of items, and the tables that count their responses by group, outcome and bin."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jupyter_rr.data.table import DEFAULT_GROUP
from jupyter_rr.likelihood.estimation.arithmetic import safe_divide
from jupyter_rr.likelihood.estimation.item_summaries import (
    HISTOGRAM_START,
    HISTOGRAM_STEP,
    OUTCOMES,
    BinnedSums,
    ItemSummaries,
)
from jupyter_rr.likelihood.estimation.moments import MIN_PAIRS
from jupyter_rr.likelihood.inputs.responses import LikelihoodInputs, ScoredResponses
from jupyter_rr.stats.arrays import Floats

_NO_CORRELATION_REASON = f"needs {MIN_PAIRS} people whose times and likelihoods vary"


class ResponseTables(TypedDict):
    """The fields of `ResponseLikelihood` that count responses."""

    item_times: pd.DataFrame
    profiles: pd.DataFrame
    curves: pd.DataFrame
    outcomes: pd.DataFrame
    histogram: pd.DataFrame


def build_item_table(
    inputs: LikelihoodInputs, parameter_columns: Mapping[str, Floats], summaries: ItemSummaries
) -> pd.DataFrame:
    """Return the items' parameters, correlations and times, without the columns on effort."""
    responses = inputs.responses
    reasons = responses.scoring.exclusion_reasons
    for index in np.flatnonzero(responses.scoring.usable_mask & np.isnan(summaries.columns["r"])):
        reasons[index] = _NO_CORRELATION_REASON
    columns = {
        **parameter_columns,
        **summaries.columns,
        "type": inputs.item_types,
        "max_score": responses.scoring.max_scores,
        "label": responses.item_labels,
        "reason": reasons,
    }
    return pd.DataFrame(columns, index=responses.item_index)


def build_type_table(items: pd.DataFrame) -> pd.DataFrame:
    """Return the number, mean and standard deviation of the correlations of each item type."""
    return items.groupby("type").agg(items=("r", "count"), mean_r=("r", "mean"), sd_r=("r", "std"))


def build_response_tables(responses: ScoredResponses, sums: BinnedSums) -> ResponseTables:
    """Convert binned sums to tidy tables of counts and means."""
    items = responses.item_index
    groups = np.array(
        responses.groups.labels if responses.groups else [DEFAULT_GROUP], dtype=object
    )
    outcomes = np.array(OUTCOMES, dtype=object)
    # The bins after these hold the rows in neither group.
    time_sums, curve_sums = sums.times[:, :, : len(groups)], sums.curves[:, :, : len(groups)]
    return ResponseTables(
        item_times=_tabulate_means(
            time_sums, {"item": items, "group": groups, "outcome": outcomes}, ["log_time"]
        ),
        profiles=_tabulate_means(
            sums.profiles, {"item": items, "outcome": outcomes}, ["log_time", "likelihood"]
        ),
        curves=_tabulate_means(curve_sums, {"item": items, "group": groups}, ["ability", "score"]),
        outcomes=_build_outcome_table(time_sums, groups),
        histogram=_build_histogram_table(sums.histogram),
    )


def _tabulate_means(
    sums: Floats, axis_labels: Mapping[str, pd.Index | NDArray[Any]], variables: Sequence[str]
) -> pd.DataFrame:
    """Return a row for each non-empty bin. An axis after those in `axis_labels` gets no column."""
    counts, weight_sums, *totals = np.moveaxis(sums, 1, 0)
    bins = np.nonzero(counts)
    columns = {
        name: labels[indices]
        for (name, labels), indices in zip(axis_labels.items(), bins, strict=False)
    }
    columns["n"] = counts[bins].astype(int)
    for name, total in zip(variables, totals, strict=True):
        columns[name] = total[bins] / weight_sums[bins]
    return pd.DataFrame(columns)


def _build_outcome_table(time_sums: Floats, groups: NDArray[np.object_]) -> pd.DataFrame:
    """Return the paper's table 1, with the number of items on which each group is the faster."""
    with_all_outcomes = np.concatenate([time_sums.sum(axis=3, keepdims=True), time_sums], axis=3)
    counts, weight_sums, totals = np.moveaxis(with_all_outcomes, 1, 0)
    outcome, group = np.nonzero(counts.sum(axis=0).T)
    log_time = safe_divide(totals.sum(axis=0), weight_sums.sum(axis=0))[group, outcome]
    columns = {
        "outcome": np.array(["all", *OUTCOMES], dtype=object)[outcome],
        "group": groups[group],
        "n": counts.sum(axis=0)[group, outcome].astype(int),
        "log_time": log_time,
        "seconds": np.exp(log_time),
    }
    if len(groups) > 1:
        means = safe_divide(totals, weight_sums)
        other_minus_group = means[:, ::-1] - means
        columns["items_faster"] = (other_minus_group > 1e-12).sum(axis=0)[group, outcome]
        columns["items_compared"] = (~np.isnan(other_minus_group)).sum(axis=0)[group, outcome]
    return pd.DataFrame(columns)


def _build_histogram_table(histogram_sums: Floats) -> pd.DataFrame:
    """Return the non-empty bins of log time, over all items."""
    counts, weight_sums = histogram_sums.sum(axis=0)
    bins = np.flatnonzero(counts)
    start = HISTOGRAM_START + bins * HISTOGRAM_STEP
    return pd.DataFrame(
        {
            "start": start,
            "end": start + HISTOGRAM_STEP,
            "n": counts[bins].astype(int),
            "share": safe_divide(weight_sums[bins], weight_sums.sum()),
        }
    )
