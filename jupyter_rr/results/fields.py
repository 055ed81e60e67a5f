"""Metadata that marks a result's private fields, and the removal of such fields."""

from collections.abc import Collection, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass, replace
from typing import Any, Literal, TypeVar, cast

from jupyter_rr.results.call import Call

T = TypeVar("T")
Contents = Literal["persons", "responses", "quotes"]

#: Field metadata for anything with a row, an index label or an ID per person.
PER_PERSON: Mapping[str, Contents] = {"contents": "persons"}
#: Field metadata for the user's own responses, which are saved only on request.
RAW: Mapping[str, Contents] = {"contents": "responses"}
#: Field metadata for responses that the user asked to see in the report. They are saved like RAW.
QUOTED: Mapping[str, Contents] = {"contents": "quotes"}

RESPONSE_CONTENTS: tuple[Contents, ...] = ("responses", "quotes")


def get_contents(spec: Field[Any]) -> Contents | None:
    """Return the kind of private data that a field holds, or None if it holds none."""
    return spec.metadata.get("contents")


def get_empty_value(spec: Field[Any]) -> object:
    """Return the value that a field has after its contents were removed."""
    if spec.default_factory is not MISSING:
        return spec.default_factory()
    return None if spec.default is MISSING else spec.default


def remove_contents(value: T, contents: Collection[Contents]) -> T:
    """Copy `value` with every field that holds one of `contents` emptied, at any depth."""
    return cast(T, _remove_contents(value, contents))


def _remove_contents(value: object, contents: Collection[Contents]) -> object:
    if isinstance(value, Call):
        return value
    if is_dataclass(value) and not isinstance(value, type):
        changes = {
            spec.name: get_empty_value(spec)
            if get_contents(spec) in contents
            else _remove_contents(getattr(value, spec.name), contents)
            for spec in fields(value)
            if spec.init
        }
        return replace(value, **changes)
    if isinstance(value, Mapping):
        return {key: _remove_contents(item, contents) for key, item in value.items()}
    if type(value) is list:
        return [_remove_contents(item, contents) for item in value]
    if type(value) is tuple:
        return tuple(_remove_contents(item, contents) for item in value)
    return value
