"""Matching the rows of an earlier result to the rows of a table."""

from collections import Counter
from collections.abc import Hashable

import numpy as np
import pandas as pd

from jupyter_rr.errors import InputError
from jupyter_rr.results.base import Result
from jupyter_rr.stats.arrays import Ints


def match_rows(result: Result, df: pd.DataFrame, description: str) -> Ints:
    """Return the position in `df` of each row of ``result.persons``."""
    index = result.require_persons(description).index
    if index.equals(df.index):
        positions = np.arange(len(df))
    elif df.index.is_unique and index.is_unique and index.isin(df.index).all():
        positions = df.index.get_indexer(index)
    else:
        raise build_mismatch_error(description, "its rows are not this table's")
    # Equal index labels do not identify rows after a sort and reset_index, so compare the cells.
    column_counts = Counter[Hashable](df.columns)
    for stored in (result.ids, result.data):
        if stored is None:
            continue
        for name, column in stored.items():
            if column_counts[name] == 1 and not _have_equal_cells(column, df[name].iloc[positions]):
                raise build_mismatch_error(description, f"column {name!r} differs")
    return positions


def build_mismatch_error(description: str, reason: str) -> InputError:
    """Build the error for a result that was computed from another table."""
    return InputError(
        f"{description} was made from another table: {reason}. Give the table that it was made "
        "from, with the same index, or run it again on this one.",
        code="table_mismatch",
    )


def _have_equal_cells(first: pd.Series, second: pd.Series) -> bool:
    """Return whether two columns hold equal values, whatever their index and dtype."""
    first, second = first.reset_index(drop=True), second.reset_index(drop=True)
    if first.equals(second):
        return True
    observed_mask = first.notna()
    if not observed_mask.equals(second.notna()):
        return False
    return first[observed_mask].tolist() == second[observed_mask].tolist()
