from jupyter_rr.text.reporting.models import format_comparison_table


def test_feature_paper_states_means_and_settings(features):
    paper = features.with_cut(0.3).keeping(persons=False).paper()
    assert paper.table["PEC"][0] == f"{features.items['pec'].iloc[0]:.2f}"
    assert "30% quantile" in paper.methods
    assert "English" in paper.methods


def test_model_paper_states_estimates_and_formula(features_with_models):
    models = features_with_models.models
    paper = models.keeping(persons=False).paper()
    assert f"{models.fit('rel').fixed['estimate']['correct']:.3f} (" in paper.table["Rel"][1]
    assert "(1 + mode + group|item)" in paper.methods


def test_model_summary_names_the_modes(features_with_models):
    assert "computer against paper" in features_with_models.models.summary()[0]


def test_compact_comparison_omits_r2_of_null_model(features_with_models):
    table = format_comparison_table(features_with_models.models.comparison("rel"))
    null_cell, *other_cells = table["Marginal R²"]
    assert null_cell == ""
    assert all(cell.startswith(".") for cell in other_cells)
