"""The line at the top of an explorer: its title, progress with Cancel, and the export menu."""

from collections.abc import Callable

import ipywidgets as widgets

from jupyter_rr.results.tables import escape_html
from jupyter_rr.ui.controls import make_button
from jupyter_rr.ui.layout import make_toolbar, set_visible
from jupyter_rr.ui.menu import ExportMenu
from jupyter_rr.ui.runner import FitState


class StatusLine:
    """Shows a runner's state in `box`."""

    def __init__(
        self, title: str, menu: ExportMenu, cancel: Callable[[], None], retry: Callable[[], None]
    ) -> None:
        self._text = widgets.HTML(_dom_classes=["rr-status"])
        self._progress_bar = widgets.FloatProgress(max=1)
        self._cancel_button = make_button("Cancel", cancel)
        self._retry_button = make_button("Fit again", retry)
        heading = widgets.HTML(f"<h3>{escape_html(title)}</h3>")
        self.box = make_toolbar(
            heading, self._text, self._progress_bar, self._cancel_button, self._retry_button, menu
        )
        self.box.add_class("rr-header")

    def show_state(self, state: FitState[object]) -> None:
        """Show the fit's progress, with Cancel while it runs and "Fit again" once cancelled."""
        is_running, is_cancelled = state.phase == "running", state.phase == "cancelled"
        text = {"running": "Fitting…", "cancelled": "Cancelled."}.get(state.phase, "")
        if text and state.total:
            text += f" {state.done:,} of {state.total:,} done"
        self._text.value = f'<span role="status">{text}</span>'
        self._progress_bar.value = state.done / state.total if state.total else 0
        set_visible(self._progress_bar, is_running)
        set_visible(self._cancel_button, is_running)
        set_visible(self._retry_button, is_cancelled)
