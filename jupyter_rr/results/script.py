"""Generation of the Python code that repeats a `Call`."""

import datetime as dt
import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping

import pandas as pd

from jupyter_rr.registry import get_methods, get_public_object
from jupyter_rr.results.call import (
    TABLE_PARAMETER,
    Call,
    Variable,
    check_identifier,
    is_pandas_scalar,
    normalize_arguments,
)

_MAX_LINE_LENGTH = 88
_INDENT = "    "
_IMPORT_BLOCK = "import jupyter_rr as rr\n\n"


def format_script(call: Call) -> str:
    """Return Python that repeats `call` on a table named ``df``.

    An argument is left out if it equals the default of the installed version. A result from a
    version with another default therefore names the value that it was fitted with.
    """
    leaves = list(_iter_leaves(call))
    lines = []
    if any(type(leaf) is dt.date for leaf in leaves):
        lines.append("import datetime")
    if any(map(is_pandas_scalar, leaves)):
        lines.append("import pandas as pd")
    lines += ["import jupyter_rr as rr", ""]
    if variables := dict.fromkeys(leaf.name for leaf in leaves if isinstance(leaf, Variable)):
        lines.append(f"# Needs: {', '.join([TABLE_PARAMETER, *variables])}")
    lines.append(_format_call_chain(call, "result = ", ""))
    return "\n".join(lines) + "\n"


def format_call(
    target: str, function: str, positional: Iterable[object], arguments: Mapping[str, object]
) -> str:
    """Return Python that assigns ``rr.<function>(*positional, **arguments)`` to `target`."""
    return f"{_IMPORT_BLOCK}{format_assignment(target, function, positional, arguments)}\n"


def format_assignment(
    target: str, function: str, positional: Iterable[object], arguments: Mapping[str, object]
) -> str:
    """Return the statement of `format_call`, without the import."""
    items = [("", value) for value in positional]
    items += _prefix_keywords(normalize_arguments(arguments))
    opening = f"{check_identifier(target)} = rr.{check_identifier(function)}("
    return _format_brackets(opening, items, ")", "")


def format_expression(value: object) -> str:
    """Return `value` as a Python literal."""
    return _format_value(normalize_arguments({"value": value})["value"], "", "", "")


def insert_after_imports(script: str, code: str) -> str:
    """Return a `script` from `format_script` with `code` before its first statement."""
    return script.replace(_IMPORT_BLOCK, f"{_IMPORT_BLOCK}{code}\n\n", 1)


def _iter_leaves(value: object) -> Iterator[object]:
    if isinstance(value, Call):
        value = [value.arguments, value.steps]
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _iter_leaves(item)
    else:
        yield value


def _get_defaults(function: Callable[..., object]) -> dict[str, object]:
    parameters = inspect.signature(function).parameters.values()
    return normalize_arguments(
        {p.name: p.default for p in parameters if p.default is not inspect.Parameter.empty}
    )


def _select_function_arguments(call: Call) -> dict[str, object]:
    """Return the keyword arguments of `call` that differ from the function's defaults."""
    function = get_public_object(call.function)
    defaults = _get_defaults(function) if inspect.isfunction(function) else {}
    return {
        name: value
        for name, value in call.arguments.items()
        if name not in call.before_table
        and not (name in defaults and (value == defaults[name]) is True)
    }


def _select_step_arguments(
    call: Call, method_name: str, arguments: Mapping[str, object]
) -> dict[str, object]:
    """Return a step's `arguments` without the options that are off (None or False) by default."""
    function = get_public_object(call.function)
    if not inspect.isfunction(function):
        return dict(arguments)
    # A call does not record which of its package's result classes a step was applied to.
    package_name = function.__module__.split(".")[1]
    declaration = get_methods().get(package_name)
    result_classes = map(get_public_object, declaration.result_classes if declaration else ())
    methods = [getattr(result_class, method_name, None) for result_class in result_classes]
    defaults = [_get_defaults(method) for method in methods if inspect.isfunction(method)]

    def is_off_by_default(name: str, value: object) -> bool:
        candidates = [
            method_defaults[name] for method_defaults in defaults if name in method_defaults
        ]
        is_off = value is None or value is False
        return is_off and bool(candidates) and all(default is value for default in candidates)

    return {name: value for name, value in arguments.items() if not is_off_by_default(name, value)}


def _prefix_keywords(arguments: Mapping[str, object]) -> list[tuple[str, object]]:
    return [(f"{name}=", value) for name, value in arguments.items()]


def _format_call_chain(call: Call, start: str, indent: str) -> str:
    items: list[tuple[str, object]] = [("", call.arguments[name]) for name in call.before_table]
    items.append(("", Variable(TABLE_PARAMETER)))
    items += _prefix_keywords(_select_function_arguments(call))
    text = _format_brackets(f"{start}rr.{call.function}(", items, ")", indent)
    for method_name, arguments in call.steps:
        head, newline, last_line = text.rpartition("\n")
        items = _prefix_keywords(_select_step_arguments(call, method_name, arguments))
        text = head + newline + _format_brackets(f"{last_line}.{method_name}(", items, ")", indent)
    return text


def _format_value(value: object, prefix: str, suffix: str, indent: str) -> str:
    start = indent + prefix
    if isinstance(value, Call):
        return _format_call_chain(value, start, indent) + suffix
    if isinstance(value, dict):
        pairs = [(_format_value(key, "", ": ", ""), item) for key, item in value.items()]
        return _format_brackets(start + "{", pairs, "}" + suffix, indent)
    if isinstance(value, list):
        return _format_brackets(start + "[", [("", item) for item in value], "]" + suffix, indent)
    if isinstance(value, tuple):
        items = [("", item) for item in value]
        return _format_brackets(
            start + "(", items, ")" + suffix, indent, trailing_comma=len(value) == 1
        )
    return start + _format_literal(value) + suffix


def _format_brackets(
    opening: str,
    items: list[tuple[str, object]],
    closing: str,
    indent: str,
    trailing_comma: bool = False,
) -> str:
    """Write ``(prefix, value)`` items between brackets, on one line if they fit."""
    inner_indent = indent + _INDENT
    lines = [_format_value(value, prefix, ",", inner_indent) for prefix, value in items]
    single_line = " ".join(line.removeprefix(inner_indent) for line in lines)
    if not trailing_comma:
        single_line = single_line.removesuffix(",")
    single_line = opening + single_line + closing
    if "\n" not in single_line and len(single_line) <= _MAX_LINE_LENGTH:
        return single_line
    if not any(prefix or isinstance(value, list | tuple | dict | Call) for prefix, value in items):
        lines = _join_short_lines(lines, inner_indent)
    return "\n".join([opening, *lines, indent + closing])


def _join_short_lines(lines: list[str], indent: str) -> list[str]:
    """Join `lines` up to the maximum length, so that sixty item names do not take sixty lines."""
    joined_lines = lines[:1]
    for line in lines[1:]:
        joined = f"{joined_lines[-1]} {line.removeprefix(indent)}"
        if len(joined) <= _MAX_LINE_LENGTH:
            joined_lines[-1] = joined
        else:
            joined_lines.append(line)
    return joined_lines


def _format_literal(value: object) -> str:
    if isinstance(value, Variable):
        return value.name
    if is_pandas_scalar(value):
        return "pd.NA" if value is pd.NA else f"pd.{value!r}"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, str) and "'" not in value and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)
