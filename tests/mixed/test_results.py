from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jupyter_rr as rr

VERSION_1_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "saved" / "v1"


def test_predictions_equal_fitted_values(model, df):
    np.testing.assert_allclose(model.predict(df), model.persons["fitted"])


def test_predict_handles_new_groups_and_missing_predictors(model, df):
    new_rows = df.head(3).assign(school=99, item=99, f="r", x=[0, 1, np.nan]).set_axis(list("aab"))
    beta = model.fixed["estimate"]
    expected = beta["(Intercept)"] + beta["f[r]"] + beta["x"] * new_rows["x"]
    np.testing.assert_allclose(model.predict(new_rows, link=True), expected)
    np.testing.assert_allclose(
        model.band(new_rows[["x", "f"]])["estimate"], model.predict(new_rows)
    )


def test_predict_rejects_unknown_level_of_fixed_factor(model, df):
    with pytest.raises(rr.InputError, match="'s', which is not among the fitted levels"):
        model.predict(df.head(3).assign(f="s"))


def test_loaded_model_equals_original(model, df, tmp_path):
    loaded = rr.load(model.save(tmp_path / "model.rrz"))
    assert loaded.equals(model)
    assert loaded.predict(df).equals(model.predict(df))


def test_model_saved_without_persons_has_no_modes(model, df, tmp_path):
    loaded = rr.load(model.save(tmp_path / "model.rrz", persons=False))
    assert loaded.random_effects is None
    assert loaded.predict(df, random=False).equals(model.predict(df, random=False))


def test_code_reproduces_model(model, df):
    namespace = {"df": df}
    exec(model.code(), namespace)
    assert namespace["result"].equals(model)


def test_exports_hold_groups_rows_and_fixed_effects(model, df, tmp_path):
    assert "school:pupil" in model.save_report(tmp_path / "report.html").read_text()
    assert len(pd.read_csv(model.save_persons(tmp_path / "persons.csv"))) == len(df)
    workbook = model.save_tables(tmp_path / "tables.xlsx")
    assert len(pd.read_excel(workbook, "fixed", engine="openpyxl")) == 4


def test_mode_chart_is_valid(model):
    assert model.plot_modes("item", "x").to_dict()


def test_paper_reports_estimates_and_method(model):
    paper = model.keeping(persons=False).paper()
    cells = paper.table.set_index("Term")["Estimate (SE)"]
    assert float(cells["x"].split()[0]) == pytest.approx(model.fixed["estimate"]["x"], abs=0.005)
    slope_sd = model.variance.set_index(["group", "term"])["sd"]["item", "x"]
    assert float(cells["SD x | item"]) == pytest.approx(slope_sd, abs=0.005)
    assert ("REML" in paper.methods) == (model.family == "gaussian")


@pytest.fixture(scope="module")
def null_model(df):
    return rr.fit_mixed("y ~ (1|item)", df)


@pytest.fixture(scope="module")
def slope_model(df):
    return rr.fit_mixed("y ~ x + (1|item)", df)


def test_likelihood_ratio_test_of_reml_fits_uses_ml(df, null_model, slope_model):
    null_loglik = rr.fit_mixed(null_model.formula, df, reml=False).loglik
    chi2 = 2 * (rr.fit_mixed(slope_model.formula, df, reml=False).loglik - null_loglik)
    expected = {"chi2": chi2, "df": 1, "p": stats.chi2.sf(chi2, 1)}
    assert slope_model.test(null_model) == null_model.test(slope_model) == pytest.approx(expected)


def test_only_nested_models_are_tested(df, null_model, slope_model):
    factor_model = rr.fit_mixed("y ~ f + (1|item)", df)
    table = factor_model.compare(slope_model, null_model)
    assert table["p"].notna().tolist() == [False, True, False]
    with pytest.raises(rr.InputError, match="needs nested models"):
        slope_model.test(factor_model)


def test_likelihood_ratio_test_rejects_different_data(df, null_model, slope_model):
    for other_df in (df[1:], df.assign(y=df["y"] + 1)):
        with pytest.raises(rr.InputError, match="different rows or responses"):
            null_model.test(rr.fit_mixed(slope_model.formula, other_df))


def test_version_1_call_has_current_settings(null_model):
    loaded = rr.load(VERSION_1_DIRECTORY / "MixedModel.rrz")
    assert set(loaded.call.arguments) == set(null_model.call.arguments)


def test_version_1_notes_get_their_codes():
    models = rr.load(VERSION_1_DIRECTORY / "TextModels.rrz").fits["pec"].values()
    codes = {note.code for model in models for note in model.notes}
    assert codes == {"singular_fit", "few_levels", "overdispersion"}
