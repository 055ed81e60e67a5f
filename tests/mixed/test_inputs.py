import re
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import jupyter_rr as rr


@pytest.mark.parametrize(
    ("predictors", "expected_terms"),
    [
        ("x*f", "(Intercept) x f[q] f[r] x:f[q] x:f[r]"),
        ("0 + f + x", "f[p] f[q] f[r] x"),
        ("-1 + x", "x"),
        ("0", ""),
        ("f/x", "(Intercept) f[q] f[r] f[p]:x f[q]:x f[r]:x"),
        ("(x + z)^2 - z", "(Intercept) x x:z"),
        ("log(z) + I(x^2) + factor(correct)", "(Intercept) log(z) I(x^2) factor(correct)[1]"),
    ],
)
def test_terms_are_coded_as_in_r(df, predictors, expected_terms):
    model = rr.fit_mixed(f"y ~ {predictors} + (1|item)", df)
    assert list(model.fixed.index) == expected_terms.split()
    np.testing.assert_allclose(model.predict(df), model.persons["fitted"])


@pytest.mark.parametrize(
    ("shorthand", "expansion"),
    [
        ("(1|school/pupil)", "(1|school) + (1|school:pupil)"),
        ("(x||item)", "(1|item) + (0 + x|item)"),
        ("(x|item) - 1", "0 + (1 + x|item)"),
    ],
)
def test_shorthand_equals_its_expansion(df, shorthand, expansion):
    model, expected = rr.fit_mixed(f"y ~ {shorthand}", df), rr.fit_mixed(f"y ~ {expansion}", df)
    assert model.loglik == pytest.approx(expected.loglik)
    assert model.parameters == expected.parameters


def test_polars_table_with_unusual_column_names_gives_same_fit(df):
    names = {"y": "my ~ y", "x": "a|b (c)", "z": "<b>日本'", "item": "class", "f": "f.1"}
    expected = rr.fit_mixed("y ~ x + log(z) + f + (x|item)", df)
    formula = "`my ~ y` ~ `a|b (c)` + log(`<b>日本'`) + f.1 + (`a|b (c)`|class)"
    model = rr.fit_mixed(formula, pl.from_pandas(df.rename(columns=names)))
    assert model.loglik == pytest.approx(expected.loglik)
    assert model.fixed.index[1] == "a|b (c)"


@pytest.mark.parametrize(
    "call", ["open('{}', 'w')", "I(open('{}', 'w'))", "x.to_csv('{}')", "{{open('{}', 'w')}}"]
)
def test_formula_executes_no_code_even_from_saved_file(df, tmp_path, call):
    marker = tmp_path / "marker"
    formula = f"y ~ {call.format(marker.as_posix())} + (1|item)"
    with pytest.raises(rr.InputError, match="cannot compute"):
        rr.fit_mixed(formula, df)
    edited = replace(rr.fit_mixed("y ~ x + (1|item)", df), formula=formula)
    with pytest.raises(rr.InputError, match="cannot compute"):
        rr.load(edited.save(tmp_path / "a.rrz")).predict(df)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("formula", "family", "code", "message"),
    [
        ("y x + (1|item)", "gaussian", "invalid_formula", "one response, then one ~"),
        ("y ~ x + (1|item", "gaussian", "invalid_formula", "Cannot read the formula"),
        ("y ~ x + 1|item", "gaussian", "invalid_formula", "brackets of its own"),
        ("y ~ x z + (1|item)", "gaussian", "invalid_formula", "Cannot read the formula"),
        ("y ~ x + + (1|item)", "gaussian", "invalid_formula", "a term is missing"),
        ("y ~ (1|)", "gaussian", "invalid_formula", "(effects|factor)"),
        ("y ~ x^2 + (1|item)", "gaussian", "invalid_formula", "I(x^2)"),
        ("y ~ y + (1|item)", "gaussian", "invalid_formula", "both sides"),
        ("y ~ x", "gaussian", "no_random_term", "no random term"),
        ("y ~ x + (1|Item)", "gaussian", "unknown_column", "Did you mean 'item'"),
        ("y ~ x + (1|constant)", "gaussian", "single_level_group", "'constant' has one level"),
        ("y ~ constant + (1|item)", "gaussian", "single_level_factor", "'constant' has one level"),
        ("y ~ (1|row)", "gaussian", "random_effect_confounded_with_residual", "'row' has 400"),
        ("y ~ (1|item) + (x|item)", "gaussian", "duplicate_random_effect", "are confounded"),
        ("y ~ f + (1|f)", "gaussian", "random_effect_confounded_with_fixed", "each level of 'f'"),
        ("y ~ (x + doubled|item)", "gaussian", "collinear_random_effect", "'doubled' of 'item'"),
        ("y ~ log(x) + (1|item)", "gaussian", "non_finite_values", "'log(x)' is infinite"),
        ("y ~ x_text + (1|item)", "gaussian", "mixed_numeric_and_text", "numbers and also 'n/a'"),
        ("y ~ empty + (1|item)", "gaussian", "no_complete_rows", "No row is complete"),
        ("f ~ (1|item)", "gaussian", "non_numeric_column", "must hold numbers"),
        ("doubled ~ x + (1|item)", "gaussian", "zero_residual_variance", "the response exactly"),
        ("school ~ (1|pupil)", "gaussian", "zero_residual_variance", "the response exactly"),
        ("z ~ (1|item)", "poisson", "invalid_response", "must be a count"),
        ("I(count - 1) ~ (1|item)", "poisson", "invalid_response", "but is -1 in"),
        ("count ~ (1|item)", "binomial", "invalid_response", "must be 0 or 1"),
        ("x_positive ~ x + z + (1|item)", "binomial", "separation", "Separation: 'x'"),
        ("zero_in_r ~ x + f + (1|item)", "binomial", "separation", "Separation: 'f[r]' can"),
        ("zero_in_r ~ x + f + (1|item)", "poisson", "separation", "Separation: 'f[r]' can"),
        ("y ~ (1|item)", "gamma", "invalid_choice", "family= must be"),
    ],
)
def test_invalid_input_raises_error_with_code(df, formula, family, code, message):
    df = df.assign(
        constant="a",
        row=range(len(df)),
        doubled=2 * df["x"],
        empty=np.nan,
        x_text=["n/a", *map(str, df["x"][1:])],
        x_positive=df["x"] > 0,
        zero_in_r=df["correct"] * (df["f"] != "r"),
    )
    with pytest.raises(rr.InputError, match=re.escape(message)) as error_info:
        rr.fit_mixed(formula, df, family)
    assert error_info.value.code == code


def test_incomplete_rows_and_collinear_columns_are_dropped_with_notes(df):
    incomplete = df.assign(x=df["x"].mask(df.index < 3), f=df["f"].mask(df.index == 7, " "))
    incomplete = (
        incomplete.assign(doubled=2 * incomplete["x"]).convert_dtypes().set_axis(["same"] * len(df))
    )
    model = rr.fit_mixed("y ~ x + doubled + f + (1|item)", incomplete, id="pupil")
    assert [note.code for note in model.notes[:2]] == ["incomplete_rows", "rank_deficient"]
    assert "4 rows" in model.notes[0]
    assert "Dropped 'doubled'" in model.notes[1]
    assert np.flatnonzero(model.persons["fitted"].isna()).tolist() == [0, 1, 2, 7]
    assert model.loglik == pytest.approx(
        rr.fit_mixed("y ~ x + f + (1|item)", df.drop([0, 1, 2, 7])).loglik
    )


def test_first_observed_category_is_baseline(df):
    ordered = df.assign(f=pd.Categorical(df["f"], ["unused", "r", "q", "p"]))
    assert list(rr.fit_mixed("y ~ f + (1|item)", ordered).fixed.index[1:]) == ["f[q]", "f[p]"]


def test_oversized_model_is_rejected():
    rows = np.arange(20_000)
    df = pd.DataFrame({"y": np.sin(rows), "a": rows % 5003, "b": rows % 4999})
    with pytest.raises(rr.InputError, match="the limit is 4,000"):
        rr.fit_mixed("y ~ (1|a) + (1|b)", df)
    with pytest.raises(rr.InputError, match="belongs in a random term"):
        rr.fit_mixed("y ~ factor(a) + (1|b)", df)
