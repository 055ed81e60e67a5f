"""By simulation: the size of the bootstrap test for pacing classes, and the coverage of intervals.

python -m benchmarks.pacing_inference [--samples 200]

With 19 draws the test rejects at 5% when the data's statistic is the largest, so its size is that
of a test with 99 draws and five times as many samples can be run.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.stats import t

import jupyter_rr as rr
from jupyter_rr.datasets import simulate_booklet

ONE_CLASS = {"Steady low": 1.0}
THREE_CLASSES = {"Disengaged": 0.12, "Steady low": 0.5, "Steady high": 0.38}


def measure_test_size(n_samples):
    """Print the rejection rates of the test of one class more than the true count."""
    for shares in (ONE_CLASS, THREE_CLASSES):
        n_classes, p_values = len(shares) + 1, np.empty(n_samples)
        for seed in range(n_samples):
            booklet = simulate_booklet(290, shares, seed=seed)
            arguments = booklet.data, booklet.times, booklet.scores
            comparison = rr.compare_pacing(*arguments, n_classes=n_classes, bootstrap=19, seed=seed)
            p_values[seed] = comparison.table["p"].item()
        print(
            f"{n_classes} against a true {len(shares)}, 290 students, {n_samples} samples: "
            f"p <= .05 in {(p_values <= 0.05).mean():.1%}, "
            f"p <= .20 in {(p_values <= 0.2).mean():.1%}, mean p {p_values.mean():.3f}",
            flush=True,
        )


def draw_school_sample(population, class_rows, shares, rng):
    """Return 60 schools of 20 students, which differ in their class shares and weights."""
    rows = []
    for school_counts in rng.multinomial(20, rng.dirichlet(8 * shares, 60)):
        for candidates, count in zip(class_rows, school_counts, strict=True):
            rows.extend(rng.choice(candidates, count))
    return population.iloc[rows].assign(
        school=np.arange(60).repeat(20), weight=rng.lognormal(0, 0.3, 60).repeat(20)
    )


def measure_coverage(n_samples):
    """Print the coverage of 95% intervals for overlapping classes (4 screens, 8 items)."""
    booklet, class_names = simulate_booklet(200_000, THREE_CLASSES, seed=1), list(THREE_CLASSES)
    population, times, scores = booklet.data, booklet.times[:4], booklet.scores[:8]
    # The population is large enough for its statistics to serve as the true values.
    true_means = np.log1p(population[times]).groupby(booklet.truth).mean().loc[class_names]
    true_boy_shares = (population["gender"] == "boy").groupby(booklet.truth).mean()[class_names]
    true_shares = np.array(list(THREE_CLASSES.values()))
    class_rows = [np.flatnonzero(booklet.truth == name) for name in class_names]
    rng, covered = np.random.default_rng(0), defaultdict(list)
    for _ in range(n_samples):
        df = draw_school_sample(population, class_rows, true_shares, rng)
        fit = rr.fit_pacing(
            df, times, scores, n_classes=3, background="gender", weight="weight", cluster="school"
        )
        naive_fit = rr.fit_pacing(df, times, scores, n_classes=3)
        boys = fit.background[fit.background["level"] == "boy"]
        for name, table, column, true_values in [
            ("shares", fit.classes, "share", true_shares),
            ("shares, design ignored", naive_fit.classes, "share", true_shares),
            ("mean log times", fit.trajectories, "mean", true_means.to_numpy().ravel()),
            ("BCH shares", boys, "estimate", true_boy_shares.to_numpy()),
        ]:
            margins = t.ppf(0.975, 59) * table["se"]
            covered[name].extend(np.abs(table[column] - true_values) <= margins)
    for name, indicators in covered.items():
        print(f"95% intervals for {name}, {n_samples} samples: cover {np.mean(indicators):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=200)
    options = parser.parse_args()
    measure_coverage(options.samples)
    measure_test_size(options.samples)
