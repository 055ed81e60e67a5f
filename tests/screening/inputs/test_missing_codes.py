"""``missing=`` holds for every column, or the call is refused. All data are simulated."""

import numpy as np
import pandas as pd
import pytest

import jupyter_rr as rr
from tests.screening.conftest import NO_CURVE

NO_SIMULATION = {"indices": "longstring", "cuts": {"longstring": 7}, "clean_rows": 0}


@pytest.fixture
def df(scale):
    df = scale.data[:300].copy()
    df.attrs = {}
    return df.assign(age=18 + df.index % 53, sex=1 + df.index % 2, child_age=9 + df.index % 6)


def set_code(df, columns, code):
    return df.assign(**{name: df[name].mask(df.index < 30, code) for name in columns})


@pytest.mark.parametrize("dtype", ["float64", "Int64", "str"])
def test_screening_codes_apply_to_outcomes_and_groups(df, scale, dtype):
    coded = set_code(df, ["q1", "age", "sex"], -77).astype({"age": dtype, "sex": dtype})
    screening = rr.screen(coded, scale.items, missing=[-77], **NO_SIMULATION)
    for missing in (None, [999]):
        result = rr.compare_results(
            coded, screening, outcomes="age", group="sex", missing=missing, **NO_CURVE
        )
        assert result.row("mean", "age")["everyone"] == pytest.approx(df["age"][30:].mean())
        assert result.removed["group"].tolist() == ["Everyone", "1", "2"]
        assert "Counted -77 as no value of 'age' in 30 rows." in [
            note.replace("'-77'", "-77") for note in result.notes
        ]


def test_explorer_and_method_result_propagate_missing_codes(df, scale):
    coded, expected = set_code(df, ["q1", "age"], -77), pytest.approx(df["age"][30:].mean())
    explorer = rr.ScreeningExplorer(
        coded, scale.items, missing=[-77], outcomes="age", **NO_SIMULATION
    )
    try:
        assert explorer.result.row("mean", "age")["everyone"] == expected
    finally:
        explorer.close()
    fit = rr.fit_mokken(coded, scale.items, missing=[-77])
    result = rr.compare_results(coded, fit, outcomes="age", **NO_CURVE)
    assert result.row("mean", "age")["everyone"] == expected


@pytest.mark.parametrize("role", ["outcomes", "group"])
def test_code_that_could_be_valid_is_refused_until_given_by_column(df, scale, role):
    coded = set_code(df, ["q1", "sex"], 9)
    screening = rr.screen(coded, scale.items, missing=[9], **NO_SIMULATION)
    with pytest.raises(rr.InputError, match="column 'child_age' holds in 50 rows"):
        rr.compare_results(coded, screening, **{role: "child_age"})
    with pytest.raises(rr.InputError, match="could be a valid value"):
        rr.compare_results(coded, screening, outcomes="child_age", group="sex", missing=[9])
    for codes, expected in (([], 11.5), ([9], 12)):
        result = rr.compare_results(
            coded,
            screening,
            outcomes="child_age",
            group="sex",
            missing={"child_age": codes},
            **NO_CURVE,
        )
        assert result.row("mean", "child_age")["everyone"] == pytest.approx(expected)
        assert result.removed["n"].tolist() == [300, 135, 135]


def test_codes_apply_to_checks_times_and_flag_columns():
    df = pd.DataFrame({"check": [4, 1, -77], "time": [50, 5, -77], "manual": [0, 1, -77]})
    arguments = {"checks": {"check": 4}, "times": {"time": 10}, "flags": "manual"}
    persons = rr.screen(df, missing=[-77], **arguments).persons
    assert persons["flagged"].tolist() == [False, True, pd.NA]
    with pytest.raises(rr.InputError, match="column 'manual'"):
        rr.screen(df, flags="manual", missing=[0, -77])


def test_small_code_in_times_is_a_time_unless_overrepresented(df):
    df = df.assign(time=np.random.default_rng(0).integers(5, 25, 300))
    persons = rr.screen(df, times={"time": 1}, missing=[9]).persons
    assert persons["seconds_per_item"].tolist() == pytest.approx(df["time"].tolist())
    coded = df.assign(time=df["time"].mask(df.index < 100, 9))
    with pytest.raises(rr.InputError, match="column 'time'"):
        rr.screen(coded, times={"time": 1}, missing=[9])


def test_code_in_a_design_column_is_refused_but_school_9_is_valid(df, scale):
    arguments = {"cluster": "school", "missing": [9, -77], **NO_SIMULATION}
    df = df.assign(school=1 + df.index % 20)
    assert rr.screen(df, scale.items, **arguments).n == 300
    with pytest.raises(rr.InputError, match="cluster column 'school' holds the missing code -77"):
        rr.screen(set_code(df, ["school"], -77), scale.items, **arguments)
