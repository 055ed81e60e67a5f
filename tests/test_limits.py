"""Past a stated limit, the refusal is quick and clear. The cases run under resource limits."""

import json
import os
import re
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import jupyter_rr as rr

MAX_MEMORY_BYTES, MAX_CPU_SECONDS = 1_500_000_000, 10
ZEROS = bytes(10_000_000)


def read_sparse(name, size):
    with Path(name).open("wb") as file:
        file.truncate(size)
    try:
        return rr.read(name)
    finally:
        Path(name).unlink()


def read_oversized_gzip():
    Path("a.csv.gz").write_bytes(zlib.compress(ZEROS, wbits=31) * 500)
    return rr.read("a.csv.gz")


def read_workbook_with_distant_cell():
    with xlsxwriter.Workbook("a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", ["x", 1, 2])
        sheet.write("XFD1048576", "stray")
    return rr.read("a.xlsx")


def load_oversized_result():
    with zipfile.ZipFile("a.rrz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", '{"format": "jupyter_rr result", "version": 1}')
        archive.writestr("tables.bin", "")
        with archive.open("result.json", "w") as member:
            for _ in range(11):
                member.write(ZEROS)
    return rr.load("a.rrz")


def make_table(rows, columns, codes=4):
    values = np.random.default_rng(0).integers(1, codes + 1, (rows, columns))
    return pd.DataFrame(values).add_prefix("x")


def fit_all_columns(function, rows, columns, codes=4, **settings):
    df = make_table(rows, columns, codes)
    return function(df, list(df), **settings)


def fit_formula(terms, columns=40):
    return rr.fit_mixed(f"x0 ~ {terms} + (1 | x1)", make_table(200, columns))


def fit_booklet(function, **settings):
    booklet = rr.datasets.simulate_booklet(100)
    return function(booklet.data, booklet.times, booklet.scores, **settings)


def score_text(answer, **settings):
    df = pd.DataFrame({"text": [answer, "a cat"], "item": "a"})
    return rr.text_features(df, "text", "item", {"a": ["the cat"]}, "en", **settings)


def fit_many_groups():
    df = make_table(50_000, 4).assign(group=range(50_000))
    return rr.fit_prevalence(df, {"Scale": list(df)[:4]}, by="group")


SUM = " + ".join(f"x{i}" for i in range(2, 40))
CASES = {
    "a large file": (lambda: read_sparse("a.sav", 10**9 + 1), "1,000 MB"),
    "a large text file": (lambda: read_sparse("a.csv", 2 * 10**8 + 1), "200 MB"),
    "a file that unpacks large": (read_oversized_gzip, "200 MB"),
    "a far cell in a workbook": (read_workbook_with_distant_cell, "100 million cells"),
    "a saved result that unpacks large": (load_oversized_result, "100,000,000"),
    "a long formula": (lambda: fit_formula(" + ".join(["x2"] * 10**6)), "5,000"),
    "a formula that expands": (lambda: fit_formula(f"({SUM})^4"), "500"),
    "a formula that multiplies": (lambda: fit_formula(SUM.replace("+", "*")), "500"),
    "categories": (
        lambda: fit_all_columns(rr.fit_random_responders, 5_000, 4, 10**9),
        "categor|code",
    ),
    "declared categories": (
        lambda: fit_all_columns(rr.fit_mokken, 100, 4, categories=range(10**6)),
        "21",
    ),
    "missing codes": (
        lambda: fit_all_columns(rr.fit_mokken, 100, 4, missing=range(9, 10**12)),
        "10,000",
    ),
    "missing times": (lambda: fit_booklet(rr.fit_pacing, missing=range(999, 10**12)), "10,000"),
    "an endless list": (lambda: rr.fit_mokken(make_table(100, 4), range(10**12)), "5,000,000"),
    "items": (lambda: fit_all_columns(rr.fit_random_responders, 100, 5_000), "500"),
    "items to scale": (lambda: fit_all_columns(rr.select_scales, 100, 450), "200"),
    "lower bounds": (
        lambda: fit_all_columns(rr.select_scales, 100, 4, lower_bounds=np.linspace(0, 0.5, 10**6)),
        "100",
    ),
    "groups": (fit_many_groups, "2,000"),
    "classes": (lambda: fit_booklet(rr.fit_pacing, n_classes=10**9), "10"),
    "class counts": (lambda: fit_booklet(rr.compare_pacing, n_classes=range(1, 10**12)), "10"),
    "draws": (lambda: fit_booklet(rr.compare_pacing, bootstrap=10**9), "9,?999"),
    "a long response": (lambda: score_text("word " * 10**7), "100,000"),
    "simulated people": (lambda: rr.datasets.simulate_scale(10**12), "5,?000,?000"),
}


def describe_outcome(call):
    import resource

    usage = resource.getrusage(resource.RUSAGE_SELF)
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(
        resource.RLIMIT_CPU, (int(usage.ru_utime + usage.ru_stime) + MAX_CPU_SECONDS, -1)
    )
    try:
        call()
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:1000]}"
    return "accepted"


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces the cap on memory.")
    directory = tmp_path_factory.mktemp("limits")
    # The cap counts what is reserved: 1 GB by Arrow's own allocator, and a buffer per BLAS thread.
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, __file__]
    process = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True
    )
    return dict(map(json.loads, process.stdout.splitlines()))


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_under_the_caps(case, outcomes):
    outcome = outcomes.get(case, "killed at the cap")
    assert re.match(rf"InputError: .*({CASES[case][1]})", outcome, re.DOTALL), outcome


@pytest.mark.parametrize("fit", [rr.fit_mokken, rr.fit_random_responders])
@pytest.mark.parametrize(("setting", "values"), [("missing", [5]), ("categories", [1, 2, 3, 4])])
def test_iterator_as_setting_is_refused(fit, setting, values):
    with pytest.raises(rr.InputError, match=f"{setting}= got an iterator"):
        fit_all_columns(fit, 300, 4, **{setting: iter(values)})


if __name__ == "__main__":
    for case, (call, _) in CASES.items():
        print(json.dumps([case, describe_outcome(call)]), flush=True)
