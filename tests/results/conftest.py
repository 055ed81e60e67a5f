import pytest

from jupyter_rr.results import rrz
from tests.results.examples import Example


@pytest.fixture(autouse=True)
def register_example_class(monkeypatch):
    get_declared_class = rrz.get_result_class
    monkeypatch.setattr(
        rrz,
        "get_result_class",
        lambda name: Example if name == "Example" else get_declared_class(name),
    )
