"""Conversions between tables, blocks of rows and single rows."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jupyter_rr.mokken.inputs.responses import MokkenInputs

#: Some rows of a table, by column. A DataFrame per block would cost more than the statistics.
Block = dict[str, list[Any] | NDArray[Any]]
#: One row of a table, by column.
Record = dict[str, Any]


def concatenate_blocks(blocks: Iterable[Block]) -> pd.DataFrame:
    """Return one table from `blocks` that have the same columns."""
    parts_by_column = defaultdict(list)
    for block in blocks:
        for name, values in block.items():
            parts_by_column[name].append(values)
    columns: Block = {}
    for name, parts in parts_by_column.items():
        # Lists hold users' names, which numpy would coerce to one type.
        is_list = isinstance(parts[0], list)
        columns[name] = list(chain.from_iterable(parts)) if is_list else np.concatenate(parts)
    return pd.DataFrame(columns)


def to_records(table: pd.DataFrame) -> list[Record]:
    """Return the rows of `table` as dictionaries of built-in values."""
    columns = table.columns.tolist()
    return [dict(zip(columns, row, strict=True)) for row in table.to_numpy(object).tolist()]


def build_item_index(inputs: MokkenInputs, items: Iterable[int] | None = None) -> "pd.Index[Any]":
    """Return the names of `items`, by default all, as an index."""
    names = inputs.items.names if items is None else [inputs.items.names[item] for item in items]
    index: pd.Index[Any] = pd.Index(names, name="item", tupleize_cols=False)
    return index
