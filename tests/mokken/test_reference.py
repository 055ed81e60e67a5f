"""Comparison with R's mokken 3.1.2, and with the published results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import jupyter_rr as rr
from jupyter_rr.stats.guttman import compute_step_popularities
from tests.mokken.cases import FIXTURE_DIRECTORY, ITEMS, load_classrooms, load_unequal_classrooms

SHARED_DIRECTORY = Path(__file__).parents[3] / "shared"
R_RESULTS = json.loads((FIXTURE_DIRECTORY / "mokken.json").read_text())
needs_real_data = pytest.mark.skipif(
    not SHARED_DIRECTORY.exists(), reason="../shared holds the real data"
)


def list_cases(kind):
    """List R's results of one `kind` on the simulated data, and on the real data if present."""
    cases = [(FIXTURE_DIRECTORY, case) for case in R_RESULTS[kind]]
    if SHARED_DIRECTORY.exists():
        shared_results = json.loads((SHARED_DIRECTORY / "reference/mokken.json").read_text())
        cases += [
            (SHARED_DIRECTORY / "data", case)
            for case in shared_results.get(kind, [])
            if not case["data"].startswith("simulated")
        ]
    return [
        pytest.param(directory / case["data"], case, id=case["data"]) for directory, case in cases
    ]


def load_variant(name):
    """Return the table on which ``R_RESULTS["checks"][name]`` was computed."""
    df = load_classrooms()
    return {
        "whole": df,
        "binary": df.assign(**(df[ITEMS] > df[ITEMS].mean()).astype(int)),
        "tied steps": df[:130],
        "250 rows": df[150:],
        "one reversed": df.assign(i2=df["i2"].max() - df["i2"]),
        "three items": df[["classroom", "i1", "i3", "i5"]],
    }[name]


def assert_close(actual, expected, tolerance=1e-8):
    assert_allclose(np.asarray(actual, dtype=float), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("se_method", ["one-level", "koopman"])
@pytest.mark.parametrize(("path", "case"), list_cases("coefficients"))
def test_coefficients_errors_and_intraclass_correlations_match_r(path, case, se_method):
    df = pd.read_csv(path)
    fit = rr.fit_mokken(df, case["items"], cluster=case["cluster"], se_method=se_method)
    errors = case[se_method.replace("-", "_")]
    *intraclass_statistics, p_value = case["icc"].values()
    assert_close([fit.H, fit.se], [case["H"], errors["se_H"]])
    assert_close(fit.items[["H", "se"]].T, [case["Hi"], errors["se_Hi"]])
    assert_close(fit.pair_matrix().fillna(0), case["Hij"])
    assert_close(fit.pair_matrix("se").fillna(0), errors["se_Hij"])
    assert_close(np.round([fit.icc, fit.F, fit.df1, fit.df2], 3), intraclass_statistics)
    assert fit.p == pytest.approx(p_value, rel=1e-8, abs=0)
    assert_close(fit.items["icc"].round(3), case["item_icc"])


@pytest.mark.parametrize(("path", "case"), list_cases("selection"))
def test_selection_matches_r(path, case):
    df = pd.read_csv(path)
    two_level_settings = {"cluster": df.columns[0], "se_method": "koopman"}
    settings = two_level_settings if "koopman" in case["test"] else {"test_items": False}
    assignment = rr.select_scales(df, case["items"], **settings).assignment
    assert {f"{bound:g}": assignment[bound].tolist() for bound in assignment} == case["scales"]


@needs_real_data
def test_two_step_procedure_matches_published_results():
    df = pd.read_csv(SHARED_DIRECTORY / "data/swmd.csv")
    selection = rr.select_scales(
        df, df.columns[1:], cluster="classId", se_method="koopman", two_step=True
    )
    for bound, expected in ((0.3, [6, 0.563, 0.663, 0.168]), (0.2, [7, 0.493, 0.605, 0.170])):
        scale = selection.at(bound).scales.loc[1]
        assert_close(scale[["n_items", "lower", "upper", "icc"]], expected, 0.0005)
        assert scale["se_method"] == "koopman"


def test_koopman_errors_exclude_singleton_clusters():
    df, expected = load_unequal_classrooms(), R_RESULTS["uneven"]
    fit = rr.fit_mokken(df, ITEMS, cluster="classroom", se_method="koopman")
    assert_close([fit.se, *fit.items["se"]], [expected["se_H"], *expected["se_Hi"]])
    assert_close(fit.H, rr.fit_mokken(df, ITEMS).H)
    assert any("leave out 3 clusters of one" in note for note in fit.notes)


@pytest.mark.parametrize("name", R_RESULTS["checks"])
def test_reliability_monotonicity_and_guttman_errors_match_r(name):
    df, expected = load_variant(name).drop(columns="classroom"), R_RESULTS["checks"][name]
    fit = rr.fit_mokken(df, df.columns)
    assert_close([fit.ms, fit.alpha, fit.lambda2], expected["reliability"])
    assert_close(fit.monotonicity.drop(columns="H"), expected["monotonicity"])
    # R puts one of two equally popular steps first, where we count half an error either way.
    popularities = compute_step_popularities(df.to_numpy(), np.ones(len(df)))
    has_ties = pd.Series(popularities[popularities > 0]).duplicated().any()
    assert has_ties or name != "tied steps"
    assert_close(fit.persons["guttman_errors"], expected["guttman_errors"], 0.5 if has_ties else 0)


@pytest.mark.parametrize("name", R_RESULTS["checks"])
def test_item_ordering_matches_r(name):
    df, expected = load_variant(name).drop(columns="classroom"), R_RESULTS["checks"][name]
    ordering = rr.check_item_ordering(df, df.columns)
    assert ordering.items.index.tolist() == expected["order"]
    assert list(ordering.removed) == expected["removed"]
    assert_close(ordering.items.drop(columns=["mean", "H"]).round(2), expected["ordering"])
    assert_close(ordering.HT, expected["HT"])
