"""Conversion of arbitrary names to those that file systems, Excel and SPSS accept."""

import re
from collections.abc import Callable, Iterable

_SPSS_RESERVED = ["ALL", "AND", "BY", "EQ", "GE", "GT", "LE", "LT", "NE", "NOT", "OR", "TO", "WITH"]
_MAX_SPSS_NAME_BYTES = 64
_MAX_SHEET_NAME_LENGTH = 31  # In UTF-16 code units.
_MAX_STEM_BYTES = 100


def truncate_bytes(text: str, max_bytes: int, encoding: str = "utf-8") -> str:
    """Truncate `text` to `max_bytes` encoded bytes, at a character boundary."""
    return text.encode(encoding)[:max_bytes].decode(encoding, errors="ignore")


def make_unique_names(
    names: Iterable[str], truncate: Callable[[str, int], str] = lambda name, suffix_length: name
) -> list[str]:
    """Append a number to each name that repeats an earlier one, ignoring case.

    ``truncate(name, suffix_length)`` shortens a name so that a suffix of that length fits.
    """
    unique_names: dict[str, str] = {}
    for name in names:
        candidate, count = truncate(name, 0), 1
        while candidate.casefold() in unique_names:
            count += 1
            suffix = f"_{count}"
            candidate = truncate(name, len(suffix)) + suffix
        unique_names[candidate.casefold()] = candidate
    return list(unique_names.values())


def make_file_stem(name: str) -> str:
    """Return `name` as letters, digits and hyphens."""
    return truncate_bytes(re.sub(r"[\W_]+", "-", name), _MAX_STEM_BYTES).strip("-") or "unnamed"


def make_sheet_names(names: Iterable[str]) -> list[str]:
    """Return distinct Excel sheet names, short enough and without any of ``[]:*?/\\``."""

    def truncate_name(name: str, suffix_length: int) -> str:
        max_bytes = 2 * (_MAX_SHEET_NAME_LENGTH - suffix_length)
        name = truncate_bytes(name, max_bytes, "utf-16-le").strip("' ") or "Table"
        return "History_" if name.casefold() == "history" else name  # Excel reserves that name.

    legal_names = (re.sub(r"[\[\]:*?/\\\x00-\x1f]", "_", name) for name in names)
    return make_unique_names(legal_names, truncate_name)


def make_spss_names(names: Iterable[str]) -> list[str]:
    """Return distinct SPSS variable names: short enough, with a letter first, and no keyword."""

    def sanitize_name(name: str) -> str:
        name = "".join(c if c.isalpha() or c in "0123456789." else "_" for c in name).strip("._")
        return name if name[:1].isalpha() and name.upper() not in _SPSS_RESERVED else f"v_{name}"

    def truncate_name(name: str, suffix_length: int) -> str:
        return truncate_bytes(name, _MAX_SPSS_NAME_BYTES - suffix_length).rstrip("._")

    return make_unique_names(map(sanitize_name, names), truncate_name)
