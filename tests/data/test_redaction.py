"""No error or note quotes identifying values from a wrongly chosen column."""

import numpy as np
import pandas as pd
import pytest

import jupyter_rr as rr
from jupyter_rr.data.redaction import format_cells, format_missing_argument

ROW_COUNT = 60
ITEMS, SCORES, TIMES = ([f"{prefix}{number}" for number in range(4)] for prefix in "qst")
SENSITIVE_COLUMNS = {
    "email": ("example.org", [f"person{row}@example.org" for row in range(ROW_COUNT)]),
    "few emails": ("example.org", [f"person{row % 5}@example.org" for row in range(ROW_COUNT)]),
    "sparse text": ("Kaya", [f"Ask {chr(65 + row)}. Kaya" for row in range(8)] + [None] * 52),
    "long numbers": ("4917", [491_700_000_000 + 7_919 * row**2 for row in range(ROW_COUNT)]),
    "few long numbers": ("4917", [491_700_000_000 + 7 * (row % 5) for row in range(ROW_COUNT)]),
}
WRONG_ITEMS, WRONG_TIMES = [*ITEMS, "wrong"], [*TIMES[:3], "wrong"]
CALLS = {
    "item": lambda df: rr.fit_random_responders(df, WRONG_ITEMS),
    "item with categories": lambda df: rr.fit_mokken(df, WRONG_ITEMS, categories=[1, 2, 3, 4]),
    "weight": lambda df: rr.fit_mokken(df, ITEMS, weight="wrong"),
    "time": lambda df: rr.fit_response_likelihood(df, SCORES, WRONG_TIMES),
    "prevalence by": lambda df: rr.fit_prevalence(df[:12], {"a": ITEMS}, by="wrong"),
    "pacing by": lambda df: rr.compare_pacing(df[:8], TIMES, SCORES, by="wrong", bootstrap=0),
    "DIF group": lambda df: rr.fit_dif(df, SCORES, "wrong"),
    "flag": lambda df: rr.screen(df, flags=["wrong"]),
    "check": lambda df: rr.screen(df, checks={"wrong": 3}),
    "outcome": lambda df: rr.compare_results(df, rr.screen(df, flags=["s0"]), outcomes=["wrong"]),
    "reference": lambda df: rr.compare_results(
        df, rr.screen(df, flags=["s0"]), outcomes=["t0"], group="wrong", reference="x"
    ),
    "binomial response": lambda df: rr.fit_mixed("wrong ~ 1 + (1|q0)", df, family="binomial"),
    "numeric variable": lambda df: rr.fit_mixed("t0 ~ log(wrong) + (1|q0)", df),
    "separating factor": lambda df: rr.fit_mixed("s0 ~ factor(wrong) + (1|q0)", df, "binomial"),
    "aliased factor": lambda df: rr.fit_mixed(
        "t0 ~ factor(copy) + factor(wrong) + (1|q0)", df.assign(copy=df["wrong"])
    ),
    "text mode": lambda df: rr.fit_text_models(df.assign(pec=1, rel=0.5), "q0", "s0", "wrong"),
    "text correct": lambda df: rr.fit_text_models(df.assign(pec=1, rel=0.5), "q0", "wrong", "s0"),
    "to_wide": lambda df: rr.to_wide(pd.concat([df, df]), person="wrong", item="q0", values="t0"),
}


@pytest.fixture(scope="module")
def df():
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(ROW_COUNT, 1)) + rng.normal(size=(ROW_COUNT, 4))
    blocks = np.digitize(latent, [-1, 0, 1]) + 1, latent > 0, rng.lognormal(3, 0.5, latent.shape)
    return pd.DataFrame(np.hstack(blocks), columns=ITEMS + SCORES + TIMES)


@pytest.mark.parametrize("call", CALLS)
def test_messages_hold_no_identifying_value(df, call):
    error_count = 0
    for fragment, values in SENSITIVE_COLUMNS.values():
        try:
            message = " ".join(CALLS[call](df.assign(wrong=values)).notes)
        except rr.InputError as error:
            message, error_count = str(error), error_count + 1
        assert fragment not in message
    assert error_count


@pytest.mark.parametrize(
    ("cells", "values", "expected"),
    [
        (["Agree", "Neither agree nor disagree"] * 5, ["Agree"], "'Agree'"),
        (
            ["none"] * 9 + ["My sister Ayla"],
            ["none", "My sister Ayla"],
            "'none' and 1 more (not shown)",
        ),
        ([1, 2, 3, "row/a"], ["row/a"], "'row/a'"),
        ([1, 2, 3, "a@example.org"], ["a@example.org"], "1 value (not shown)"),
        ([1, -99, 9999999999], [-99, 9999999999], "-99, 9999999999"),
        (["Roth", "Kaya"], ["Roth", "Kaya"], "2 values (not shown)"),
        (["1990-04-01"] * 5, ["1990-04-01"], "1 value (not shown)"),
        ([], [], ""),
    ],
)
def test_codes_and_labels_are_quoted_and_other_values_counted(cells, values, expected):
    assert format_cells(values, pd.Series(cells, name="q1")) == expected


def test_personal_heading_hides_repeated_values():
    column = pd.Series(["Roth", "Kaya"] * 10, name="Surname")
    assert format_cells(["Roth"], column) == "1 value (not shown)"
    assert format_missing_argument(["Roth"], column) == "missing=[...]"
