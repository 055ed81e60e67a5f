"""Fits on a worker thread. Only the latest request counts, and finished fits are cached."""

import logging
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from threading import Condition, Thread
from time import monotonic
from typing import Any, Generic, Literal, TypeVar

from jupyter_rr.errors import log_exception
from jupyter_rr.stats.parallel import Step

_logger = logging.getLogger(__name__)

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
FitArguments = Mapping[str, Any]

MAX_CACHED_FITS = 16
PROGRESS_INTERVAL_SECONDS = 0.2


class _SupersededError(BaseException):
    """Stops a fit that is no longer requested. ``except Exception`` must not catch it."""


@dataclass(frozen=True)
class FitState(Generic[T_co]):
    """The state of the latest request. Until it is done, `value` is the result so far, if any."""

    phase: Literal["running", "done", "failed", "cancelled"]
    value: T_co | None = None
    error: Exception | None = None
    done: int = 0
    total: int = 0


def _make_cache_key(settings: FitArguments) -> str:
    return repr(sorted(settings.items()))


class Runner(Generic[T]):
    """Runs ``fit(**settings, progress=callback)`` on a thread that ends when there is no work.

    Parameters
    ----------
    fit : callable
        The estimator. Settings are built-in values, and are compared by their repr.
    on_change : callable
        Called on the worker thread, with `lock` held, when that thread has changed `state`.

    Attributes
    ----------
    lock : threading.Condition
        A re-entrant lock. While it is held, `state` does not change.
    """

    def __init__(self, fit: Callable[..., T], on_change: Callable[[], None]) -> None:
        self.lock = Condition()
        self.state: FitState[T] = FitState("cancelled")
        self._fit: Callable[..., T] | None = fit
        self._on_change = on_change
        self._requested_key: str | None = None
        self._queue: dict[str, FitArguments] = {}
        self._cache: OrderedDict[str, T] = OrderedDict()
        self._thread: Thread | None = None
        self._next_progress_time = 0.0

    def request_fit(self, settings: FitArguments, prefetch: Iterable[FitArguments] = ()) -> None:
        """Request the fit of `settings`, and then, while idle, those of `prefetch`."""
        with self.lock:
            key = _make_cache_key(settings)
            if key == self._requested_key:
                return
            self._requested_key = key
            queued = {_make_cache_key(arguments): arguments for arguments in (settings, *prefetch)}
            self._queue = {k: arguments for k, arguments in queued.items() if k not in self._cache}
            if key in self._cache:
                self._cache.move_to_end(key)
                self._set_state(FitState("done", self._cache[key]))
            else:
                self._set_state(FitState("running"))
            self._next_progress_time = monotonic() + PROGRESS_INTERVAL_SECONDS
            self._start_worker()

    def cancel(self) -> None:
        """Stop all work, keeping the result so far."""
        with self.lock:
            self._queue = {}
            if self.state.phase == "running":
                self._set_state(replace(self.state, phase="cancelled"))

    def fail(self, error: Exception) -> None:
        """Stop all work and set `error`, because the controls' settings are invalid."""
        with self.lock:
            self._queue, self._requested_key = {}, None
            self._set_state(FitState("failed", error=error))

    def allow_retry(self) -> None:
        """Let the next request run even if it repeats one that failed or was cancelled."""
        with self.lock:
            self._requested_key = None

    def wait(self) -> FitState[T]:
        """Return the state once the latest request has ended."""
        with self.lock:
            # Short waits let a kernel interrupt through on every platform.
            while self.state.phase == "running":
                self.lock.wait(0.1)
            return self.state

    def close(self) -> None:
        """Stop all work, and release the data and the fits."""
        with self.lock:
            self._queue = {}
            self._cache.clear()
            self._set_state(FitState("cancelled"))
            self._fit = None

    def _set_state(self, state: FitState[T]) -> None:
        self.state = state
        self.lock.notify_all()

    def _start_worker(self) -> None:
        if self._queue and self._thread is None:
            self._thread = Thread(target=self._process_queue, name="jupyter_rr fit", daemon=True)
            self._thread.start()

    def _process_queue(self) -> None:
        while True:
            with self.lock:
                if not self._queue or self._fit is None:
                    self._thread = None
                    return
                key, settings = next(iter(self._queue.items()))
                fit = self._fit
            try:
                state = FitState(
                    "done", fit(**settings, progress=partial(self._report_progress, key))
                )
            except _SupersededError:
                continue
            except Exception as error:
                log_exception(_logger, error, "The fit failed")
                state = FitState("failed", error=error)
            self._finish_fit(key, state)

    def _finish_fit(self, key: str, state: FitState[T]) -> None:
        with self.lock:
            self._queue.pop(key, None)
            if state.value is not None and self._fit is not None:
                self._cache[key] = state.value
                if len(self._cache) > MAX_CACHED_FITS:
                    self._cache.popitem(last=False)
            self._publish_state(key, state)

    def _publish_state(self, key: str, state: FitState[T]) -> None:
        with self.lock:
            if key == self._requested_key and self.state.phase == "running":
                self._set_state(state)
                self._on_change()

    def _report_progress(self, key: str, step: Step) -> None:
        with self.lock:
            if key != next(iter(self._queue), None):
                raise _SupersededError
            start_time = monotonic()
            if key != self._requested_key or start_time < self._next_progress_time:
                return
        value = step.partial() if step.partial and step.done < step.total else None
        with self.lock:
            value = self.state.value if value is None else value
            self._publish_state(key, FitState("running", value, done=step.done, total=step.total))
            # Showing progress may take a tenth of the time at most.
            self._next_progress_time = monotonic() + max(
                PROGRESS_INTERVAL_SECONDS, 9 * (monotonic() - start_time)
            )
