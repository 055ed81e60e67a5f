"""The ID columns and screens that a reader stores in ``df.attrs``, as defaults for a fit."""

import json
from dataclasses import asdict, dataclass, field

import pandas as pd

_ATTRS_KEY = "jupyter_rr.layout"


@dataclass(frozen=True)
class TableLayout:
    """The columns that identify a row, and each time column with the items on its screen."""

    id_columns: list[str] = field(default_factory=list)
    screens: dict[str, list[str]] = field(default_factory=dict)


def attach_layout(df: pd.DataFrame, layout: TableLayout) -> pd.DataFrame:
    """Store `layout` in ``df.attrs``, in place, and return `df`."""
    df.attrs[_ATTRS_KEY] = json.dumps(asdict(layout))
    return df


def get_layout(df: pd.DataFrame) -> TableLayout:
    """Return the layout that `attach_layout` stored on `df`, or an empty one."""
    text = df.attrs.get(_ATTRS_KEY)
    return TableLayout(**json.loads(text)) if isinstance(text, str) else TableLayout()


def get_default_id_columns(df: pd.DataFrame) -> list[str]:
    """Return the ID columns of the layout of `df`, or none if `df` lacks one of them."""
    id_columns = get_layout(df).id_columns
    return id_columns if all(name in df.columns for name in id_columns) else []
