"""Mixed models against lme4, glmmTMB and mixedlm: CPU seconds on one thread, with standard errors.

Run ``python -m benchmarks.mixed_speed [--slow]``. It needs R with lme4 and glmmTMB. mixedlm is
timed if $MIXEDLM_PYTHON names a Python that has it. ``--slow`` adds the Poisson fits of lme4 and
mixedlm, which take minutes.
"""

import argparse
import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import jupyter_rr as rr
from benchmarks.measure import ONE_THREAD, get_peak_megabytes, run_r, time_function

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "tests" / "fixtures"
MODEL_4 = "correct + round*girl + (1|student) + (1|school) + (1 + round + girl|item)"
TIMEOUT_SECONDS = 300

R_CALLS = {
    ("lme4", "gaussian"): "lme4::lmer(f, d)",
    ("lme4", "poisson"): "lme4::glmer(f, d, poisson)",
    ("glmmTMB", "gaussian"): "glmmTMB::glmmTMB(f, d, REML = TRUE)",
    ("glmmTMB", "poisson"): "glmmTMB::glmmTMB(f, d, poisson)",
}
MIXEDLM_SCRIPT = """
import json, sys, time, mixedlm, pandas
formula, family, df = sys.argv[1], sys.argv[2], pandas.read_csv(sys.argv[3])
start = time.process_time()
if family == "gaussian":
    fit = mixedlm.lmer(formula, df)
else:
    fit = mixedlm.glmer(formula, df, mixedlm.families.Poisson())
fit.vcov()
seconds, loglik = time.process_time() - start, fit.logLik()
print(json.dumps({"seconds": seconds, "loglik": float(getattr(loglik, "value", loglik))}))
"""


def time_peer(name, formula, df, family):
    """Return a peer's seconds and log-likelihood; None if it is not installed or times out."""
    if name != "mixedlm":
        script = f"""suppressWarnings(loadNamespace("{name}")); f <- {formula}
            seconds <- cpu({{m <- {R_CALLS[name, family]}; vcov(m)}})
            out <- list(seconds = seconds, loglik = c(logLik(m)))"""
        return run_r(script, df)
    if not (python := os.environ.get("MIXEDLM_PYTHON")):
        return None
    with tempfile.TemporaryDirectory() as directory:
        df.to_csv(path := Path(directory, "d.csv"), index=False)
        command = [python, "-c", MIXEDLM_SCRIPT, formula, family, path]
        env = os.environ | ONE_THREAD | {"RAYON_NUM_THREADS": "1"}
        try:
            return json.loads(subprocess.check_output(command, env=env, timeout=TIMEOUT_SECONDS))
        except subprocess.TimeoutExpired:
            return None


def compare_speed(title, formula, df, family, peers):
    model, seconds = time_function(partial(rr.fit_mixed, formula, df, family))
    print(
        f"{title}: {seconds:.2f} s, log-likelihood {model.loglik:.3f}, "
        f"{get_peak_megabytes():.0f} MB"
    )
    for name in peers:
        if (timing := time_peer(name, formula, df, family)) is None:
            print(f"  {name}: not installed, or timed out after {TIMEOUT_SECONDS} s")
            continue
        loglik_difference, ratio = timing["loglik"] - model.loglik, timing["seconds"] / seconds
        speed = f"{timing['seconds']:.1f} s ({ratio:.1f}x)"
        print(f"  {name}: {speed}, log-likelihood {loglik_difference:+.3f}")


def simulate_crossed_data(row_count=60_000, person_count=3_000, item_count=1_000):
    rng = np.random.default_rng(0)
    a, b = rng.integers(person_count, size=row_count), rng.integers(item_count, size=row_count)
    x = rng.normal(size=row_count)
    y = 0.3 * x + rng.normal(0, 0.6, person_count)[a] + rng.normal(0, 0.4, item_count)[b]
    return pd.DataFrame({"y": y + rng.normal(size=row_count), "x": x, "a": a, "b": b})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slow", action="store_true")
    all_peers = ["glmmTMB", "lme4", "mixedlm"]
    poisson_peers = all_peers if parser.parse_args().slow else ["glmmTMB"]
    features = pd.read_csv(FIXTURE_DIRECTORY / "simulated-text-features.csv.gz")
    compare_speed("Model 4, Gaussian", f"rel ~ {MODEL_4}", features, "gaussian", all_peers)
    compare_speed("Model 4, Poisson", f"pec ~ {MODEL_4}", features, "poisson", poisson_peers)
    compare_speed(
        "3,000 by 1,000 levels",
        "y ~ x + (1|a) + (1|b)",
        simulate_crossed_data(),
        "gaussian",
        ["lme4"],
    )

    versions = {f"Country {index}": "long" if index < 11 else "short" for index in range(40)}
    example = rr.datasets.simulate_questionnaire(versions, n=200)
    study = rr.fit_prevalence(example.data, example.scales, by="country", progress=False)
    result, seconds = time_function(partial(study.position_models, include_failed=True))
    print(f"{len(result.models)} position models on {len(result.cells)} cells: {seconds:.2f} s")


if __name__ == "__main__":
    main()
