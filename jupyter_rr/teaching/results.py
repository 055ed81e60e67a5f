"""The result of `simulate`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import pandas as pd

from jupyter_rr.results.base import Result
from jupyter_rr.results.content import ChartBuilders
from jupyter_rr.results.paper import Paper
from jupyter_rr.results.script import format_call
from jupyter_rr.teaching.reporting import build_paper, describe_estimates, describe_truth
from jupyter_rr.teaching.tables import summarize_samples

if TYPE_CHECKING:
    from jupyter_rr.plotting.figure import Figure
    from jupyter_rr.plotting.spec import AnyChart


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Recovery(Result):
    """One method's estimates in simulated samples.

    Attributes
    ----------
    about : str
        The description of the simulation.
    settings : dict
        Each parameter's formatted value, by the label of its slider.
    formats : dict
        The number format of each quantity.
    samples : pandas.DataFrame
        A row for each ``quantity`` and ``sample``: the ``truth``, the ``estimate``, and its 95%
        interval from ``lower`` to ``upper``. NaN where one is undefined.
    """

    title: ClassVar[str] = "Simulation"

    about: str
    settings: dict[str, str]
    formats: dict[str, str]
    samples: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """By quantity: the truth, the estimates' mean and range, and the intervals' coverage."""
        return summarize_samples(self.samples)

    def truth_in_words(self) -> str:
        """Return the simulation and its settings as sentences."""
        return describe_truth(self.about, self.settings)

    def findings(self) -> list[str]:
        """Return a sentence for each quantity."""
        return describe_estimates(self.table, self.formats)

    def figures(self) -> dict[str, Figure]:
        """Return each quantity's chart as a `Figure`. Those in one format share their axis."""
        return {quantity: self._build_figure(quantity) for quantity in self.formats}

    def summary(self) -> list[str]:
        return [*self.findings(), self.truth_in_words()]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"recovery": self.table, "samples": self.samples}

    def paper(self) -> Paper:
        sample_count = self.samples["sample"].max()
        return build_paper(self.table, self.formats, self.truth_in_words(), sample_count)

    def code(self) -> str:
        # `simulate` takes no table, and the code names every parameter so that a learner sees them.
        arguments = dict(self.call.arguments)
        topic = arguments.pop("topic")
        return format_call("result", self.call.function, [topic], arguments)

    def get_chart_builders(self) -> ChartBuilders:
        return {quantity: partial(self._build_chart, quantity) for quantity in self.formats}

    def _build_figure(self, quantity: str) -> Figure:
        from jupyter_rr.teaching.charts import plot_samples

        requested_count = self.call.arguments["samples"]
        return plot_samples.build_figure(self.samples, quantity, self.formats, requested_count)

    def _build_chart(self, quantity: str) -> AnyChart:
        return self._build_figure(quantity).to_chart()
