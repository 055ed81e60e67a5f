"""Test scores by person and by cluster."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from jupyter_rr.data.table import to_builtin
from jupyter_rr.mokken.estimation.coefficients import ItemSet
from jupyter_rr.mokken.inputs.responses import MokkenInputs, cache_on_inputs
from jupyter_rr.mokken.tables.blocks import Block
from jupyter_rr.stats.arrays import Floats, Ints

MAX_LISTED_CLUSTERS = 100
# The mean of a smaller cluster comes close to disclosing a person's score.
MIN_NAMED_CLUSTER_SIZE = 5


def expand_to_table_rows(inputs: MokkenInputs, values: Floats | Ints) -> Floats:
    """Return the people's `values` in the table's row order, with NaN in the unused rows."""
    column = np.full(len(inputs.table.df), np.nan)
    column[inputs.row_indices] = values
    return column


@cache_on_inputs
def build_score_column(inputs: MokkenInputs, members: ItemSet) -> Floats:
    """Return the sum score over `members` for each row of the table."""
    return expand_to_table_rows(inputs, inputs.coefficients.compute_scores(members))


def build_person_table(inputs: MokkenInputs, columns: Mapping[str, Floats]) -> pd.DataFrame:
    """Return `columns` on the table's index, with the ``reason`` why a row is not used."""
    return pd.DataFrame({**columns, "reason": inputs.exclusion_reasons}, inputs.table.df.index)


@cache_on_inputs
def build_cluster_block(inputs: MokkenInputs, members: ItemSet) -> Block:
    """Return the clusters' scores by ascending mean; of many clusters, evenly spaced ranks."""
    if inputs.anova is None:
        return {}
    means, variances = inputs.anova.compute_moments(inputs.coefficients.compute_scores(members))
    sizes = inputs.anova.cluster_sizes
    order = np.lexsort((variances.round(9), sizes, means.round(9)))
    ranks = np.linspace(0, len(order) - 1, min(len(order), MAX_LISTED_CLUSTERS)).round().astype(int)
    clusters = order[ranks]
    names = [
        name if size >= MIN_NAMED_CLUSTER_SIZE else f"(under {MIN_NAMED_CLUSTER_SIZE} people)"
        for name, size in zip(_format_cluster_ids(inputs, clusters), sizes[clusters], strict=True)
    ]
    return {
        "rank": ranks + 1,
        "cluster": names,
        "n": sizes[clusters],
        "mean": means[clusters],
        "sd": np.sqrt(variances[clusters]),
    }


def anonymize_clusters(cluster_scores: pd.DataFrame) -> pd.DataFrame:
    """Drop the cluster IDs, and the cluster sizes from which an ID could be recovered.

    In multi-rater data a cluster is a person, so a result without ``persons`` must have neither.
    """
    return cluster_scores.drop(columns=["cluster", "n"], errors="ignore")


def _format_cluster_ids(inputs: MokkenInputs, clusters: Ints) -> list[str]:
    """Return the IDs that the user's table has for the cluster indices `clusters`."""
    first_people = np.flatnonzero(np.diff(inputs.design.clusters, prepend=-1))
    rows = inputs.row_indices[first_people[clusters]]
    columns = [inputs.table.df[name].iloc[rows].tolist() for name in inputs.cluster_columns]
    return [
        " / ".join(str(to_builtin(value)) for value in values)
        for values in zip(*columns, strict=True)
    ]
