import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from jupyter_rr.notes import Note
from jupyter_rr.results.call import Call
from tests.results.examples import make_example

TABLE = pd.DataFrame({"a": [1.0, np.nan]})


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (1.0, np.nextafter(1.0, 2)),
        (np.nan, None),
        (np.nan, 0.0),
        ("1", 1),
        ((1, 2), (1,)),
        ({"a": 1}, {"b": 1}),
        (TABLE, None),
        (TABLE, TABLE.astype("float32")),
        (TABLE, TABLE.rename_axis("x")),
        (TABLE, TABLE.set_axis([0.0, 1.0])),
        (TABLE["a"], TABLE["a"].rename("b")),
        (TABLE.astype("category"), TABLE.astype(pd.CategoricalDtype([1.0], ordered=True))),
        (Note("a", code="x"), Note("a", code="y")),
        (Note("a", code="x", count=1), Note("a", code="x", count=2)),
        (np.zeros(2), np.zeros((2, 1))),
        (make_example(), make_example(level=0.9)),
        (make_example(), make_example(persons=None)),
        (make_example(), make_example(call=Call("other"))),
        (make_example(), make_example(data=TABLE)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_equals_detects_every_difference(left, right):
    left, right = make_example(value=left), make_example(value=right)
    assert left.equals(left)
    assert right.equals(right)
    assert not left.equals(right)
    assert not right.equals(left)


def test_equals_ignores_raw_data_that_one_side_lacks():
    assert make_example().equals(make_example(data=None, words=None))
    assert not make_example().equals("text")


def test_reprs_show_summary_first_rows_and_notes():
    result = make_example(table=pd.DataFrame({"row": [f"row-{i}" for i in range(500)]}))
    for text in (repr(result), result._repr_html_()):
        assert "About 12%" in text
        assert "row-14" in text
        assert "row-15" not in text
        assert "First 15 of 500 rows" in text
        assert "were left out" in text


def test_the_html_repr_escapes_all_text():
    html = make_example()._repr_html_()
    assert not any(tag in html for tag in ("<script>", "<b>", "<i>"))


def test_results_import_no_chart_or_spreadsheet_library():
    code = (
        "import sys, jupyter_rr.results.export;"
        "print(*{'altair', 'vl_convert', 'xlsxwriter', 'pyreadstat', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
