"""The tables across class counts and groups."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from jupyter_rr.pacing.estimation.kinds import KINDS
from jupyter_rr.stats.arrays import Ints

_FLOW_COLUMNS = ["group", "from_classes", "to_classes", "from", "to", "n"]
_INTEGER_COLUMNS = [
    "n",
    "parameters",
    "smallest_n",
    "starts",
    "starts_at_best",
    "draws",
    "failed",
]


def build_index_table(records: Sequence[dict[str, object]]) -> pd.DataFrame:
    """Return the table of fit indices. The record of a count without a fit lacks some keys."""
    longest_record: dict[str, object] = max(records, key=len)
    table = pd.DataFrame(records, columns=list(longest_record))
    return table.astype(dict.fromkeys(_INTEGER_COLUMNS, "Int64") | {"converged": "boolean"})


def build_flow_table(assignments: Mapping[Hashable, Mapping[int, Ints]]) -> pd.DataFrame:
    """Count the students who go from each class to each class of the next count.

    `assignments` has each student's class number, by group and ascending class count.
    """
    records = []
    for group, by_count in assignments.items():
        for from_count, to_count in pairwise(by_count):
            counts = np.zeros((from_count + 1, to_count + 1), dtype=np.int64)
            np.add.at(counts, (by_count[from_count], by_count[to_count]), 1)
            for source, target in np.argwhere(counts):
                size = counts[source, target]
                records.append((group, from_count, to_count, source, target, size))
    return pd.DataFrame(records, columns=_FLOW_COLUMNS)


def build_side_by_side(classes: pd.DataFrame, groups: Sequence[Hashable]) -> pd.DataFrame:
    """Return `classes` with a row for each aligned class and a block of columns for each group."""
    class_labels, row_labels = label_aligned_classes(classes)
    labeled = classes.set_index(pd.Index(class_labels, name="name"))
    figures = labeled[["n", "share", "mean_score", "median_minutes"]].astype({"n": "Int64"})
    blocks = {group: figures[(classes["group"] == group).to_numpy()] for group in groups}
    return pd.DataFrame(pd.concat(blocks, axis=1).reindex(row_labels))


def label_aligned_classes(classes: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return each class's row label in ``side_by_side``, and the distinct labels in row order.

    Rows are matched across groups by kind, and by class order within a repeated kind.
    """
    group_kinds = list(zip(classes["group"], classes["kind"], strict=True))
    totals, occurrences, keys = Counter(group_kinds), Counter[tuple[Hashable, str]](), []
    for group, kind in group_kinds:
        occurrences[group, kind] += 1
        occurrence = occurrences[group, kind] if totals[group, kind] > 1 else 0
        keys.append((KINDS.index(kind), occurrence))
    labels: dict[tuple[int, int], str] = {}
    for key in sorted(set(keys)):
        names = [name for name, other in zip(classes["name"], keys, strict=True) if other == key]
        label = joined_names = " / ".join(dict.fromkeys(names))
        suffix = 1
        while label in labels.values():
            suffix += 1
            label = f"{joined_names} ({suffix})"
        labels[key] = label
    return [labels[key] for key in keys], list(labels.values())


def has_unequal_weights(indices: pd.DataFrame) -> bool:
    """Return whether the adjustment for the weights changes the BIC of any row of `indices`."""
    return not np.allclose(indices["bic"], indices["bic_adjusted"], rtol=1e-9)
