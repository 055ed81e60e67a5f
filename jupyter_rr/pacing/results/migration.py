"""Recovery of the class kinds, which files of format version 1 do not store."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from jupyter_rr.pacing.estimation.kinds import KINDS, Kind, derive_kinds
from jupyter_rr.pacing.tables.classes import reshape_by_class
from jupyter_rr.pacing.tables.persons import select_posterior
from jupyter_rr.stats.arrays import Floats


def recover_kinds(saved_fields: Mapping[str, Any]) -> list[Kind]:
    """Return the kind of each class from the `saved_fields` of a `Pacing`.

    A default name gives the exact kind. After ``renamed``, a name may be any text, even another
    kind's, so the kinds are derived from the class profiles.
    """
    classes, trajectories = saved_fields["classes"], saved_fields["trajectories"]
    if all(method != "renamed" for method, _ in saved_fields["call"].steps):
        kind_by_name = {kind.capitalize(): kind for kind in KINDS}
        # A repeated kind has a letter, as in "Steady high B".
        base_names = [re.sub(r" [A-Z]$", "", name) for name in classes["name"]]
        if all(name in kind_by_name for name in base_names):
            return [kind_by_name[name] for name in base_names]
    return derive_kinds(
        shares=classes["share"].to_numpy(),
        median_minutes=classes["median_minutes"].to_numpy(),
        mean_scores=classes["mean_score"].to_numpy(),
        means=reshape_by_class(trajectories, "mean", len(classes)),
        sds=reshape_by_class(trajectories, "sd", len(classes)),
        time_ratios=_recover_time_ratios(saved_fields),
    )


def _recover_time_ratios(saved_fields: Mapping[str, Any]) -> Floats | None:
    """Return the classes' exact time ratios; None with weights or blanks, or without persons."""
    n_screens = len(saved_fields["trajectories"]) // len(saved_fields["classes"])
    is_complete = saved_fields["histogram"]["n"].sum() == saved_fields["n"] * n_screens
    is_unweighted = np.isclose(saved_fields["bic"], saved_fields["bic_adjusted"], rtol=1e-9)
    if saved_fields["persons"] is None or not (is_complete and is_unweighted):
        return None
    persons = saved_fields["persons"].dropna(subset="class").sort_values("total_minutes")
    minutes = persons["total_minutes"].to_numpy(float)
    cumulative = select_posterior(persons).to_numpy().cumsum(axis=0)
    class_medians = minutes[(cumulative >= cumulative[-1] / 2).argmax(axis=0)]
    return np.asarray(class_medians / np.median(minutes))
