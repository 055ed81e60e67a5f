"""Encoding of built-in values and pandas objects as JSON, with their columns in one byte block.

A value that JSON lacks is an object with one key, its tag. Parquet would lose mixed-type labels
and repeated column names, and a small Parquet file can unpack to any size; here each byte of the
block is read once.
"""

from __future__ import annotations

import datetime as dt
import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa

from jupyter_rr.errors import InputError

MAX_ROWS = 100_000_000

_NUMPY_TYPE = re.compile(r"[<|]([biuf][1248]|[mM]8\[(s|ms|us|ns|D)\])")
_MASKED_ARRAY_CLASSES = {
    "b": pd.arrays.BooleanArray,
    "f": pd.arrays.FloatingArray,
    "i": pd.arrays.IntegerArray,
    "u": pd.arrays.IntegerArray,
}
_MISSING_VALUES = {"NA": pd.NA, "NaT": pd.NaT}

# By tag: the type, the function that returns its parts, and the constructor from those parts.
# A subclass comes before its parent.
_SCALARS: dict[str, tuple[type, Callable[[Any], list[Any]], Callable[..., Any]]] = {
    "float": (float, lambda v: [str(v)], float),
    "range": (range, lambda v: [v.start, v.stop, v.step], range),
    "bytes": (bytes, lambda v: [v.hex()], bytes.fromhex),
    "decimal": (Decimal, lambda v: [str(v)], Decimal),
    "uuid": (UUID, lambda v: [str(v)], UUID),
    "timestamp": (pd.Timestamp, lambda v: [v.isoformat()], pd.Timestamp),
    "datetime": (dt.datetime, lambda v: [v.isoformat()], dt.datetime.fromisoformat),
    "date": (dt.date, lambda v: [v.isoformat()], dt.date.fromisoformat),
    "time": (dt.time, lambda v: [v.isoformat()], dt.time.fromisoformat),
    "timedelta": (dt.timedelta, lambda v: [pd.Timedelta(v).value], pd.Timedelta),
    "period": (pd.Period, lambda v: [str(v), v.freqstr], pd.Period),
    "interval": (pd.Interval, lambda v: [v.left, v.right, v.closed], pd.Interval),
}


class Encoder:
    """Converts values to JSON-serializable ones, and collects their numbers and text in `block`."""

    def __init__(self) -> None:
        self.block = bytearray()

    def encode(self, value: Any) -> Any:
        """Return `value` as JSON-ready Python."""
        if isinstance(value, np.generic):
            value = pd.Series([value])[0] if value.dtype.kind in "mM" else value.item()
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if value is pd.NA or value is pd.NaT:
            return {"missing": "NA" if value is pd.NA else "NaT"}
        if type(value) in (list, tuple):
            items = [self.encode(item) for item in value]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, Mapping):
            return {"dict": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        if isinstance(value, pd.DataFrame):
            axes = [self.encode(axis) for axis in value.axes]
            return {"table": [*axes, [self._encode_column(column) for _, column in value.items()]]}
        if isinstance(value, pd.Series):
            return {"series": [*self.encode([value.name, value.index]), self._encode_column(value)]}
        if isinstance(value, pd.Index):
            return self._encode_index(value)
        if isinstance(value, np.ndarray):
            return {"array": [list(value.shape), self._encode_array(value.ravel())]}
        for tag, (scalar_type, get_parts, _) in _SCALARS.items():
            if isinstance(value, scalar_type):
                return {tag: self.encode(get_parts(value))}
        raise InputError(
            f"A value of type {type(value).__name__} cannot be saved. If it is in the table's "
            "index, IDs or groups, turn them into text or numbers and fit again.",
            code="unsavable_type",
            type_name=type(value).__name__,
        )

    def _encode_index(self, index: pd.Index[Any]) -> Any:
        if len(index) > MAX_ROWS:
            raise InputError(
                f"A table of more than {MAX_ROWS:,} rows cannot be saved.", code="result_too_large"
            )
        if isinstance(index, pd.RangeIndex):
            return {"range_index": self.encode([index.name, index.start, index.stop, index.step])}
        if isinstance(index, pd.MultiIndex):
            # A slice of a MultiIndex still carries the labels of the rows that were cut.
            index = index.remove_unused_levels()
            return {"multi_index": self.encode([list(index.levels), list(index.codes)])}
        return {"index": [self.encode(index.name), self._encode_column(index)]}

    def _encode_column(self, column: pd.Series[Any] | pd.Index[Any]) -> Any:
        dtype = column.dtype
        values: Any = column.array
        if isinstance(dtype, np.dtype):
            return self._encode_array(column.to_numpy())
        if isinstance(dtype, pd.CategoricalDtype):
            return {"categorical": self.encode([values.codes, dtype.categories, dtype.ordered])}
        if isinstance(dtype, pd.StringDtype) and dtype.storage == "pyarrow":
            return self._encode_text(values)
        if type(values) in _MASKED_ARRAY_CLASSES.values():
            filled = values.to_numpy(values.dtype.numpy_dtype, na_value=0)
            return {"nullable": self.encode([filled, values.isna()])}
        if isinstance(dtype, pd.DatetimeTZDtype):
            utc = values.tz_convert(None).to_numpy()
            return {"zoned": self.encode([utc, pa.array(values[:0]).type.tz])}
        items = self.encode(column.tolist())
        if isinstance(dtype, pd.ArrowDtype):
            schema = pa.schema({"": dtype.pyarrow_dtype}).serialize().to_pybytes()
            return {"arrow": [items, schema.hex()]}
        if isinstance(dtype, pd.StringDtype):
            return {"python_text": [items, self.encode(dtype.na_value)]}
        return {"typed": [items, str(dtype)]}

    def _encode_array(self, values: np.ndarray[Any, Any]) -> Any:
        dtype = values.dtype.newbyteorder("<")
        if not _NUMPY_TYPE.fullmatch(dtype.str):
            return {"objects": self.encode(values.tolist())}
        start = len(self.block)
        self.block += values.astype(dtype, copy=False).tobytes()
        return {"numbers": [dtype.str, start, len(values)]}

    def _encode_text(self, values: Any) -> Any:
        encoded = [text.encode() for text in values.to_numpy(object, na_value="")]
        ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        characters = np.frombuffer(b"".join(encoded), np.uint8)
        parts = [self._encode_array(part) for part in (ends, characters, values.isna())]
        return {"text": [*parts, self.encode(values.dtype.na_value)]}


class Decoder:
    """The inverse of `Encoder`. Content that it did not write can raise any exception."""

    def __init__(self, block: bytes) -> None:
        self._block = block
        self._position = 0
        self.builders: dict[str, Callable[..., Any]] = {**_BUILDERS, "numbers": self._read_numbers}

    def decode(self, node: Any) -> Any:
        """Return the value that the parsed JSON `node` stands for."""
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if isinstance(node, dict):
            ((tag, parts),) = node.items()
            parts = self.decode(parts)
            return _MISSING_VALUES[parts] if tag == "missing" else self.builders[tag](*parts)
        return node

    def _read_numbers(self, dtype: str, start: int, count: int) -> np.ndarray[Any, Any]:
        if not _NUMPY_TYPE.fullmatch(dtype) or start != self._position or count < 0:
            raise ValueError("a column does not start where the previous one ends")
        values = np.frombuffer(self._block, dtype, count, start)
        self._position += values.nbytes
        return values.copy()


def _build_series(name: Any, index: pd.Index[Any] | None, values: Any) -> pd.Series[Any]:
    # Without its dtype, pandas would turn a column of objects into text or dates.
    return pd.Series(values, index=index, dtype=values.dtype, name=name, copy=False)


def _build_table(index: pd.Index[Any], names: pd.Index[Any], columns: list[Any]) -> pd.DataFrame:
    if any(len(values) != len(index) for values in columns):
        raise ValueError("a column has the wrong length")
    rows = pd.RangeIndex(len(index))
    columns_by_position = {
        position: _build_series(None, rows, values) if values.dtype == object else values
        for position, values in enumerate(columns)
    }
    table = pd.DataFrame(columns_by_position, index=rows, copy=False)
    table.index, table.columns = index, names
    return table


def _build_range_index(name: Any, start: int, stop: int, step: int) -> pd.RangeIndex:
    if len(range(start, stop, step)) > MAX_ROWS:
        raise InputError(
            f"it holds a table of more than {MAX_ROWS:,} rows", code="result_too_large"
        )
    return pd.RangeIndex(start, stop, step, name=name)


def _build_text_array(ends: Any, characters: Any, missing: Any, na_value: Any) -> Any:
    valid = np.packbits(~missing, bitorder="little")
    buffers = [pa.py_buffer(part) for part in (valid, ends, characters)]
    text = pa.Array.from_buffers(pa.large_string(), len(missing), buffers)
    text.validate(full=True)
    return pd.array(text, dtype=pd.StringDtype("pyarrow", na_value))


def _build_arrow_array(items: list[Any], schema: str) -> Any:
    arrow_type = pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(schema))).types[0]
    return pd.arrays.ArrowExtensionArray(pa.array(items, arrow_type, from_pandas=True))


_BUILDERS: dict[str, Callable[..., Any]] = {
    **{tag: build for tag, (_, _, build) in _SCALARS.items()},
    "tuple": lambda *items: items,
    "dict": lambda *pairs: dict(pairs),
    "array": lambda shape, values: values.reshape(shape),
    "table": _build_table,
    "series": _build_series,
    "index": lambda name, values: pd.Index(values, values.dtype, name=name, tupleize_cols=False),
    "range_index": _build_range_index,
    "multi_index": lambda levels, codes: pd.MultiIndex(
        levels, codes, names=[level.name for level in levels]
    ),
    "objects": lambda *items: np.fromiter(items, dtype=object, count=len(items)),
    "text": _build_text_array,
    "python_text": lambda items, na_value: pd.array(items, pd.StringDtype("python", na_value)),
    "categorical": pd.Categorical.from_codes,
    "nullable": lambda values, missing: _MASKED_ARRAY_CLASSES[values.dtype.kind](values, missing),
    "zoned": lambda utc, zone: pd.DatetimeIndex(utc, tz="UTC").tz_convert(zone).array,
    "arrow": _build_arrow_array,
    "typed": pd.array,
}
