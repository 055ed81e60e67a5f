"""Conversion of new rows to the arrays of an existing fit."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np
import pandas as pd

from jupyter_rr.data.codebook import Codebook
from jupyter_rr.data.table import MissingCodes
from jupyter_rr.pacing.estimation.mixture import Responses
from jupyter_rr.pacing.inputs.columns import blank_long_times, validate_columns
from jupyter_rr.pacing.inputs.settings import (
    NotReachedRule,
    OmittedRule,
    PacingSettings,
    TimeUnit,
    ZerosRule,
    check_blank_rules,
)
from jupyter_rr.stats.arrays import Ints


class PredictionRules(TypedDict, total=False):
    """The settings of a fit that `Pacing.predict` can override."""

    unit: TimeUnit
    missing: MissingCodes | None
    zeros: ZerosRule | None
    not_reached: NotReachedRule
    omitted: OmittedRule
    codebook: Codebook | None


def resolve_prediction_settings(
    fit_settings: PacingSettings, rules: PredictionRules, df: pd.DataFrame
) -> PacingSettings:
    """Return the settings for reading `df`: `fit_settings`, overridden by `rules`."""
    if unknown_names := set(rules) - set(PredictionRules.__annotations__):
        raise TypeError(f"predict got an unexpected keyword argument {min(unknown_names)!r}")
    # A few rows are too few to test for a logging fault, and a call does not store its codebook.
    settings = replace(fit_settings, zeros=fit_settings.zeros or "keep", codebook=None)
    settings = replace(settings, **rules)
    check_blank_rules(settings.not_reached, settings.omitted)
    if isinstance(settings.missing, dict):
        missing = {name: codes for name, codes in settings.missing.items() if name in df.columns}
        settings = replace(settings, missing=missing)
    return settings


def encode_new_rows(
    df: pd.DataFrame,
    settings: PacingSettings,
    screens: Sequence[Hashable],
    time_limits: Sequence[float],
    offered_codes: Mapping[Hashable, Sequence[Hashable]],
    fitted_codes: Mapping[Hashable, Sequence[Hashable]],
) -> tuple[Ints, Responses]:
    """Return the indices of the rows of `df` that have a time, and their responses.

    `offered_codes` has each item's valid codes, and `fitted_codes` those that occurred in the fit.
    A score that is only among the former becomes a blank.
    """
    items = list(offered_codes)
    settings = replace(settings, categories=offered_codes)
    columns = validate_columns(df, screens, items, settings, roles={})
    rows = np.flatnonzero(columns.find_timed_rows())
    seconds, ranks, _ = columns.apply_blank_rules(
        rows, np.arange(len(screens)), np.arange(len(items)), settings
    )
    if time_limits:
        blank_long_times(seconds, np.array(time_limits))
    for item, item_ranks in zip(items, ranks.T, strict=True):
        rank_by_code = {code: rank for rank, code in enumerate(fitted_codes[item])}
        fitted_ranks = [rank_by_code.get(code, -1) for code in offered_codes[item]]
        # The extra entry maps a blank, which is -1, to itself.
        item_ranks[:] = np.array([*fitted_ranks, -1])[item_ranks]
    category_counts = np.array([len(fitted_codes[item]) for item in items], dtype=np.int64)
    return rows, Responses(np.log1p(seconds), ranks, category_counts, np.ones(len(rows)))
