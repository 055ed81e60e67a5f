from pathlib import Path

import pytest

import jupyter_rr as rr

VERSION_1_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "saved" / "v1"


def migrate_without_kinds(fit, **columns):
    """Return the classes of `fit` after a migration that starts without their kinds."""
    classes = fit.classes.drop(columns="kind").assign(**columns)
    return rr.Pacing.migrate_version_1(vars(fit) | {"classes": classes})["classes"]


def test_default_names_give_exact_kinds(four_classes):
    names = ["Very disengaged", "Steady high A", "Steady high B", "Efficient"]
    kinds = migrate_without_kinds(four_classes, name=names)["kind"].tolist()
    assert kinds == ["very disengaged", "steady high", "steady high", "efficient"]


@pytest.mark.parametrize("names", [{1: "Gave up", 4: "Disengaged"}, {4: "Disengaged"}])
def test_renamed_classes_get_kinds_from_profiles(four_classes, names):
    renamed = four_classes.renamed(names)
    assert migrate_without_kinds(renamed).equals(renamed.classes)


@pytest.mark.parametrize("name", ["Pacing", "PacingComparison"])
def test_version_1_file_loads_with_kinds(name):
    result = rr.load(VERSION_1_DIRECTORY / f"{name}.rrz")
    assert result.classes["kind"].tolist() == ["steady low", "steady high"]
    assert result.disengagement.index.equals(result.posterior.index)


def test_version_1_nested_fits_get_settings_and_kinds():
    comparison = rr.load(VERSION_1_DIRECTORY / "PacingComparison.rrz")
    for (group, n_classes), fit in comparison.fits.items():
        assert fit.call == comparison.fit(n_classes, group).call
        for name, kind in zip(fit.classes["name"], fit.classes["kind"], strict=True):
            assert name.lower().startswith(kind)


def test_version_1_table_and_group_notes_get_codes():
    comparison = rr.load(VERSION_1_DIRECTORY / "PacingComparison.rrz")
    assert {note.code for note in comparison.choose(3).notes} == {"version_1"}
