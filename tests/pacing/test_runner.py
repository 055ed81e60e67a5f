"""Large runs: workers, failures, cancellation and checkpoints."""

import pickle
import subprocess
import sys
from functools import wraps
from pathlib import Path

import numpy as np
import pytest

import jupyter_rr as rr
from jupyter_rr.pacing.fit import runner
from jupyter_rr.stats import parallel

BOOKLET = rr.datasets.simulate_booklet(180, {"Disengaged": 1, "Steady high": 2})
DF = BOOKLET.data.assign(group=np.repeat(["a", "b", "c"], [50, 60, 70]), unused="private")
CRASH_SCRIPT = """
import os, sys
from tests.pacing.test_runner import compare_groups
compare_groups(checkpoint=sys.argv[1], progress=lambda step: step.done == 12 and os._exit(9))
"""


def compare_groups(df=DF, **settings):
    defaults = {"n_classes": [1, 2], "by": "group", "bootstrap": 3, "progress": False}
    defaults |= {"weight": "weight", "background": "gender"}
    return rr.compare_pacing(df, BOOKLET.times[:5], BOOKLET.scores[:5], **defaults | settings)


@pytest.fixture(scope="module")
def expected():
    return compare_groups()


@pytest.fixture
def dispatched_tasks(monkeypatch):
    """The function and arguments of each task that goes to joblib."""
    tasks, delayed = [], parallel.delayed

    def delay_and_record(function):
        def record_task(*task):
            tasks.append(task)
            return delayed(function)(*task)

        return record_task

    monkeypatch.setattr(parallel, "delayed", delay_and_record)
    return tasks


def inject_failure(monkeypatch, function_name, should_fail):
    """Make a task function of the runner raise for the tasks that satisfy `should_fail`."""
    function = getattr(runner, function_name)

    @wraps(function)
    def run_or_raise(*task):
        if should_fail(*task):
            raise MemoryError("out of memory")
        return function(*task)

    monkeypatch.setattr(runner, function_name, run_or_raise)


def test_workers_give_same_result_and_receive_only_their_group(expected, dispatched_tasks):
    assert compare_groups(n_jobs=2).equals(expected)
    payloads = [pickle.dumps(task) for task in dispatched_tasks]
    assert len(payloads) == 3 * (1 + 1 + 4)
    assert not any(b"private" in payload for payload in payloads)
    dispatched_tasks.clear()
    compare_groups(DF[50:])
    two_group_payloads = [pickle.dumps(task) for task in dispatched_tasks]
    assert max(map(len, payloads)) < 1.02 * max(map(len, two_group_payloads))


def test_parallel_starts_of_large_group_give_same_result(dispatched_tasks, monkeypatch):
    booklet = rr.datasets.simulate_booklet(runner.MIN_PARALLEL_ROWS, spread=0.15)
    arguments = booklet.data, booklet.times[:6], booklet.scores[:6]
    parallel_fit = rr.fit_pacing(*arguments, n_classes=4, n_jobs=2, progress=False)
    assert len(dispatched_tasks) > 10
    monkeypatch.setattr(runner, "MIN_PARALLEL_ROWS", 10**6)
    assert rr.fit_pacing(*arguments, n_classes=4, progress=False).equals(parallel_fit)


def test_failed_group_is_reported_and_others_are_kept(expected, monkeypatch):
    inject_failure(monkeypatch, "fit_group", lambda group, *_: len(group.rows) == 60)
    result = compare_groups()
    assert result.groups == ["a", "c"]
    failed_mask = result.table["group"] == "b"
    assert result.table["reason"][failed_mask].str.contains("MemoryError: out of memory").all()
    assert result.table[~failed_mask].equals(expected.table[~failed_mask])
    (note,) = (note for note in result.notes if note.code == "no_fit")
    assert note.startswith("b: No fit") and "out of memory" in note
    assert note.values == {"n_classes": [1, 2], "cause": "unexpected_error", "group": "b"}


def test_failed_draws_and_tests_are_counted_and_fits_are_kept(expected, monkeypatch):
    def is_failing_draw(data, _null_model, draw_index, _options):
        return (len(data.weights), draw_index) in {(50, 2), (60, 0)}

    inject_failure(monkeypatch, "compute_lr_statistic", is_failing_draw)
    inject_failure(monkeypatch, "fit_null_models", lambda data, *_: len(data.weights) == 70)
    result = compare_groups()
    assert result.classes.equals(expected.classes)
    tests = result.table.query("n_classes == 2").set_index("group")
    assert tests.loc["a", ["draws", "failed"]].tolist() == [2, 1]
    assert tests["p"].isna().tolist() == [False, True, True]
    assert [note.partition(" failed")[0] for note in result.notes if "out of memory" in note] == [
        "a: 1 draw of the bootstrap test",
        "b: The bootstrap test",
        "c: The bootstrap test",
    ]


def test_progress_callback_can_cancel_bootstrap(booklet):
    steps = []

    def cancel_after_four_steps(step):
        steps.append(step)
        if step.done > 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rr.compare_pacing(
            booklet.data, booklet.times, n_classes=2, progress=cancel_after_four_steps
        )
    assert (steps[-1].done, steps[-1].total) == (5, 102)
    assert steps[-1].partial().table["p"].isna().all()


def test_crashed_run_resumes_from_checkpoint(expected, dispatched_tasks, tmp_path):
    command = [sys.executable, "-c", CRASH_SCRIPT, tmp_path]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 9
    assert compare_groups(checkpoint=tmp_path).equals(expected)
    assert len(dispatched_tasks) == 3 * 4 - 6
    dispatched_tasks.clear()
    assert compare_groups(checkpoint=tmp_path, bootstrap=4).table["draws"].sum() == 12
    assert len(dispatched_tasks) == 3


def test_single_group_uses_checkpoint(dispatched_tasks, tmp_path):
    first_result = compare_groups(by=None, checkpoint=tmp_path)
    dispatched_tasks.clear()
    assert compare_groups(by=None, checkpoint=tmp_path).equals(first_result)
    assert not dispatched_tasks
    assert compare_groups(by=None).equals(first_result)
