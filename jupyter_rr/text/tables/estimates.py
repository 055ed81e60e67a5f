"""The published tables of the models, and the estimates that their summaries quote."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from jupyter_rr.mixed.results import MixedModel
from jupyter_rr.text.inputs.design import Levels
from jupyter_rr.text.tables.nested_models import (
    MODEL_BY_PREDICTOR,
    NESTED_MODELS,
    ModelFits,
    get_full_model,
    get_restricted_model_key,
    has_response_effect,
)

_COMPARISON_COLUMNS = [
    *("model", "parameters", "aic", "bic", "deviance", "chi2", "df", "p", "r2_conditional"),
    *("r2_marginal", "r2_lower", "r2_upper", "r2_change", "change_lower", "change_upper"),
]


@dataclass(frozen=True)
class ModeEffect:
    """The mode effect on one feature, with its 95% interval and the test of its by-item slope."""

    estimate: float
    lower: float
    upper: float
    is_adjusted_for_correctness: bool
    by_item_p_value: float | None


@dataclass(frozen=True)
class FullModelSummary:
    """What a journal table reports of a feature's full model."""

    fixed_effects: pd.DataFrame
    random_effects: pd.DataFrame
    n: int
    formula: str
    has_response_effect: bool


def normalize_term(term: str) -> str:
    """Return a mixed model's `term` in lower case, with "(Intercept)" as "intercept"."""
    return term.strip("()").lower()


def format_term(term: str, levels: Levels) -> str:
    """Return the label of `term`, with the levels that it compares."""
    if term in ("mode", "group"):
        reference, focal = levels[term]
        return f"{term} ({focal} vs {reference})"
    return normalize_term(term).replace(":", " \N{MULTIPLICATION SIGN} ")


def build_comparison_table(models: pd.DataFrame, fits: ModelFits, levels: Levels) -> pd.DataFrame:
    """Return the rows `models` of one feature, each nested one followed by its terms' R2."""
    rows: list[dict[Hashable, object]] = []
    for row in models[_COMPARISON_COLUMNS].to_dict("records"):
        key = row["model"]
        if key not in NESTED_MODELS:
            rows.append(row)
            continue
        rows.append(row | {"model": f"Model {key}"})
        # The first row is the R2 of the whole model.
        for term, r2 in fits[key].r2.iloc[1:].iterrows():
            rows.append(
                {
                    "model": f"\N{MIDDLE DOT} {format_term(str(term), levels)}",
                    "r2_marginal": r2["r2"],
                    "r2_lower": r2["lower"],
                    "r2_upper": r2["upper"],
                }
            )
    return pd.DataFrame(rows).astype({"parameters": "Int64", "df": "Int64"})


def build_estimate_table(fit: MixedModel, levels: Levels) -> pd.DataFrame:
    """Return the fixed effects of `fit`, and then the SDs and correlations of the random ones."""
    fixed = fit.fixed[["estimate", "se", "lower", "upper", "p"]]
    rows: list[dict[Hashable, object]] = []
    for term, estimates in zip(fixed.index, fixed.to_dict("records"), strict=True):
        rows.append({"part": "fixed", "term": format_term(str(term), levels), **estimates})

    for group, term, sd in fit.variance[["group", "term", "sd"]].to_numpy():
        part = f"by {group}" if term else "residual"
        row: dict[Hashable, object] = {"part": part, "term": format_term(term, levels), "sd": sd}
        if group == "item":
            pairs = fit.correlations[fit.correlations["other"] == term]
            for first_term, correlation in zip(pairs["term"], pairs["correlation"], strict=True):
                row[f"r_{normalize_term(first_term)}"] = correlation
        rows.append(row)
    return pd.DataFrame(rows)


def summarize_full_model(fits: ModelFits, levels: Levels) -> FullModelSummary:
    """Return the estimates and the specification of the full model."""
    fit = get_full_model(fits)
    estimates = build_estimate_table(fit, levels)
    return FullModelSummary(
        fixed_effects=estimates.iloc[: len(fit.fixed)],
        random_effects=estimates.iloc[len(fit.fixed) :],
        n=fit.n,
        formula=fit.formula,
        has_response_effect=has_response_effect(fit),
    )


def extract_mode_effect(fits: ModelFits) -> ModeEffect | None:
    """Return the mode effect over both groups, or None if it is not estimable."""
    # Model 4's mode effect is that of the first group alone; model 3's is that of both.
    fixed = fits[MODEL_BY_PREDICTOR["mode"]].fixed
    if "mode" not in fixed.index:
        return None
    estimate, lower, upper = fixed.loc[["mode"], ["estimate", "lower", "upper"]].to_numpy(float)[0]
    restricted = fits.get(get_restricted_model_key(["mode"]))
    return ModeEffect(
        estimate=estimate,
        lower=lower,
        upper=upper,
        is_adjusted_for_correctness=MODEL_BY_PREDICTOR["correct"] in fits,
        by_item_p_value=None if restricted is None else restricted.test(get_full_model(fits))["p"],
    )
