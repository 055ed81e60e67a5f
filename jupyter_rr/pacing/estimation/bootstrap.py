"""The bootstrapped likelihood-ratio test of one more class (McLachlan, 1987)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from jupyter_rr.pacing.estimation.mixture import Parameters, Responses
from jupyter_rr.pacing.estimation.search import BeamSearch, SearchOptions
from jupyter_rr.stats.arrays import Floats

#: The number of starts for a draw, relative to that for a fit.
_SEARCH_EFFORT = 0.2


def simulate_responses(model: Parameters, template: Responses, rng: Generator) -> Responses:
    """Draw responses from `model`, with the missing cells and weights of `template`."""
    labels = rng.choice(len(model.shares), len(template.weights), p=model.shares)
    log_times = rng.normal(model.means[labels], np.sqrt(model.variances)[labels])
    # Every item's probabilities sum to 1, so item j covers the interval from j to j + 1.
    uniforms = rng.random(template.scores.shape) + np.arange(len(template.category_counts))
    categories = np.empty_like(template.scores)
    for label, cumulative in enumerate(model.probabilities.cumsum(axis=1)):
        categories[labels == label] = np.searchsorted(cumulative, uniforms[labels == label])
    scores = np.clip(categories - template.category_offsets, 0, template.category_counts - 1)
    return replace(
        template,
        log_times=np.where(np.isnan(template.log_times), np.nan, log_times),
        scores=np.where(template.scores < 0, -1, scores),
    )


def fit_null_models(
    data: Responses, max_classes: int, options: SearchOptions
) -> dict[int, list[Floats]]:
    """Return the null model for each count up to `max_classes` that has a solution.

    A model is the fields of its `Parameters` as a list, which a checkpoint can store.
    """
    solutions = BeamSearch(data, options).iter_solutions(max_classes)
    return {
        n_classes: list(solution.parameters)
        for n_classes, solution in enumerate(solutions, 1)
        if solution is not None
    }


def compute_lr_statistic(
    data: Responses, null_model: Sequence[Floats], draw_index: int, options: SearchOptions
) -> float:
    """Return the likelihood-ratio statistic for one more class than `null_model` has.

    Draw 0 is the observed `data`, which are searched with the same effort as the simulated draws.
    """
    # Memory layout affects rounding, and differs for a model that is read from a checkpoint.
    model = Parameters(*map(np.ascontiguousarray, null_model))
    rng = np.random.default_rng([options.seed, len(model.shares), draw_index, 1])
    with np.errstate(divide="raise", over="raise", invalid="raise"):
        sample = simulate_responses(model, data, rng) if draw_index else data
        posterior, _ = model.compute_posterior(sample)
        return 2 * BeamSearch(sample, options, _SEARCH_EFFORT).compute_loglik_gain(posterior, rng)


def compute_p_value(observed: float, simulated: Floats) -> tuple[float, int]:
    """Return the p-value of `observed`, and the number of `simulated` statistics not NaN."""
    valid = simulated[~np.isnan(simulated)]
    if np.isnan(observed) or not len(valid):
        return np.nan, len(valid)
    return float((np.count_nonzero(valid >= observed) + 1) / (len(valid) + 1)), len(valid)
