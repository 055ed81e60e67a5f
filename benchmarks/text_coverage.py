"""Coverage and size in the text models, on data simulated from the paper's tables A1 and A2.

python -m benchmarks.text_coverage [RUNS]
"""

import sys

import numpy as np
import pandas as pd

import jupyter_rr as rr

#: Fixed effects; and the SDs by school, student and item (intercept, mode, group).
TRUE_PARAMETERS = {
    "pec": ([1.31, 0.44, 0.19, 0.18, 0.05], [0.28, 0.40, 0.22, 0.15, 0.07]),
    "rel": ([0.374, 0.295, 0.034, 0.012, 0.001], [0.084, 0.055, 0.105, 0.088, 0.019]),
}


def simulate_and_fit(rng, n_schools=60, n_items=8, slope_scale=1):
    """Simulate both features of four responses per student, and fit their models."""
    student = np.repeat(np.arange(n_schools * 15), 4)
    item = rng.random((n_schools * 15, n_items)).argsort(axis=1)[:, :4].ravel()
    school = student // 15
    mode, group, correct = school % 2, student % 2, rng.integers(2, size=len(item))
    df = pd.DataFrame({"student": student, "school": school, "item": item})
    df = df.assign(correct=correct, mode=mode, group=group)
    for feature, (beta, sds) in TRUE_PARAMETERS.items():
        eta = np.dot(beta, [np.ones_like(mode), correct, mode, group, mode * group])
        random_terms = (
            (school, 1),
            (student, 1),
            (item, 1),
            (item, mode * slope_scale),
            (item, group * slope_scale),
        )
        for sd, (unit, covariate) in zip(sds, random_terms, strict=True):
            eta += covariate * rng.normal(0, sd, unit.max() + 1)[unit]
        df[feature] = rng.poisson(np.exp(eta)) if feature == "pec" else rng.normal(eta, 0.24)
    roles = ("item", "correct", "mode", "group", "student", "school")
    return rr.fit_text_models(df, *roles, progress=False)


def main(runs="200"):
    rng, runs = np.random.default_rng(0), int(runs)
    # R2 has no closed form here, so its true value is taken from very large samples.
    large_samples = pd.concat(simulate_and_fit(rng, 1_000, 200).table for _ in range(4))
    true_r2 = large_samples.groupby(["feature", "model"])[["r2_marginal", "r2_change"]].mean()
    rows = []
    for _ in range(runs):
        models = simulate_and_fit(rng)
        null_table = simulate_and_fit(rng, slope_scale=0).table.set_index(["feature", "model"])
        table = models.table.set_index(["feature", "model"])
        for feature, (beta, _) in TRUE_PARAMETERS.items():
            fixed = models.fit(feature).fixed
            row = dict((fixed["lower"] <= beta) & (beta <= fixed["upper"]))
            for model in "34":
                estimate, expected = table.loc[feature, model], true_r2.loc[feature, model]
                row[f"R2, model {model}"] = (
                    estimate["r2_lower"] <= expected["r2_marginal"] <= estimate["r2_upper"]
                )
                row[f"R2 change, model {model}"] = (
                    estimate["change_lower"] <= expected["r2_change"] <= estimate["change_upper"]
                )
            for role in ("mode", "group"):
                row[f"size, by-item {role}"] = (
                    null_table.loc[(feature, f"without by-item {role}"), "p"] < 0.05
                )
            rows.append({"feature": feature, **row})
    print(f"Coverage of 95% intervals and size of 5% tests: {runs} runs, 3,600 responses, 8 items")
    print(pd.DataFrame(rows).groupby("feature").mean().T.round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
