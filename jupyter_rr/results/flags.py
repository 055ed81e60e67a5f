"""The per-person flags that a result offers to screening."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

import pandas as pd

from jupyter_rr.notes import Note
from jupyter_rr.stats.arrays import Floats


class IndicatorDefinition(TypedDict):
    """How a screening displays an indicator, and its cut unless ``cuts=`` sets one."""

    label: str
    meaning: str
    default_cut: float


@dataclass(frozen=True)
class ScalePosteriors:
    """One scale's (2, rows) posteriors of random and of inconsistent responding."""

    items: frozenset[Hashable]
    negative_items: frozenset[Hashable]
    posteriors: Floats


@dataclass(frozen=True, kw_only=True)
class PersonFlags:
    """What a result contributes to ``rr.screen(flags=...)``.

    The rows of every array are those of the result's ``persons``, or of `student_keys` if that is
    given. NaN marks a row that the method did not assess.

    Attributes
    ----------
    values : each indicator's (rows,) values, of which those above its cut are flagged
    definitions : by name, the indicators in `values` that screening does not define itself
    cuts : the cuts that follow from the result's settings, and override the default cuts
    scale_posteriors : the posteriors that screening averages into "random" and "inconsistent"
    class_posteriors : by name, the (rows,) posterior of each class that a comparison profiles
    notes : the notes to add to the screening
    student_keys : one row per student, with the columns by which to match the screened table
    """

    values: Mapping[str, Floats] = field(default_factory=dict)
    definitions: Mapping[str, IndicatorDefinition] = field(default_factory=dict)
    cuts: Mapping[str, float] = field(default_factory=dict)
    scale_posteriors: Sequence[ScalePosteriors] = ()
    class_posteriors: Mapping[str, Floats] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    student_keys: pd.DataFrame | None = None
