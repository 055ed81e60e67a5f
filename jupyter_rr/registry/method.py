"""What a method package declares about itself, as ``METHOD`` in its ``declaration.py``."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from jupyter_rr.registry.assigned_table import Arguments, AssignedTable

#: By the description of each role that an explorer needs, whether that role is assigned.
Requirements = Mapping[str, bool]


@dataclass(frozen=True, kw_only=True)
class ExplorerSpec:
    """How the workbench opens a method's explorer.

    Attributes
    ----------
    title : str
        The label of the workbench's tab.
    class_name : str
        The explorer's public name.
    check_requirements : callable
        From the table and its roles to the `Requirements`.
    build_arguments : callable
        From the table and its roles to the explorer's arguments. ``df`` may be left out, and
        None and empty values are dropped.
    list_hints : callable
        From the table and its roles to sentences on roles that the explorer cannot use yet.
    provides_flags : bool
        Whether the result goes to the ``flags=`` of an explorer that is opened later.
    takes_flags : bool
        Whether the explorer takes ``flags=``.
    exports_data : bool
        Whether the explorer exports the user's table, and so takes ``personal=``.
    """

    title: str
    class_name: str
    check_requirements: Callable[[AssignedTable], Requirements]
    build_arguments: Callable[[AssignedTable], Arguments]
    list_hints: Callable[[AssignedTable], list[str]] = lambda table: []
    provides_flags: bool = False
    takes_flags: bool = False
    exports_data: bool = False

    def describe_missing_roles(self, table: AssignedTable) -> str:
        """Return the unmet requirements as one phrase, which is empty if there are none."""
        unmet = [text for text, is_met in self.check_requirements(table).items() if not is_met]
        if len(unmet) > 1:
            return f"{', '.join(unmet[:-1])} and {unmet[-1]}"
        return "".join(unmet)


@dataclass(frozen=True, kw_only=True)
class Method:
    """The declaration of a method package.

    Classes are given by their public names, so that reading it imports no estimator or widget.

    Attributes
    ----------
    result_classes : tuple of str
        The result classes, under the names that a saved file stores.
    explorer : ExplorerSpec, optional
        The explorer, if the workbench offers one.
    """

    result_classes: tuple[str, ...]
    explorer: ExplorerSpec | None = None
