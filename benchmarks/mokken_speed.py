"""Mokken scaling against R's mokken, and on 100,000 people by 60 items.

python -m benchmarks.mokken_speed peer    needs R with mokken and jsonlite
python -m benchmarks.mokken_speed large

The peer run uses the SWMDK data that come with R's mokken. Times are CPU seconds on one thread.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import jupyter_rr as rr
from benchmarks.measure import get_peak_megabytes, run_r, time_function

R_SCRIPT = """
suppressMessages(library(mokken)); data(SWMDK)
seconds <- cpu(scales <- aisp(SWMDK[, -1], lowerbound = seq(0, .55, .05), type.z = "WB",
                             test.Hi = TRUE, level.two.var = SWMDK[, 1]))
out <- list(data = SWMDK, seconds = seconds, assignment = unname(unclass(scales)))
"""


def compare_with_r() -> None:
    r_output = run_r(R_SCRIPT, pd.DataFrame({"unused": [0]}))
    df = pd.DataFrame(r_output["data"])
    items = [name for name in df if name.startswith("Item")]
    selection, seconds = time_function(
        lambda: rr.select_scales(df, items, cluster="classId", se_method="koopman"), repeats=5
    )
    print(f"Two-level selection at 12 bounds, {len(df)} people by {len(items)} items")
    print(f"R mokken {r_output['seconds']:.1f} s, jupyter_rr {1000 * seconds:.0f} ms")
    print(f"Ratio {r_output['seconds'] / seconds:.0f}x")
    mismatch_mask = (selection.assignment != np.array(r_output["assignment"])).any()
    print(f"Bounds at which the scales differ: {mismatch_mask.index[mismatch_mask].tolist()}")


def simulate_responses(
    trait_count: int, person_count: int = 100_000, item_count: int = 60
) -> pd.DataFrame:
    """Simulate five-point items of very mixed quality, so that every bound gives other scales."""
    rng = np.random.default_rng(trait_count)
    school = rng.integers(0, person_count // 25, person_count)
    traits = 0.9 * rng.normal(size=(trait_count, person_count))
    traits += 0.45 * rng.normal(size=person_count)[school]
    columns = {
        f"q{item}": np.digitize(
            rng.uniform(0.2, 1.8) * traits[item % trait_count]
            + rng.normal(rng.normal(0, 0.5), 1, person_count),
            [-1.8, -0.6, 0.6, 1.8],
        )
        for item in range(item_count)
    }
    return pd.DataFrame({**columns, "school": school})


def measure_large_sample() -> None:
    for trait_count in (1, 4):
        df = simulate_responses(trait_count)
        items = df.columns.drop("school")
        calls = {
            "fit_mokken": {"cluster": "school"},
            "select_scales": {"cluster": "school", "progress": False},
            "check_item_ordering": {},
        }
        print(f"100,000 people by 60 items in 4,000 clusters, {trait_count} trait(s)")
        for name, arguments in calls.items():
            call = partial(getattr(rr, name), df, items, **arguments)
            _, seconds = time_function(call, repeats=1)
            print(f"  {name}: {seconds:.1f} s")
    print(f"Peak memory of the process: {get_peak_megabytes():.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["peer", "large"])
    {"peer": compare_with_r, "large": measure_large_sample}[parser.parse_args().part]()
