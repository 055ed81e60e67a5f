"""Estimates against stored results of lme4 and glmmTMB."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import jupyter_rr as rr

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures"
REFERENCE_FITS = json.loads((FIXTURE_DIRECTORY / "mixed.json").read_text())["fits"]


@pytest.fixture(scope="module")
def models():
    """This package's fit for each of `REFERENCE_FITS`."""
    read_csv = cache(pd.read_csv)
    return [
        rr.fit_mixed(
            reference["formula"],
            read_csv(FIXTURE_DIRECTORY / reference["data"]),
            reference["family"],
            reference.get("reml", True),
        )
        for reference in REFERENCE_FITS
    ]


@pytest.fixture(params=range(len(REFERENCE_FITS)))
def model_and_reference(request, models):
    return models[request.param], REFERENCE_FITS[request.param]


def test_loglik_equals_reference(model_and_reference):
    model, reference = model_and_reference
    assert model.loglik == pytest.approx(reference["loglik"], abs=0.01)
    assert (model.converged, model.singular, model.notes) == (True, False, ())


def test_fixed_effects_equal_reference(model_and_reference):
    model, reference = model_and_reference
    assert list(model.fixed.index) == list(reference["fixed"])
    for term, estimate in reference["fixed"].items():
        se = reference["se"][term]
        assert model.fixed["estimate"][term] == pytest.approx(estimate, abs=0.01 * se)
        assert model.fixed["se"][term] == pytest.approx(se, rel=0.01)


def test_variance_components_equal_reference(model_and_reference):
    model, reference = model_and_reference
    sds = model.variance.set_index(["group", "term"])["sd"].to_dict()
    correlations = model.correlations.set_index(["group", "term", "other"])["correlation"].to_dict()
    for row in reference.get("variance", []):
        key = row["grp"], row.get("var1", "")
        actual = correlations[*key, row["var2"]] if "var2" in row else sds[key]
        assert actual == pytest.approx(row["sdcor"], rel=0.005)
    for group, expected_sds in reference.get("sd", {}).items():
        actual_sds = {term: sds[group, term] for term in expected_sds}
        assert actual_sds == pytest.approx(expected_sds, rel=0.005)


def test_aic_of_reml_fit_uses_ml_loglik(models):
    reml_model, ml_reference = models[1], REFERENCE_FITS[2]
    assert reml_model.reml
    assert reml_model.parameters == 10
    assert reml_model.aic == pytest.approx(20 - 2 * ml_reference["loglik"], abs=1e-4)
