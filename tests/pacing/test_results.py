import numpy as np
import pandas as pd
import pytest

import jupyter_rr as rr


def run_exported_code(result, df):
    namespace = {"df": df}
    exec(result.code(), namespace)
    return namespace["result"]


def test_within_returns_students_of_plotted_point(baseline):
    cell_sizes = baseline.totals.groupby(["minutes", "score"])["n"].sum()
    minutes, score = cell_sizes.idxmax()
    assert len(baseline.within([minutes, minutes], [score, score])) == cell_sizes.max()


def test_special_characters_in_names_are_escaped(df, booklet, tmp_path):
    names = ["a.b[0]", "<b>x</b>", "=1+1", '日本 "q"', "constructor"]
    df = df.rename(columns=dict(zip(booklet.times, names, strict=False)))
    result = rr.fit_pacing(df, names, n_classes=2).renamed({1: "<i>'"})
    assert run_exported_code(result, df).equals(result)
    assert "<i>" not in result._repr_html_()
    result.plot_screen("<b>x</b>").save(tmp_path / "screen.svg")
    assert "&lt;b&gt;x" in (tmp_path / "screen.svg").read_text()


def test_predict_accepts_zeros_that_a_fit_would_reject(df, baseline):
    df.loc[:60, "time_05"] = 0
    assert baseline.predict(df)["class"].notna().all()
    with pytest.raises(rr.InputError, match="logging fault"):
        baseline.predict(df, zeros=None)


def test_predict_rejects_unknown_rule(df, baseline):
    with pytest.raises(TypeError, match="seed"):
        baseline.predict(df, seed=1)


class TestSavedFit:
    @pytest.fixture(scope="class")
    @classmethod
    def df(cls, booklet):
        df = booklet.data.copy()
        df.loc[:20, booklet.times[-2:]] = np.nan
        df.loc[30, booklet.times] = np.nan
        df[booklet.times] *= 1000
        return df

    @pytest.fixture(scope="class")
    @classmethod
    def result(cls, df, fit_booklet):
        return fit_booklet(df, unit="ms", not_reached="trailing").renamed({1: "Quick"})

    @pytest.fixture(scope="class")
    @classmethod
    def without_persons(cls, result, tmp_path_factory):
        return rr.load(result.save(tmp_path_factory.mktemp("saved") / "fit.rrz", persons=False))

    def test_round_trip_is_equal(self, result, tmp_path):
        assert rr.load(result.save(tmp_path / "fit.rrz", data=True)).equals(result)

    @pytest.mark.parametrize("rows", [slice(None), [5], [30]])
    def test_predict_reproduces_persons(self, df, result, without_persons, rows):
        actual = without_persons.predict(df.iloc[rows])
        pd.testing.assert_frame_equal(actual, result.persons.iloc[rows][actual.columns])

    def test_paper_has_names_shares_and_settings(self, result, without_persons):
        paper = without_persons.paper()
        assert "Quick" in paper.table["Class"].tolist()
        assert f"{100 * result.classes['share'][1]:.1f} (" in paper.table["% (SE)"][0]
        assert "final runs of blanks" in paper.methods


class TestSavedComparison:
    @pytest.fixture(scope="class")
    @classmethod
    def df(cls, booklet):
        return booklet.data.assign(half=np.where(booklet.data.index % 2, "odd", "even"))

    @pytest.fixture(scope="class")
    @classmethod
    def comparison(cls, df, booklet):
        settings = {"n_classes": [1, 2], "bootstrap": 0, "id": "student", "background": "gender"}
        comparison = rr.compare_pacing(df, booklet.times, booklet.scores, by="half", **settings)
        return comparison.renamed({1: "x"}, 2, "odd").choose({"even": 1})

    def test_persons_follow_chosen_count(self, comparison):
        assert comparison.persons["name"][::2].unique().tolist() == ["All students"]

    def test_fit_has_ids_of_its_group(self, df, comparison):
        assert comparison.fit(group="odd").ids["student"].tolist() == df["student"][1::2].tolist()

    def test_code_reproduces_result(self, df, comparison):
        assert run_exported_code(comparison, df).equals(comparison)

    def test_round_trip_is_equal(self, comparison, tmp_path):
        assert rr.load(comparison.save(tmp_path / "all.rrz", data=True)).equals(comparison)

    def test_exported_persons_have_ids_and_posteriors(self, comparison, tmp_path):
        persons = rr.read(comparison.save_persons(tmp_path / "persons.sav"))
        assert {"student", "class", "posterior_2"} <= set(persons.columns)

    def test_file_without_persons_keeps_charts_and_paper(self, comparison, tmp_path):
        loaded = rr.load(comparison.save(tmp_path / "tables.rrz", persons=False))
        assert loaded.places is loaded.seconds is loaded.choose(2).fit(2, "odd").persons is None
        assert all(chart.to_dict() for chart in loaded.charts().values())
        assert loaded.paper().table["n"][0] == "120"


def test_nested_fit_has_settings_of_its_comparison(df, booklet):
    times = booklet.times[:5]
    df[times] /= 60
    comparison = rr.compare_pacing(df, times, n_classes=2, unit="min", bootstrap=0)
    fit = comparison.fits["All", 2]
    assert fit.predict(df)["class"].equals(fit.persons["class"])
    assert run_exported_code(fit, df).classes.equals(fit.classes)


def test_renaming_changes_neither_kinds_nor_disengagement(four_classes):
    renamed = four_classes.renamed({1: "Gave up", 4: "Not disengaged"})
    assert renamed.classes["kind"].equals(four_classes.classes["kind"])
    assert renamed.classes.loc[1, "kind"] == "disengaged"
    assert renamed.disengagement.equals(four_classes.posterior[1])


def test_with_kinds_sets_disengagement_and_is_saved(four_classes, tmp_path):
    edited = four_classes.with_kinds({"Speeded": "very disengaged"})
    assert edited.classes["name"].equals(four_classes.classes["name"])
    np.testing.assert_allclose(edited.disengagement, edited.posterior[[1, 2]].sum(axis=1))
    assert rr.load(edited.save(tmp_path / "edited.rrz")).equals(edited)
    assert four_classes.with_kinds({1: "efficient"}).disengagement.eq(0).all()
    assert edited.keeping(persons=False).disengagement is None


@pytest.mark.parametrize(
    ("kinds", "message"), [({1: "lazy"}, "must be one of"), ({9: "fast"}, "no class 9")]
)
def test_with_kinds_rejects_unknown_kind_or_class(four_classes, kinds, message):
    with pytest.raises(rr.InputError, match=message):
        four_classes.with_kinds(kinds)


class TestKindsByGroup:
    @pytest.fixture(scope="class")
    @classmethod
    def comparison(cls, booklet):
        df = booklet.data.assign(half=booklet.data.index % 2).set_axis(["duplicate"] * 240)
        df.iloc[0, df.columns.get_indexer(booklet.times)] = np.nan
        return rr.compare_pacing(
            df, booklet.times, booklet.scores, n_classes=4, by="half", bootstrap=0, progress=False
        )

    def test_disengagement_uses_kinds_of_each_group(self, comparison):
        edited = comparison.with_kinds({1: "steady", 3: "disengaged"}, group=1)
        posterior = edited.posterior
        expected = np.where(np.arange(240) % 2, posterior[3], posterior[1])
        np.testing.assert_allclose(edited.disengagement, expected)
        assert edited.disengagement.isna().tolist() == [True] + [False] * 239
        assert edited.disengagement.index.equals(posterior.index)

    def test_side_by_side_aligns_and_orders_by_kind(self, comparison):
        renamed = comparison.renamed({1: "Steady high", 2: "x", 3: "x"}, group=0)
        actual, expected = renamed.side_by_side, comparison.side_by_side
        pd.testing.assert_frame_equal(actual.set_axis(expected.index), expected)
        assert actual.index[0] == "Steady high / Disengaged"
        assert actual.index.is_unique
