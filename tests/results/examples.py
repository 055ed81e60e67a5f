"""Small results to test the base class with."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from jupyter_rr.notes import Note
from jupyter_rr.results.base import Result
from jupyter_rr.results.call import Call
from jupyter_rr.results.fields import PER_PERSON, RAW
from jupyter_rr.results.paper import Paper, format_with_errors

SPECIAL_STRINGS = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    "<b>a</b>",
    "<r>a&b</r>",
    "{=A1}",
    "http://a.b",
    "数学 'a\"\\",
]
NOTE_TEXT = "=2 rows of <script>alert(1)</script> were left out."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Example(Result):
    title: ClassVar[str] = "Example fit"

    table: pd.DataFrame
    value: Any = None
    level: float = 0.95
    posterior: pd.Series | None = field(default=None, metadata=PER_PERSON)
    words: pd.DataFrame | None = field(default=None, metadata=RAW)

    def summary(self):
        return ["About 12% answer <i>at random</i>."]

    def tables(self):
        return {"estimates": self.table, "a/b: [c]": self.table.head(1)}

    def paper(self):
        cells = {
            "Name": SPECIAL_STRINGS,
            "Share (SE)": format_with_errors(self.table["share"], [0.03] * 9),
        }
        methods = "We fitted 100% of $x_1$ \\input{secret}."
        return Paper(caption="A & B", table=pd.DataFrame(cells), note="n = 3.", methods=methods)

    def get_chart_builders(self):
        return {"shares": self.plot_shares}

    def plot_shares(self):
        import altair as alt

        rows = pd.DataFrame({"name": SPECIAL_STRINGS, "share": 0.1, "hint": "only-in-tooltip"})
        return alt.Chart(rows).mark_bar().encode(y="name", x="share", tooltip="hint")


def make_example(**changes):
    index = pd.Index(["secret-a", "secret-b", "secret-a"], name="pupil")
    content = {
        "call": Call("fit_example", {"items": SPECIAL_STRINGS, "missing": [9, np.nan]}),
        "notes": (Note(NOTE_TEXT, code="rows_left_out", row_count=2),),
        "table": pd.DataFrame(
            {"=name": SPECIAL_STRINGS, "share": np.linspace(-0.5, 0.5, len(SPECIAL_STRINGS))}
        ),
        "persons": pd.DataFrame({"posterior": [0.1, np.nan, 1 / 3]}, index),
        "ids": pd.DataFrame({"id": ["secret-1", "secret-2", "secret-3"]}, index),
        "data": pd.DataFrame({"q1": ["raw-1", "raw-2", "raw-3"]}, index),
        "posterior": pd.Series([0.1, np.nan, 1 / 3], index),
        "words": pd.DataFrame({"word": ["raw-word"]}),
    }
    return Example(**content | changes)
