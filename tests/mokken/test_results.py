"""Saving, loading and repeating the results."""

import pytest

import jupyter_rr as rr
from tests.mokken.cases import ITEMS, load_classrooms

REVERSAL = {"reverse": ["i4"], "categories": {"i4": [0, 1]}}


@pytest.fixture(scope="module")
def selection():
    return rr.select_scales(load_classrooms(), ITEMS, **REVERSAL, cluster="classroom")


@pytest.fixture(scope="module", params=["Mokken", "ScaleSelection", "ItemOrdering"])
def result(request, selection):
    if request.param == "Mokken":
        return rr.fit_mokken(load_classrooms(), ITEMS, **REVERSAL, cluster="classroom")
    if request.param == "ScaleSelection":
        return selection.at(0.1).at(0.9 / 2)
    return rr.check_item_ordering(load_classrooms(), ITEMS, **REVERSAL)


def test_loaded_result_equals_saved_result(result, tmp_path):
    assert rr.load(result.save(tmp_path / "fit.rrz")).equals(result)


def test_code_reproduces_result(result):
    namespace = {"df": load_classrooms()}
    exec(result.code(), namespace)
    assert namespace["result"].equals(result)


def test_result_without_persons_keeps_summary_charts_and_tables(result, tmp_path):
    shared = rr.load(result.save(tmp_path / "shared.rrz", persons=False))
    assert shared.persons is None
    assert shared.summary() == result.summary()
    assert list(shared.charts()) == shared.chart_names()
    assert all(len(table) < result.n for table in shared.tables().values())
    assert shared.save_tables(tmp_path / "tables.xlsx").exists()


def test_at_rejects_bound_that_was_not_fitted(selection):
    with pytest.raises(rr.InputError, match=r"Add 0\.33 to lower_bounds="):
        selection.at(0.33)
