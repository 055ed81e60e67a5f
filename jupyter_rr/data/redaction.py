"""Formatting of cell values for errors and notes, without free text or identifying values.

A message about a wrongly chosen column can reach a report or a saved notebook. Every message that
quotes cells therefore uses `format_cells`, and `format_values` only for names and settings.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from numbers import Real

import numpy as np
import pandas as pd

from jupyter_rr.data.personal import find_personal_columns
from jupyter_rr.data.table import format_count, format_value, format_values

#: Missing codes such as 9999, 9999999996 and 88888, and the maxima of 32-bit integers.
SENTINEL = re.compile(r"([789])\1{2,}\d|2147483647|4294967295")

_MAX_CODE = 1_000
_MAX_CODE_LENGTH = 3
_MAX_MARKER_LENGTH = 20
_MAX_LABEL_LENGTH = 60
_MAX_LABEL_COUNT = 50
_MIN_LABEL_FREQUENCY = 3
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
# E-mail and web addresses, long digit runs, and digit groups such as dates and phone numbers.
_IDENTIFIER = re.compile(r"@|://|www\.|\d{5}|\d+[-./: ]\d+[-./: ]\d+")


def format_cells(values: Iterable[object], column: pd.Series, max_count: int = 6) -> str:
    """Format `values` for a message: quote codes and answer labels, and count the others.

    Parameters
    ----------
    values : iterable
        The distinct cell values that the message is about.
    column : Series
        The whole column that they come from. Its heading and frequencies decide what is quoted.
    max_count : int, default=6
        The maximum number of quoted values.

    Returns
    -------
    str
        For example ``"-99, 'Agree'"`` or ``"40 values (not shown)"``; empty without `values`.
    """
    values = list(values)
    quotable = select_quotable(values, column)
    if len(quotable) == len(values):
        return format_values(values, max_count)
    if not quotable:
        return f"{format_count(len(values), 'value')} (not shown)"
    quoted = quotable[:max_count]
    return f"{format_values(quoted, max_count)} and {len(values) - len(quoted):,} more (not shown)"


def format_missing_argument(values: Iterable[object], column: pd.Series) -> str:
    """Format the argument that declares `values` missing, such as ``missing=[-99]``."""
    quoted = ", ".join(map(format_value, select_quotable(values, column))) or "..."
    return f"missing=[{quoted}]"


def select_quotable(values: Iterable[object], column: pd.Series) -> list[object]:
    """Return the `values` of `column` that are short codes or answer labels."""
    if column.empty or column.dtype.kind in "Mm" or find_personal_columns(column.to_frame()):
        return []
    frequencies = Counter[str]()
    if column.dtype.kind not in "biuf":
        frequencies.update(str(cell).strip() for cell in column.dropna().tolist())
        frequencies.pop("", None)
    text_counts = {
        text: count for text, count in frequencies.items() if not _NUMBER.fullmatch(text)
    }
    is_mostly_numeric = 2 * sum(text_counts.values()) < frequencies.total()
    is_categorical = len(text_counts) <= _MAX_LABEL_COUNT

    def is_quotable(value: object) -> bool:
        if isinstance(value, Real | np.bool_):
            return _is_code(float(value))
        text = str(value).strip()
        if _NUMBER.fullmatch(text):
            return _is_code(float(text.replace(",", ".")))
        if len(text) > _MAX_LABEL_LENGTH or _IDENTIFIER.search(text):
            return False
        if frequencies[text] > 1 and len(text) <= _MAX_CODE_LENGTH:
            return True
        if frequencies[text] >= _MIN_LABEL_FREQUENCY:
            return is_categorical
        # A rare text among numbers is a marker for no answer, such as "n/a".
        is_marker = is_mostly_numeric and len(text) <= _MAX_MARKER_LENGTH
        return is_categorical and (is_marker or len(text) <= 1)

    return [value for value in values if is_quotable(value)]


def _is_code(number: float) -> bool:
    """Test for a small number or a sentinel. Any other can be an ID or a postal code."""
    if not math.isfinite(number) or number < _MAX_CODE:
        return True
    return bool(SENTINEL.fullmatch(format_value(number)))
