"""Coverage, false alarms and power by simulation, and what the paper's correlations show.

Run from the repository: python -m benchmarks.likelihood_accuracy [draws]
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd

import jupyter_rr as rr
from jupyter_rr.datasets import simulate_timed_test

NO_EFFECTS = {"guessers": 0, "dif_items": 0, "time_gap": 0, "time_on_ability": 0}


def fit_test(test, df=None, **settings):
    df = test.data if df is None else df
    return rr.fit_response_likelihood(
        df, test.scores, test.times, "gender", focal="girl", progress=False, **settings
    )


def report_correlations(draw_count):
    cases = {
        "time depends on nothing": {},
        "abler people are slower": {"time_on_ability": 0.15},
        "abler people are faster": {"time_on_ability": -0.15},
        "6% guess, nothing else": {"guessers": 0.06},
    }
    print("352 x 32: r against difficulty (mean, middle 95%); p < .05 for an r; for the trend")
    for name, case in cases.items():
        fits = [
            fit_test(simulate_timed_test(352, 32, **NO_EFFECTS | case, seed=seed))
            for seed in range(draw_count)
        ]
        trend = [result.relations.loc["r against difficulty", "r"] for result in fits]
        item_rejection_rate = np.mean([result.items["r_p"] < 0.05 for result in fits])
        trend_rejection_rate = np.mean(
            [result.relations.loc["r against difficulty", "p"] < 0.05 for result in fits]
        )
        interval = np.quantile(trend, [0.025, 0.975]).round(2)
        print(
            f"  {name}: {np.mean(trend):.2f} {interval}; "
            f"{item_rejection_rate:.1%}; {trend_rejection_rate:.1%}"
        )


def report_coverage(draw_count):
    """Sample from one large population, whose correlations are the true values of r."""
    test = simulate_timed_test(
        100_000, 20, **NO_EFFECTS | {"time_on_ability": 0.15}, partial_credit=3
    )
    truth, rng = fit_test(test).items, np.random.default_rng(1)
    for name, design in {"simple": {}, "weighted": {"weight": "w", "cluster": "school"}}.items():
        outcomes = defaultdict(list)
        for _ in range(draw_count):
            df = test.data.sample(800, random_state=rng)
            school = np.arange(800) // 16
            result = fit_test(
                test, df.assign(school=school, w=rng.lognormal(0, 0.5, 50)[school]), **design
            )
            items = result.items
            for key in "ab":
                z = (items[key] - test.items[key]) / items[f"{key}_se"]
                outcomes[f"{key} covered"].extend(z.abs() < 1.96)
            outcomes["r covered"] += [*truth["r"].between(items["r_lower"], items["r_upper"])]
            outcomes["group tests rejected"] += list(result.tests["p"] < 0.05)
            dif = result.dif.items.dropna(subset="delta")
            outcomes["delta covered"] += list(dif["delta_lower"] * dif["delta_upper"] < 0)
            outcomes["DIF flagged"] += [*result.dif.items["flagged"]]
        print(
            f"800 x 20, {name}:",
            ", ".join(f"{key} {np.mean(values):.1%}" for key, values in outcomes.items()),
        )


def report_dif(draw_count):
    cases = {
        "no DIF": ({"dif_items": 0}, 0, {}),
        "no DIF, groups 0.5 SD apart": ({"dif_items": 0, "impact": 0.5}, 0, {}),
        "no DIF, groups 1 SD apart": ({"dif_items": 0, "impact": 1}, 0, {}),
        "no DIF, 1 SD apart, on ability": ({"dif_items": 0, "impact": 1}, 0, {"match": "ability"}),
        "no DIF, 0.5 SD apart, 20% blank": ({"dif_items": 0, "impact": 0.5}, 0.2, {}),
        "3 items 0.7 SD off, purified": ({}, 0, {"purify": True}),
    }
    print("1,595 x 31: flagged among the items without DIF; among those with it")
    for name, (case, blank, settings) in cases.items():
        flags = []
        for seed in range(draw_count):
            test = simulate_timed_test(guessers=0, seed=seed, **case)
            scores = test.data[test.scores]
            df = scores.mask(np.random.default_rng([seed, 1]).random(scores.shape) < blank)
            result = rr.fit_dif(df.join(test.data["gender"]), test.scores, "gender", **settings)
            flags.append(result.items["flagged"].set_axis(test.items["dif"] != 0))
        rates = pd.concat(flags).groupby(level=0).mean()
        print(f"  {name}:", "; ".join(f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    for report in (report_correlations, report_coverage, report_dif):
        report(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
