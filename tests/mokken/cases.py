"""The simulated tables that the tests share."""

from pathlib import Path

import pandas as pd

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures"
ITEMS = [f"i{number}" for number in range(1, 7)]


def load_classrooms():
    """Return 400 pupils in 25 classes, with the columns `ITEMS`."""
    return pd.read_csv(FIXTURE_DIRECTORY / "simulated-classrooms.csv")


def load_unequal_classrooms():
    """Return classes of unequal size, three of them with one pupil."""
    df = load_classrooms()
    return df[df.groupby("classroom").cumcount() < (df["classroom"] - 2).clip(1)]
