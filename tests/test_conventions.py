"""Conventions of docs/contributing.md that neither ruff, mypy nor import-linter checks."""

import ast
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import jupyter_rr as rr

PUBLIC_FUNCTIONS = [name for name in rr.__all__ if inspect.isfunction(getattr(rr, name))]
FUNCTION_BY_EXPLORER = {
    "LikelihoodExplorer": "fit_response_likelihood",
    "MokkenExplorer": "select_scales",
    "PacingExplorer": "compare_pacing",
    "PrevalenceExplorer": "fit_prevalence",
    "ScreeningExplorer": "screen",
    "TextExplorer": "text_features",
}


def find_undocumented_parameters(function):
    lines = re.findall(r"(?m)^\*{0,2}([\w, ]+?)(?: : |$)", inspect.getdoc(function))
    documented_names = {name for line in lines for name in line.split(", ")}
    return set(inspect.signature(function).parameters) - documented_names


def test_every_input_error_has_a_code():
    locations = [
        f"{path}:{node.lineno}"
        for path in Path(rr.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) == "InputError"
        and "code" not in [keyword.arg for keyword in node.keywords]
    ]
    assert locations == []


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_public_function_documents_parameters_result_and_example(name):
    function = getattr(rr, name)
    assert find_undocumented_parameters(function) == set()
    sections = re.findall(r"(?m)^(\w+)\n-+$", inspect.getdoc(function))
    assert {"Parameters", "Returns", "Examples"} <= set(sections)


@pytest.mark.parametrize(("explorer_name", "function_name"), FUNCTION_BY_EXPLORER.items())
def test_explorer_shows_and_documents_the_arguments_of_its_function(explorer_name, function_name):
    explorer_class = getattr(rr, explorer_name)
    parameters = inspect.signature(explorer_class).parameters
    expected_names = inspect.signature(getattr(rr, function_name)).parameters.keys()
    assert expected_names <= parameters.keys()
    assert all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values())
    assert find_undocumented_parameters(explorer_class) == set()


def test_fit_functions_import_no_chart_or_widget_library():
    script = f"""
import sys
import jupyter_rr as rr
for name in {list(FUNCTION_BY_EXPLORER.values())}:
    getattr(rr, name)
print(*{{"altair", "anywidget", "ipywidgets", "vl_convert"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_benchmarks_import_only_names_that_exist():
    for path in (Path(__file__).parents[1] / "benchmarks").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("jupyter_rr."):
                module = importlib.import_module(node.module)
                assert all(hasattr(module, alias.name) for alias in node.names), path.name
    assert importlib.import_module("benchmarks.cases").CASES
