"""The paper's two checks of a fit: its entropy and its loadings."""

import numpy as np
import pandas as pd

from jupyter_rr.prevalence.inputs.settings import Lengths
from jupyter_rr.prevalence.tables.columns import CELL_COLUMNS, list_cell_keys
from jupyter_rr.stats.arrays import Floats


def find_second_weakest_loading(loadings: "pd.Series[float]") -> float:
    """Return the absolute loading that is below a cutoff if and only if two or more are."""
    return float(np.sort(np.abs(loadings))[1])


def find_second_weakest_loadings(table: pd.DataFrame, items: pd.DataFrame) -> Floats:
    """Return the second weakest absolute loading of each cell in `table`, or NaN without a fit."""
    ordered = items.assign(size=items["loading"].abs()).sort_values("size")
    second_weakest = ordered[ordered.groupby(CELL_COLUMNS, sort=False).cumcount() == 1]
    sizes = dict(zip(list_cell_keys(second_weakest), second_weakest["size"], strict=True))
    return np.array([sizes.get(key, np.nan) for key in list_cell_keys(table)])


def describe_failed_checks(
    entropy: float, second_weakest_loading: float, min_entropy: float, min_loading: float
) -> str:
    """Return the reason why a fit fails the checks, or an empty string if it passes."""
    reasons = []
    if entropy < min_entropy:
        reasons.append(f"entropy below {min_entropy:g}")
    if second_weakest_loading < min_loading:
        reasons.append(f"two or more loadings below {min_loading:g}")
    return "; ".join(reasons)


def apply_cutoffs(
    table: pd.DataFrame, items: pd.DataFrame, min_entropy: float, min_loading: float
) -> pd.DataFrame:
    """Return `table` with ``passed`` and ``reason`` recomputed for the fitted cells."""
    loadings = find_second_weakest_loadings(table, items)
    reasons = table["reason"].tolist()
    for index, (entropy, loading) in enumerate(zip(table["entropy"], loadings, strict=True)):
        if not np.isnan(loading):
            reasons[index] = describe_failed_checks(entropy, loading, min_entropy, min_loading)
    return table.assign(passed=np.array([not reason for reason in reasons]), reason=reasons)


def count_exclusions(
    table: pd.DataFrame,
    items: pd.DataFrame,
    used_mask: "pd.Series[bool]",
    lengths: Lengths,
    min_entropy: float,
    min_loading: float,
) -> pd.DataFrame:
    """Count each group's used scales, and the others by reason (the paper's table 2).

    A group's scales are those administered to any group with the same questionnaire length.
    """
    administered_mask = table["position"].notna()
    cell_lengths = np.array([lengths.get(group, -1) for group in table["group"].tolist()])
    by_length_and_scale = administered_mask.groupby([cell_lengths, table["scale"]], sort=False)
    expected_mask = by_length_and_scale.transform("any")
    low_entropy_mask = table["entropy"] < min_entropy
    low_loading_mask = find_second_weakest_loadings(table, items) < min_loading
    masks = pd.DataFrame(
        {
            "scales": expected_mask,
            "used": used_mask,
            "entropy": low_entropy_mask & ~low_loading_mask,
            "loadings": ~low_entropy_mask & low_loading_mask,
            "both": low_entropy_mask & low_loading_mask,
            "not_administered": expected_mask & ~administered_mask,
            "not_fitted": administered_mask & table["prevalence"].isna(),
        }
    )
    counts = masks.groupby(table["group"], sort=False).sum()
    counts.insert(2, "share", counts["used"] / counts["scales"])
    return counts
