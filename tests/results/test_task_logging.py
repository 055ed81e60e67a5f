import logging

import joblib
import pytest

import jupyter_rr as rr
from jupyter_rr.results.checkpoint import run_isolated_tasks


def raise_estimator_error(*_):
    raise ZeroDivisionError("estimator bug")


def assert_traceback_logged(caplog, description):
    record = next(record for record in caplog.records if description in record.getMessage())
    assert record.name.startswith("jupyter_rr.") and record.levelno == logging.ERROR
    assert "in raise_estimator_error" in logging.Formatter().format(record)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_worker_traceback_is_logged_in_the_calling_process(backend, caplog, tmp_path):
    with (
        joblib.parallel_config(backend=backend),
        run_isolated_tasks(raise_estimator_error, [(0, ())], 2, tmp_path) as outcomes,
    ):
        assert dict(outcomes) == {0: "Something went wrong (ZeroDivisionError: estimator bug)."}
    assert_traceback_logged(caplog, "task 0")
    assert not list(tmp_path.iterdir())


def test_prevalence_cell_logs_its_traceback(monkeypatch, caplog):
    monkeypatch.setattr("jupyter_rr.prevalence.fit.cell.estimate_cell", raise_estimator_error)
    scale = rr.datasets.simulate_scale(100, 4)
    with pytest.raises(rr.InputError, match="estimator bug"):
        rr.fit_prevalence(scale.data, {"Belonging": scale.items}, progress=False)
    assert_traceback_logged(caplog, "scale 'Belonging' in group 'All'")


def test_pacing_group_logs_its_traceback(monkeypatch, caplog):
    monkeypatch.setattr("jupyter_rr.pacing.fit.group.iter_group_fits", raise_estimator_error)
    booklet = rr.datasets.simulate_booklet(60)
    df = booklet.data.assign(half=booklet.data.index % 2)
    with pytest.raises(rr.InputError, match="estimator bug"):
        rr.compare_pacing(df, booklet.times, by="half", bootstrap=0, progress=False)
    assert_traceback_logged(caplog, "pacing group 1")


def test_input_error_is_not_logged_as_an_error(caplog):
    scale = rr.datasets.simulate_scale(8, 4)
    with pytest.raises(rr.InputError, match="Only"):
        rr.fit_prevalence(scale.data, {"Belonging": scale.items}, progress=False)
    assert not caplog.records
