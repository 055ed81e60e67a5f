"""Pacing classes against StepMix with 40 starts, the bootstrap test's time, and peak memory.

python -m benchmarks.pacing_speed [--large]   (needs: pip install stepmix)

CPU time on one thread. StepMix has no variances that are equal across classes, so both fit free
ones. It gets its fastest model for each column (binary for 0/1 items) and its default tolerance.
Our time is the whole call: input checks, all smaller counts, standard errors and tables.
"""

import argparse
import statistics
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import jupyter_rr as rr
from benchmarks.measure import get_peak_megabytes, time_function
from jupyter_rr.datasets import simulate_booklet
from jupyter_rr.stats.parallel import limit_blas_threads

PISA_PATH = Path(__file__).parents[2] / "shared" / "data" / "pisa2018-times.csv"
# No speeded class: its exact zeros would collapse StepMix's variances, which have no floor.
SHARES = {"Very disengaged": 0.04, "Disengaged": 0.1, "Steady low": 0.5, "Steady high": 0.36}


def fit_stepmix(df, times, scores, n_classes):
    """Return the log-likelihood and the smallest class size of StepMix's fit."""
    from stepmix.stepmix import StepMix

    binary = [name for name in scores if df[name].max() == 1]
    categorical = [name for name in scores if name not in binary]
    blocks = {"gaussian_diag": times, "binary": binary, "categorical": categorical}
    measurement = {
        name: {"model": name, "n_columns": len(columns)}
        for name, columns in blocks.items()
        if columns
    }
    features = np.column_stack([np.log1p(df[times]), df[binary + categorical]])
    model = StepMix(
        n_classes, measurement=measurement, n_init=40, random_state=0, verbose=0, progress_bar=0
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(features)
    class_sizes = np.bincount(model.predict(features), minlength=n_classes)
    return model.score(features) * len(features), class_sizes.min()


def iter_cases():
    """Yield the name, table, time columns, score columns and class count of each case."""
    if PISA_PATH.exists():
        df = pd.read_csv(PISA_PATH)
        times, scores = (list(df.filter(like=prefix)) for prefix in ("RT_", "y_"))
        for n_classes in (2, 3, 5):
            yield "PISA 2018, 500 x 24", df, times, scores, n_classes
        yield "PISA 2018, times alone", df, times, [], 4
    for row_count, class_counts in ((290, (2, 5)), (618, (2, 3, 4, 5, 6)), (5_000, (4,))):
        booklet = simulate_booklet(row_count, SHARES, spread=0.15, seed=row_count)
        name = f"simulated, {row_count:,} x 59"
        for n_classes in class_counts:
            yield name, booklet.data, booklet.times, booklet.scores, n_classes


def compare_with_stepmix():
    speedups = []
    for name, df, times, scores, n_classes in iter_cases():
        fit = partial(rr.fit_pacing, df, times, scores, n_classes=n_classes, progress=False)
        result, seconds = time_function(partial(fit, variances="free"))
        (stepmix_loglik, smallest_size), stepmix_seconds = time_function(
            partial(fit_stepmix, df, times, scores, n_classes), 1
        )
        _, equal_seconds = time_function(fit)
        speedups.append(stepmix_seconds / seconds)
        print(
            f"{name}, {n_classes} classes: {seconds:.3f} s (equal variances {equal_seconds:.3f}), "
            f"StepMix {stepmix_seconds:.2f} s, {speedups[-1]:.1f}x; log-likelihood "
            f"{result.loglik - stepmix_loglik:+.3f} (its smallest class {smallest_size})",
            flush=True,
        )
    print(f"Ratio: minimum {min(speedups):.1f}, median {statistics.median(speedups):.1f}")


def time_comparisons():
    booklet = simulate_booklet(spread=0.15)
    compare = partial(
        rr.compare_pacing, booklet.data, booklet.times, booklet.scores, progress=False
    )
    for name, class_counts, n_draws in [
        ("1 to 6 classes", range(1, 7), 0),
        ("99 draws", range(2, 6), 99),
    ]:
        _, seconds = time_function(partial(compare, n_classes=class_counts, bootstrap=n_draws), 1)
        print(f"618 x 59, {name}: {seconds:.2f} s")


def time_large_sample():
    booklet = simulate_booklet(50_000, spread=0.15)
    settings = {"bootstrap": 0, "weight": "weight", "cluster": "school", "progress": False}
    compare = partial(rr.compare_pacing, booklet.data, booklet.times, booklet.scores, **settings)
    _, seconds = time_function(compare, 1)
    print(f"50,000 x 59, 1 to 5 classes: {seconds:.1f} s, peak {get_peak_megabytes():.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="50,000 students instead")
    options = parser.parse_args()
    with limit_blas_threads():
        if options.large:
            time_large_sample()
        else:
            compare_with_stepmix()
            time_comparisons()
