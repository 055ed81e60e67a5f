import threading

import pytest

from jupyter_rr.stats.parallel import Step
from jupyter_rr.ui import runner as module
from jupyter_rr.ui.runner import Runner


class RunnerHarness:
    """A runner whose fit of `k` blocks until the test releases it, if `k` is in `blocked`."""

    def __init__(self, *blocked, reports_progress=True):
        self.calls, self.published, self.reports_progress = [], [], reports_progress
        self.gates = {k: threading.Event() for k in blocked}
        self.started = threading.Event()
        self.runner = Runner(self.fit, lambda: self.published.append(self.runner.state))

    def fit(self, k, progress):
        self.calls.append(k)
        while k in self.gates and not self.gates[k].wait(0.005):
            self.started.set()
            if self.reports_progress:
                progress(Step(1, 2))
        return 10 / k

    def wait_until_idle(self):
        if thread := self.runner._thread:
            thread.join(30)
            assert not thread.is_alive()

    def list_finished_values(self):
        return [state.value for state in self.published if state.phase == "done"]


@pytest.mark.parametrize("reports_progress", [True, False])
def test_latest_request_supersedes_even_an_uninterruptible_fit(reports_progress):
    harness = RunnerHarness(1, reports_progress=reports_progress)
    harness.runner.request_fit({"k": 1})
    harness.started.wait()
    with harness.runner.lock:
        for k in (2, 4, 5):
            harness.runner.request_fit({"k": k})
    if not reports_progress:
        harness.gates[1].set()
    assert harness.runner.wait().value == 2
    assert (harness.calls, harness.list_finished_values()) == ([1, 5], [2])


def test_prefetched_settings_are_fitted_while_idle_and_cached():
    harness = RunnerHarness()
    harness.runner.request_fit({"k": 2}, [{"k": 1}, {"k": 0}, {"k": 5}])
    harness.wait_until_idle()
    assert harness.list_finished_values() == [5]
    for k in (5, 1, 2):
        harness.runner.request_fit({"k": k})
        assert (harness.runner.state.phase, harness.runner.state.value) == ("done", 10 / k)
    assert harness.calls == [2, 1, 0, 5]


def test_running_prefetch_is_reused_when_requested():
    harness = RunnerHarness(2)
    harness.runner.request_fit({"k": 1}, [{"k": 2}])
    harness.started.wait()
    harness.runner.request_fit({"k": 2})
    harness.gates[2].set()
    assert harness.runner.wait().value == 5
    assert harness.calls == [1, 2]


def test_a_failure_is_a_state_and_the_next_fit_runs():
    harness = RunnerHarness()
    harness.runner.request_fit({"k": 0})
    assert isinstance(harness.runner.wait().error, ZeroDivisionError)
    harness.runner.request_fit({"k": 1})
    assert harness.runner.wait().value == 10


def test_cancel_ends_the_thread_and_only_retry_starts_again():
    harness = RunnerHarness(1)
    harness.runner.request_fit({"k": 1}, [{"k": 2}])
    harness.started.wait()
    harness.runner.cancel()
    harness.wait_until_idle()
    harness.runner.request_fit({"k": 1})
    assert (harness.runner.wait().phase, harness.calls) == ("cancelled", [1])
    harness.gates[1].set()
    harness.runner.allow_retry()
    harness.runner.request_fit({"k": 1})
    assert harness.runner.wait().value == 10


def test_cache_evicts_least_recently_used_fit(monkeypatch):
    monkeypatch.setattr(module, "MAX_CACHED_FITS", 2)
    harness = RunnerHarness()
    for k in (1, 2, 1, 4, 1, 2):
        harness.runner.request_fit({"k": k})
        harness.runner.wait()
    assert harness.calls == [1, 2, 4, 2]
