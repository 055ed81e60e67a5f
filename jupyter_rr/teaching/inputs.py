"""The topic and the simulation parameters that a learner sets, and their validation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from jupyter_rr.data.table import check_number, format_values
from jupyter_rr.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class SimulationParameter:
    """One parameter of the data-generating model, which is an integer if `step` is."""

    label: str
    default: float
    minimum: float
    maximum: float
    step: float
    format_spec: str

    @property
    def is_integer(self) -> bool:
        """Whether the parameter takes only integers."""
        return isinstance(self.step, int)


def select_topic(entries: Mapping[str, T], topic: str) -> T:
    """Return the entry of `topic`, or raise an `InputError` that lists the topics."""
    if not isinstance(topic, str) or topic not in entries:
        raise InputError(
            f"The topics are {format_values(entries, len(entries))}, not {topic!r}.",
            code="invalid_choice",
            argument="topic",
            options=list(entries),
        )
    return entries[topic]


def validate_truth(
    parameters: Mapping[str, SimulationParameter], truth: Mapping[str, float]
) -> dict[str, float]:
    """Return a value for each of `parameters`: the one in `truth`, checked, or its default."""
    for name in truth:
        if name not in parameters:
            raise InputError(
                f"This simulation takes {format_values(parameters)}, not {name!r}.",
                code="unknown_simulation_parameter",
                argument=name,
                options=list(parameters),
            )
    values: dict[str, float] = {}
    for name, parameter in parameters.items():
        value = truth.get(name, parameter.default)
        check_number(name, value, parameter.minimum, parameter.maximum, whole=parameter.is_integer)
        values[name] = int(value) if parameter.is_integer else float(value)
    return values
