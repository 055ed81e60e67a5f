"""The posteriors that `Pacing` and `PacingComparison` offer to screening."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from jupyter_rr.data.table import format_values
from jupyter_rr.notes import Note
from jupyter_rr.pacing.estimation.kinds import DISENGAGED_KINDS
from jupyter_rr.pacing.tables.persons import select_posterior
from jupyter_rr.results.flags import PersonFlags
from jupyter_rr.stats.arrays import Floats, Ints


def build_pacing_flags(
    persons: pd.DataFrame,
    classes: pd.DataFrame,
    disengagement: Floats,
    group_rows: Mapping[Hashable, Ints] | None = None,
) -> PersonFlags:
    """Build the indicator "disengaged" and the class posteriors.

    `classes` has a ``class`` column, and a ``group`` column if `group_rows` is given.
    """
    names = classes.loc[classes["kind"].isin(DISENGAGED_KINDS), "name"].unique()
    text = (
        f"Pacing classes that count as disengaged, by their kind: {format_values(names) or 'none'}."
    )
    return PersonFlags(
        values={"disengaged": disengagement.round(9)},
        class_posteriors=_sum_posteriors_by_name(select_posterior(persons), classes, group_rows),
        notes=[Note(text, code="disengaged_classes", classes=list(names))],
    )


def _sum_posteriors_by_name(
    posterior: pd.DataFrame, classes: pd.DataFrame, group_rows: Mapping[Hashable, Ints] | None
) -> dict[str, Floats]:
    """Return the posteriors by class name, which separately fitted groups share."""
    zeros = np.where(posterior.isna().all(axis=1), np.nan, 0)
    totals = {name: zeros.copy() for name in classes["name"]}
    for record in classes.to_dict("records"):
        rows = slice(None) if group_rows is None else group_rows[record["group"]]
        totals[record["name"]][rows] += posterior[record["class"]].to_numpy()[rows]
    return totals
