"""Altair, imported without the three seconds that a Jupyter environment adds to its import.

Altair imports jsonschema, which imports rfc3987_syntax wherever Jupyter has installed it, and
rfc3987_syntax compiles dozens of grammars as it loads, for a format that no chart uses.

There is no supported way to defer that: jsonschema has no setting for it, and its
``from rfc3987_syntax import ...`` would trigger a lazy module at once. So a placeholder module
is in ``sys.modules`` while jsonschema loads. It has the same function, which imports the real
module on its first call, so other users of jsonschema lose no check.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

__all__ = ["alt"]

_DEFERRED_MODULE = "rfc3987_syntax"


def _is_valid_syntax(term: str, value: str) -> bool:
    return bool(import_module(_DEFERRED_MODULE).is_valid_syntax(term, value))


if _DEFERRED_MODULE not in sys.modules and find_spec(_DEFERRED_MODULE):
    sys.modules[_DEFERRED_MODULE] = ModuleType(_DEFERRED_MODULE)
    vars(sys.modules[_DEFERRED_MODULE])["is_valid_syntax"] = _is_valid_syntax
    try:
        import_module("jsonschema")
    finally:
        del sys.modules[_DEFERRED_MODULE]

import altair as alt  # noqa: E402, TID251
