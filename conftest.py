"""The namespace and working directory of the docstrings' examples."""

import pytest

import jupyter_rr as rr


@pytest.fixture(autouse=True)
def prepare_doctest(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace["rr"] = rr
        directory = request.getfixturevalue("tmp_path")
        request.getfixturevalue("monkeypatch").chdir(directory)
