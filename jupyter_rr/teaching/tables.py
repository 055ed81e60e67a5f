"""The coverage of the simulated intervals, by sample and by quantity."""

import pandas as pd


def add_coverage(samples: pd.DataFrame) -> pd.DataFrame:
    """Add whether each sample has an interval and a truth, and whether the interval covers it."""
    truth, lower, upper = samples["truth"], samples["lower"], samples["upper"]
    return samples.assign(
        has_coverage=truth.notna() & lower.notna(), covers_truth=(lower <= truth) & (truth <= upper)
    )


def summarize_samples(samples: pd.DataFrame) -> pd.DataFrame:
    """Return, by quantity, the truth, the estimates' mean and range, and the coverage counts."""
    by_quantity = add_coverage(samples).groupby("quantity", sort=False)
    return by_quantity.agg(
        truth=("truth", "mean"),
        mean=("estimate", "mean"),
        least=("estimate", "min"),
        most=("estimate", "max"),
        intervals=("has_coverage", "sum"),
        hold_truth=("covers_truth", "sum"),
    )
