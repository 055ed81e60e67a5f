"""A minimal explorer, around a fit whose duration the test controls."""

from dataclasses import dataclass
from threading import Event

import altair as alt
import pandas as pd

from jupyter_rr.errors import InputError
from jupyter_rr.notes import Note
from jupyter_rr.plotting.figure import Figure, chart_function
from jupyter_rr.plotting.view import ChartView
from jupyter_rr.results.base import Result
from jupyter_rr.results.call import Call
from jupyter_rr.stats.parallel import Step
from jupyter_rr.ui.controls import make_slider
from jupyter_rr.ui.layout import Text
from jupyter_rr.ui.shell import Explorer

DF = pd.DataFrame({"x": [1, 2, 3]})
FAILING_POWER, BLOCKING_POWER = 4, 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Powers(Result):
    table: pd.DataFrame

    def tables(self):
        return {"powers": self.table}


def fit_powers(df, power=1, gate=None, progress=False):
    """Raise x to `power`. `FAILING_POWER` raises; `BLOCKING_POWER` waits for `gate`."""
    if power == FAILING_POWER:
        raise InputError("No <b>fourth</b> powers.")
    table = df.assign(y=df["x"] ** power)
    call = Call("fit_powers", {"power": power})
    while power == BLOCKING_POWER and not (gate or Event()).wait(0.01):
        progress(Step(1, len(df), lambda: Powers(call=call, table=table[:1])))
    return Powers(call=call, table=table, notes=(Note("A <i>note</i>.", code="example"),))


@chart_function
def plot_powers(table):
    return Figure(_build_powers_chart, points=table[["x", "y"]])


def _build_powers_chart(points):
    brush = alt.selection_interval(name="brush", encodings=["x"])
    dots = alt.Chart(points, title="Powers").mark_circle(size=200, cursor="pointer")
    return dots.encode(alt.X("x:Q").scale(domain=[0, 4]), y="y:Q").add_params(brush)


class PowersExplorer(Explorer):
    title = "Powers"
    guide = ("Higher is more.",)

    def __init__(self, df=DF, *, power=1, gate=None):
        self.power = make_slider("Power", power, 1, 9)
        self.headline = Text(headline=True)
        self.view = ChartView("powers")
        self.view.on_click(lambda row: setattr(self.power, "value", row["x"]))
        super().__init__(
            fit_powers,
            df,
            {"gate": gate},
            controls=[self.power],
            views=[self.headline, self.view],
            settings={"power": self.power},
        )

    def draw_result(self, result):
        self.headline.set_text(f"The largest is {result.table['y'].max()}.")
        self.view.draw(plot_powers.build_figure(result.table))
