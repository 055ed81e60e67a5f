"""What `python -m benchmarks` times. A case takes a size, prepares, and returns the call."""

import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyreadstat

import jupyter_rr as rr
from benchmarks.measure import get_peak_megabytes, time_function
from benchmarks.mixed_speed import simulate_crossed_data
from jupyter_rr.results.export import list_exports
from tests.io import timss_files
from tests.ui.explorer_factories import EXPLORER_FACTORIES, measure_state_bytes

CASES = {}
SEED = 4711  # only some block sizes of the package were chosen on these data
ROWS, QUIET = (450, 4_500, 45_000), {"progress": False}
DESIGN = {"weight": "weight", "cluster": "school"}
ROLES = {"correct": "correct", "mode": "mode", "group": "gender", "student": "student"}


class Case(NamedTuple):
    sizes: tuple[int, ...]
    prepare: Callable


def add_case(name, sizes, prepare):
    CASES[name] = Case(sizes, prepare)


def measure_case(name, size):
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        call = CASES[name].prepare(size)
        seconds = time_function(call, 1)[1]
        # A first call pays for imports, which only a short one would show.
        seconds = time_function(call, 2)[1] if seconds < 2 else seconds
    return f"{size:,}: {seconds:.3f} s, {get_peak_megabytes():,.0f} MB"


def measure_payload(explorer_name, size):
    kilobytes = measure_state_bytes(EXPLORER_FACTORIES[explorer_name](size)) / 1e3
    return f"{size:,}: {kilobytes:,.0f} kB, {get_peak_megabytes():,.0f} MB"


def prepare_scale_fit(function, n=4_500, items=10, options=4, **settings):
    dataset = rr.datasets.simulate_scale(n, items, options=options, weight_spread=0.4, seed=SEED)
    return partial(function, dataset.data, dataset.items, **settings)


def prepare_prevalence(n=1_000, groups=5):
    versions = {f"C{j}": "long" if j % 3 == 2 else "short" for j in range(groups)}
    dataset = rr.datasets.simulate_questionnaire(versions, n, seed=SEED)
    return partial(rr.fit_prevalence, dataset.data, dataset.scales, by="country", **DESIGN, **QUIET)


def prepare_pacing(function, n=618, groups=None, **settings):
    dataset = rr.datasets.simulate_booklet(n * (groups or 1), spread=0.15, seed=SEED)
    df = dataset.data.assign(g=np.arange(len(dataset.data)) // n)
    by = {"by": "g"} if groups else {}
    return partial(function, df, dataset.times, dataset.scores, **by, **DESIGN, **QUIET, **settings)


def prepare_likelihood(n=1_595, items=31, dif=False):
    dataset = rr.datasets.simulate_timed_test(n, items, seed=SEED)
    if dif:
        return partial(rr.fit_dif, dataset.data, dataset.scores, "gender", purify=True)
    return partial(
        rr.fit_response_likelihood,
        dataset.data,
        dataset.scores,
        dataset.times,
        "gender",
        threshold=5,
        **QUIET,
    )


def prepare_text_features(n):
    dataset = rr.datasets.text_responses("de", n // 4, SEED)
    arguments = dataset.data, "text", "item", dataset.references, "de"
    return partial(rr.text_features, *arguments, **ROLES, **QUIET)


def prepare_text_models(n):
    features = prepare_text_features(n)
    table = features.args[0].join(features().responses)
    return partial(rr.fit_text_models, table, "item", **ROLES, **QUIET)


def prepare_screening(n):
    dataset = rr.datasets.simulate_questionnaire({"A": "short"}, n, seed=SEED)
    return partial(
        rr.screen, dataset.data, scales=dataset.scales, reverse=dataset.negative, **DESIGN, **QUIET
    )


def prepare_comparison(n=4_500, groups=2):
    screening = prepare_screening(n)
    df = screening.args[0].assign(g=np.arange(n) % groups)
    return partial(rr.compare_results, df, screening(), group="g", **QUIET)


def prepare_read(suffix, n):
    df = rr.datasets.simulate_questionnaire({"A": "short"}, n, seed=SEED).data
    df.attrs, path = {}, Path(f"table{suffix}")
    {
        ".csv": partial(df.to_csv, index=False),
        ".parquet": df.to_parquet,
        ".xlsx": partial(df.to_excel, index=False),
        ".sav": partial(pyreadstat.write_sav, df),
        ".dta": partial(pyreadstat.write_dta, df),
    }[suffix](path)
    return partial(rr.read, path)


def prepare_timss_read(n):
    timss_files.write_questionnaire(Path(), "aaa", [f"BSBG{j:02}" for j in range(88)], n=n)
    return partial(rr.read_timss, ".", **QUIET)


def prepare_reshape(n):
    person, item = np.divmod(np.arange(30 * n), 30)
    df = pd.DataFrame({"person": person, "item": item, "score": (person + item) % 2})
    return partial(rr.to_wide, df, person="person", item="item", values="score")


def prepare_load(n):
    return partial(rr.load, prepare_likelihood(n)().save("fit.rrz"))


def prepare_export(label, n):
    return next(
        export for export in list_exports(prepare_likelihood(n)()) if export.label == label
    ).build


def prepare_explorer(explorer_name, n):
    return lambda: measure_state_bytes(EXPLORER_FACTORIES[explorer_name](n))


def prepare_control_change(explorer_name, control, values, n):
    """Each call moves the control to another value, and returns when the charts are filled."""
    explorer, values = EXPLORER_FACTORIES[explorer_name](n), iter(values)
    assert explorer.result
    return lambda: setattr(getattr(explorer, control), "value", next(values))


for function, settings in {
    rr.fit_random_responders: DESIGN,
    rr.fit_mokken: DESIGN,
    rr.select_scales: DESIGN | QUIET,
    rr.check_item_ordering: {},
}.items():
    call, name = partial(prepare_scale_fit, function, **settings), function.__name__
    add_case(f"{name}, rows", ROWS, call)
    add_case(f"{name}, items", (4, 10, 100), lambda k, call=call: call(items=k))
    add_case(f"{name}, categories", (2, 4, 21), lambda k, call=call: call(options=k))
add_case("fit_prevalence, rows a group", (100, 1_000, 10_000), prepare_prevalence)
add_case("fit_prevalence, groups", (1, 5, 50), lambda k: prepare_prevalence(groups=k))
add_case(
    "position_models, groups", (3, 10, 100), lambda k: prepare_prevalence(300, k)().position_models
)
add_case(
    "fit_mixed, rows",
    ROWS,
    lambda n: partial(
        rr.fit_mixed, "y ~ x + (1|a) + (1 + x|b)", simulate_crossed_data(n, n // 5, 30)
    ),
)
add_case("fit_pacing, rows", (100, 618, 6_180), partial(prepare_pacing, rr.fit_pacing))
add_case("fit_pacing, classes", (2, 4, 10), lambda k: prepare_pacing(rr.fit_pacing, n_classes=k))
add_case(
    "compare_pacing, groups",
    (1, 4, 40),
    lambda k: prepare_pacing(rr.compare_pacing, 618, k, bootstrap=0),
)
add_case(
    "compare_pacing, draws", (2, 19, 190), lambda k: prepare_pacing(rr.compare_pacing, bootstrap=k)
)
add_case("fit_response_likelihood, rows", (160, 1_595, 15_950), prepare_likelihood)
add_case("fit_response_likelihood, items", (5, 31, 310), lambda k: prepare_likelihood(items=k))
add_case("fit_dif, rows", (160, 1_595, 15_950), partial(prepare_likelihood, dif=True))
add_case("text_features, responses", (400, 43_000, 430_000), prepare_text_features)
add_case("fit_text_models, responses", (400, 43_000, 430_000), prepare_text_models)
add_case("screen, rows", ROWS, prepare_screening)
add_case("compare_results, rows", ROWS, prepare_comparison)
add_case("compare_results, groups", (2, 5, 50), lambda k: prepare_comparison(groups=k))
add_case(
    "simulate, samples", (2, 20, 200), lambda k: partial(rr.simulate, "dif", samples=k, **QUIET)
)
for suffix in (".csv", ".parquet", ".xlsx", ".sav", ".dta"):
    add_case(f"read {suffix}, rows", ROWS, partial(prepare_read, suffix))
add_case("read_timss, rows", ROWS, prepare_timss_read)
add_case("to_wide, people", ROWS, prepare_reshape)
add_case("load, rows", ROWS, prepare_load)
for label in (
    "Report (HTML)",
    "Fitted result (.rrz)",
    "Tables (Excel)",
    "Table and methods for a paper (Word)",
    "Persons (CSV)",
    "Persons (SPSS)",
    "Chart: times (PNG)",
):
    add_case(f"export {label}, rows", ROWS, partial(prepare_export, label))
for explorer_name in EXPLORER_FACTORIES:
    add_case(
        f"{explorer_name} explorer opens, rows", ROWS, partial(prepare_explorer, explorer_name)
    )
for explorer_name, control, values in [
    ("prevalence", "min_entropy", (0.5, 0.6, 0.8)),
    ("pacing", "n_classes", (3, 2, 1)),
    ("mokken", "lower_bound", (0.1, 0.4, 0.5)),
    ("likelihood", "threshold", (3, 7, 9)),
    ("text", "cut", (0.1, 0.3, 0.4)),
    ("screening", "false_alarms", (0.02, 0.05, 0.1)),
]:
    add_case(
        f"{explorer_name} explorer {control}, rows",
        ROWS,
        partial(prepare_control_change, explorer_name, control, values),
    )
