import numpy as np
import pandas as pd
import pytest

from jupyter_rr.results.tables import (
    flatten_table,
    format_columns,
    format_table_html,
    format_table_text,
)


@pytest.mark.parametrize(
    ("name", "values", "cells"),
    [
        ("prevalence", [0.12345, 1.0, np.nan], ["0.123", "1.000", "\N{EN DASH}"]),
        ("prevalence", [0.0, 1.0], ["0.000", "1.000"]),
        ("se", [0.00123, 0.0004], ["0.0012", "0.0004"]),
        ("loglik", [-45678.912, -300.0], ["-45678.9", "-300.0"]),
        ("n", [4500.0, np.nan], ["4500", "\N{EN DASH}"]),
        ("year", [2019, 2023], ["2019", "2023"]),
        ("p", [1e-9, 0.04951], ["<0.001", "0.050"]),
        ("b", [-1e-9, 2.5, np.inf], ["0.000", "2.500", "\N{INFINITY}"]),
        ("gradient", [3e-9, 0.0], ["3.0e-09", "0.000000"]),
        ("passed", pd.array([True, False, None]), ["yes", "no", "\N{EN DASH}"]),
        ("group", [36.0, 1.5], ["36", "1.5"]),
        ("value", ["text", 3, 0.12345], ["text", "3", "0.123"]),
    ],
)
def test_each_column_has_one_format(name, values, cells):
    assert format_columns(pd.DataFrame({name: values}))[0].cells == cells


def test_an_index_is_shown_unless_it_only_counts_rows():
    df = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
    assert list(flatten_table(df.iloc[::-1])) == ["a", "b"]
    assert list(flatten_table(df.set_index(["b", "a"]))) == ["b", "a"]
    assert list(flatten_table(df.set_index("b", drop=False))) == ["a", "b"]
    assert list(flatten_table(df.set_axis(["u", "v"]))) == ["", "a", "b"]


def test_text_is_aligned():
    df = pd.DataFrame({"H": [0.5, -0.25]}, pd.Index(["a", "long"], name="item"))
    assert format_table_text(df).splitlines() == ["item       H", "a      0.500", "long  -0.250"]


def test_html_keeps_markup_and_dollars_as_text():
    html = format_table_html(pd.DataFrame({"<b>": ["$5 to $9"]}, ["<i>"]), style=False)
    assert not any(text in html for text in ("<b>", "<i>", "$5"))
    assert "&lt;b&gt;" in html


def test_empty_tables_print():
    assert format_table_text(pd.DataFrame({"a": []})) == "a"
    assert "<tbody></tbody>" in format_table_html(pd.DataFrame())


def test_small_adjusted_p_value_is_not_printed_as_zero():
    assert "<0.001" in format_table_text(pd.DataFrame({"adjusted p": [0.0001, 0.5]}))
