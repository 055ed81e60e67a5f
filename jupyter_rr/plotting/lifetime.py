"""Closing of the widgets that a notebook cell created, once that cell has run again.

ipywidgets keeps every widget until it is closed, so each run would otherwise leave its charts,
data and fits in the kernel and in the saved notebook.
"""

from typing import Protocol

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell

_MAX_SCANNED_LENGTH = 1000


class Closable(Protocol):
    def close(self) -> None: ...


_created_in_current_run: list[Closable] = []
_created_by_cell_id: dict[str, list[Closable]] = {}
_superseded: list[Closable] = []


def close_with_cell(resource: Closable) -> None:
    """Close `resource` when the running cell has run again and no variable refers to it."""
    shell = get_ipython()
    if shell is not None:
        # IPython ignores a callback that is registered already.
        shell.events.register("post_run_cell", _close_superseded)
        _created_in_current_run.append(resource)


def release_from_cell(resource: Closable) -> None:
    """Undo `close_with_cell`, so that the caller closes `resource`."""
    _created_in_current_run[:] = [
        other for other in _created_in_current_run if other is not resource
    ]


def _close_superseded(execution: ExecutionResult | None) -> None:
    if execution and execution.info and (cell_id := execution.info.cell_id):
        _superseded.extend(_created_by_cell_id.pop(cell_id, ()))
        _created_by_cell_id[cell_id] = _created_in_current_run.copy()
    _created_in_current_run.clear()
    if _superseded and (shell := get_ipython()):
        referenced_ids = _find_referenced_ids(shell)
        for resource in [other for other in _superseded if id(other) not in referenced_ids]:
            _superseded.remove(resource)
            resource.close()


def _find_referenced_ids(shell: InteractiveShell) -> set[int]:
    """Return the ids of the user's variables and of the items of their lists and dicts.

    Weak references cannot tell this: an open explorer is always reachable from ipywidgets' registry
    of widgets, through its callbacks, and from IPython's ``Out``. The namespace is only read.
    """
    referenced_ids = set()
    for name, value in shell.user_ns.items():
        if shell.user_ns_hidden.get(name) is value:  # IPython's own, such as Out.
            continue
        referenced_ids.add(id(value))
        if type(value) in (list, tuple, dict) and len(value) <= _MAX_SCANNED_LENGTH:
            referenced_ids.update(map(id, value.values() if isinstance(value, dict) else value))
    return referenced_ids
