"""Mixed models against lme4 on simulated designs of many shapes, singular ones included.

Run ``python -m benchmarks.mixed_accuracy [replicates]``. It needs R with lme4.
"""

import json
import sys
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

import jupyter_rr as rr
from benchmarks.measure import run_r


class Design(NamedTuple):
    family: str
    formula: str
    row_count: int
    a_level_count: int
    b_level_count: int
    sds: tuple[float, float, float]  # of a's intercept, a's slope and b's intercept


DESIGNS = {
    "unbalanced": Design("gaussian", "y ~ x*f + (1 + x|a) + (1|b)", 600, 40, 12, (1, 0.5, 0.7)),
    "crossed slopes": Design(
        "gaussian", "y ~ x + (1 + x|a) + (1 + x|b)", 900, 60, 30, (1, 0.4, 0.5)
    ),
    "nested slopes": Design("gaussian", "y ~ x + (1 + x|a/f) + (1|b)", 900, 30, 8, (1, 0.4, 0.5)),
    "uncorrelated": Design("gaussian", "y ~ 0 + f + x + (x||a) + (1|a:f)", 500, 25, 5, (1, 0.4, 0)),
    "singular": Design("gaussian", "y ~ x + (1 + x + z|a) + (1|b)", 200, 8, 6, (0.3, 0, 0)),
    "tiny": Design("gaussian", "y ~ x + (1 + x|a) + (1|b)", 30, 5, 4, (0.5, 0.3, 0.3)),
    "large SDs": Design("gaussian", "y ~ x + (1|a) + (1|b)", 400, 30, 10, (100, 0, 20)),
    "binary": Design("binomial", "y ~ x + f + (1|a) + (1|b)", 1200, 200, 15, (1.5, 0, 0.8)),
    "binary slopes": Design("binomial", "y ~ x + (1 + x|a)", 500, 20, 5, (1, 0.3, 0)),
    "trials": Design("binomial", "cbind(y, 8 - y) ~ x + (1|a) + (1|b)", 300, 30, 8, (1, 0, 0.2)),
    "counts": Design("poisson", "y ~ x + offset(z) + (1 + x|a) + (1|b)", 500, 30, 8, (0.8, 0.2, 0)),
}

R_SCRIPT = """
suppressMessages(library(lme4))
designs <- jsonlite::fromJSON('%s')
tight <- glmerControl(optimizer = "bobyqa", tolPwrss = 1e-13, calc.derivs = TRUE)
out <- lapply(split(d, d$set), function(s) suppressWarnings(suppressMessages({
  design <- designs[[s$design[1]]]
  f <- as.formula(design[2])
  m <- if (design[1] == "gaussian") lmer(f, s) else glmer(f, s, design[1], control = tight)
  v <- vcov(m, use.hessian = design[1] != "gaussian" && !is.null(m@optinfo$derivs))
  list(loglik = c(logLik(m)), beta = unname(fixef(m)), se = unname(sqrt(diag(as.matrix(v)))))
})))
"""


def simulate_data(design, seed):
    """Simulate one data set, with very unequal level sizes."""
    rng, row_count = np.random.default_rng(seed), design.row_count
    level_counts = design.a_level_count, design.b_level_count
    a, b = (
        rng.choice(count, row_count, p=rng.dirichlet(np.full(count, 2))) for count in level_counts
    )
    x, z = rng.normal(1, 1, row_count), rng.normal(0, 0.5, row_count)
    f = rng.integers(3, size=row_count)
    a_intercepts, a_slopes, b_intercepts = (
        rng.normal(0, sd, max(level_counts)) for sd in design.sds
    )
    eta = 0.3 * x - 0.2 * f + a_intercepts[a] + a_slopes[a] * x + b_intercepts[b]
    if design.family == "gaussian":
        y = eta + rng.normal(size=row_count)
    elif design.family == "poisson":
        y = rng.poisson(np.exp(eta + z))
    else:
        y = rng.binomial(8 if "cbind" in design.formula else 1, 1 / (1 + np.exp(-eta)))
    return pd.DataFrame({"y": y, "x": x, "z": z, "f": np.array(list("pqr"))[f], "a": a, "b": b})


def compare_with_reference(model, reference):
    """Compare the log-likelihoods and, where those agree, the estimates and standard errors."""
    loglik_difference = model.loglik - reference["loglik"]
    beta_difference = se_difference = np.nan
    if abs(loglik_difference) < 1e-3:
        estimates, standard_errors = model.fixed["estimate"], model.fixed["se"]
        beta_difference = np.abs((estimates - reference["beta"]) / standard_errors).max()
        # At a singular fit, glmer's standard errors treat the variances as known.
        if model.family == "gaussian" or not model.singular:
            se_difference = np.abs(standard_errors / reference["se"] - 1).max()
    return {
        "loglik": loglik_difference,
        "beta": beta_difference,
        "se": se_difference,
        "singular": model.singular,
        "converged": model.converged,
    }


def main(replicate_count=10):
    cases = list(product(DESIGNS, range(replicate_count)))
    frames = [
        simulate_data(DESIGNS[name], seed).assign(design=name, set=index)
        for index, (name, seed) in enumerate(cases)
    ]
    models = {name: [design.family, design.formula] for name, design in DESIGNS.items()}
    references = run_r(R_SCRIPT % json.dumps(models), pd.concat(frames))
    rows = []
    for index, (name, _) in enumerate(cases):
        model = rr.fit_mixed(DESIGNS[name].formula, frames[index], DESIGNS[name].family)
        rows.append({"design": name, **compare_with_reference(model, references[str(index)])})
    print("Log-likelihood minus lme4's; where they agree, the largest differences in SEs")
    rows_by_design = pd.DataFrame(rows).groupby("design", sort=False)
    summary = rows_by_design.agg(
        min_loglik=("loglik", "min"),
        max_loglik=("loglik", "max"),
        beta=("beta", "max"),
        se=("se", "max"),
        singular=("singular", "sum"),
        converged=("converged", "sum"),
    )
    print(summary.round(4).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
