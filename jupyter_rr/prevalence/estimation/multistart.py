"""The search for the global maximum of the two-class mixture, from several starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jupyter_rr.prevalence.estimation.mixture import MixtureModel, Solution, select_best_solution
from jupyter_rr.stats.arrays import Floats

_MIN_STARTS = 3
_MAX_STARTS = 12
_LOGLIK_TOLERANCE = 0.05  # two starts this close have reached the same solution
# Below this gain in log-likelihood, the verdict can depend on the graded model's local maximum.
_DECISIVE_LOGLIK_GAIN = 25.0


@dataclass(frozen=True)
class MultistartResult:
    """The best mixture, the best model without random responders, and the counts of starts."""

    best: Solution
    graded: Solution
    start_count: int
    starts_at_best: int


def run_multistart(
    model: MixtureModel, seed: int, adaptive_slopes: Floats | None = None
) -> MultistartResult:
    """Fit `model` from several starts, and add starts until enough of them agree.

    `adaptive_slopes` are the starting slopes under adaptive item selection, where neither the
    items' correlations nor their margins give valid starting values.
    """
    rng = np.random.default_rng(seed)

    def build_item_start(slopes: Floats | None) -> Floats:
        start = model.layout.compute_start_values(model.ranked_patterns, model.weights, slopes)
        return start if adaptive_slopes is None else model.fit_intercepts(start)

    first_start = build_item_start(adaptive_slopes)
    best = model.maximize_likelihood(np.append(first_start, 0.1))
    solutions = [best]
    while len(solutions) < _MAX_STARTS and _count_starts_at(best, solutions) < _MIN_STARTS:
        slopes, share = _perturb_start(first_start[model.layout.slope_indices], len(solutions), rng)
        solution = model.maximize_likelihood(
            np.append(build_item_start(slopes), share), known_optimum=best
        )
        solutions.append(solution)
        best = select_best_solution(best, solution)

    graded = model.fit_constrained(np.append(first_start, 0), index=-1, share=0)
    loglik_gain = best.point.loglik - graded.point.loglik
    if len(solutions) > _MIN_STARTS or loglik_gain < _DECISIVE_LOGLIK_GAIN:
        # The graded model has local maxima too, and a poor one would overstate the evidence.
        graded = select_best_solution(graded, model.fit_constrained(best.x, index=-1, share=0))
    if graded.point.loglik > best.point.loglik + _LOGLIK_TOLERANCE:
        solutions.append(model.maximize_likelihood(graded.x))

    best = model.refine_optimum(select_best_solution(*solutions, graded))
    return MultistartResult(
        best=best,
        graded=graded if best.x[-1] else best,
        start_count=len(solutions),
        starts_at_best=_count_starts_at(best, solutions),
    )


def _perturb_start(
    slopes: Floats, start_index: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Draw starting slopes near `slopes`, and a random share that is alternately low and high."""
    perturbed = slopes * rng.lognormal(0, 0.3, len(slopes))
    if start_index >= _MIN_STARTS:
        perturbed *= rng.choice([-1, 1], len(slopes), p=[0.2, 0.8])
    share = rng.uniform(0.01, 0.04) if start_index % 2 else rng.uniform(0.2, 0.5)
    return np.clip(perturbed, -6, 6), share


def _count_starts_at(best: Solution, solutions: Sequence[Solution]) -> int:
    """Count the `solutions` that reach the log-likelihood of `best`."""
    threshold = best.point.loglik - _LOGLIK_TOLERANCE
    return sum(solution.point.loglik > threshold for solution in solutions)
