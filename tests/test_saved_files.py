"""Saved files of each format version must always open in full. Never regenerate them.

Beside each ``NAME.rrz`` of simulated data, ``NAME.csv`` holds its first table as it was saved.
"""

import inspect
import io
import json
import random
import warnings
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import jupyter_rr as rr
from jupyter_rr.registry import list_result_class_names
from jupyter_rr.results import rrz
from jupyter_rr.results.files import build_zip

SAVED = Path(__file__).parent / "fixtures" / "saved"
ROUNDS = 20
NON_SETTINGS = {"df", "progress", "n_jobs", "checkpoint", "start", "truth"}


def test_every_result_type_has_a_file_in_the_current_version():
    assert {path.stem for path in SAVED.glob(f"v{rrz.VERSION}/*.rrz")} == set(
        list_result_class_names()
    )


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("v*/*.rrz")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_saved_file_opens_with_its_numbers_and_draws(path, tmp_path):
    result = rr.load(path)
    expected = pd.read_csv(path.with_suffix(".csv"))
    actual = pd.read_csv(io.StringIO(next(iter(result.tables().values())).to_csv()))
    pd.testing.assert_frame_equal(actual[expected.columns], expected)
    assert result.summary()
    assert all(chart.to_dict() for chart in result.charts().values())
    paper = result.keeping(persons=False).paper()
    assert len(paper.table) and paper.table.map(type).eq(str).all(axis=None)
    assert "nan" not in repr(paper).split()
    assert all(result.save_paper(tmp_path / name).stat().st_size for name in ("a.tex", "a.docx"))
    assert rr.load(result.save(tmp_path / "again.rrz", data=True)).equals(result)


@pytest.mark.parametrize(
    ("name", "argument", "old_default"),
    [
        ("ResponseLikelihood", "threshold", 5.0),
        ("Pacing", "long_times", "keep"),
        ("PacingComparison", "long_times", "keep"),
    ],
)
def test_version_1_file_keeps_a_default_that_has_changed(name, argument, old_default):
    result = rr.load(SAVED / "v1" / f"{name}.rrz")
    assert result.call.arguments[argument] == old_default
    assert f"{argument}={json.dumps(old_default)}" in result.code()


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("v*/*.rrz")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_saved_file_has_every_setting_and_coded_notes(path):
    result = rr.load(path)
    parameters = inspect.signature(getattr(rr, result.call.function)).parameters
    assert parameters.keys() - NON_SETTINGS <= result.call.arguments.keys()
    assert all(isinstance(note, rr.Note) for note in result.notes)


def iter_slots(node):
    """Yield every (container, key) of a JSON tree."""
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from iter_slots(child)


@pytest.mark.parametrize("name", list_result_class_names())
def test_edited_file_gives_a_displayable_result_or_an_input_error(name, tmp_path):
    with zipfile.ZipFile(SAVED / f"v{rrz.VERSION}" / f"{name}.rrz") as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    rng, path, rejected_count = random.Random(name), tmp_path / "changed.rrz", 0
    tree = json.loads(members["result.json"])
    slots = list(iter_slots(tree))
    for _ in range(ROUNDS):
        (node, key), (other, other_key) = rng.sample(slots, 2)
        copied = json.loads(json.dumps(other[other_key]))
        original, node[key] = node[key], rng.choice([copied, copied, None, -1, 2**70, "", [], {}])
        path.write_bytes(build_zip(members | {"result.json": json.dumps(tree).encode()}))
        node[key] = original
        try:
            with warnings.catch_warnings(action="ignore"):
                assert rr.load(path)._repr_html_()
        except rr.InputError:
            rejected_count += 1
    assert rejected_count > ROUNDS / 4
