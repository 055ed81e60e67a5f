"""Simulated adaptive tests."""

import numpy as np

from jupyter_rr.stats.graded import simulate_graded_answers


def simulate_adaptive_test(
    seed, row_count=2000, item_count=60, length=20, category_count=2, miskeyed=(), start_sd=0.0
):
    """Return (codes, trait). Each row gets the unused item nearest its running EAP estimate.

    The items in ``miskeyed`` are scored in reverse, also for the running estimate.
    """
    rng = np.random.default_rng(seed)
    slopes, difficulties = rng.uniform(0.8, 2, item_count), rng.normal(size=item_count)
    offsets = 0.8 * (np.arange(category_count - 1) - (category_count - 2) / 2)
    intercepts = -slopes[:, None] * (difficulties[:, None] + offsets)
    trait = rng.normal(size=row_count)
    complete = simulate_graded_answers(slopes, intercepts, trait, rng)
    complete[:, list(miskeyed)] = category_count - 1 - complete[:, list(miskeyed)]
    nodes = np.linspace(-4, 4, 41)
    step_probabilities = 1 / (1 + np.exp(-(slopes[:, None, None] * nodes + intercepts[:, :, None])))
    probabilities = -np.diff(step_probabilities, axis=1, prepend=1, append=0)
    posterior = np.tile(np.exp(-(nodes**2) / 2), (row_count, 1))
    codes, rows = np.full(complete.shape, -1), np.arange(row_count)
    estimate = rng.normal(0, start_sd, row_count)
    for _ in range(length):
        items = np.where(codes < 0, np.abs(difficulties - estimate[:, None]), np.inf).argmin(axis=1)
        codes[rows, items] = complete[rows, items]
        posterior *= probabilities[items, codes[rows, items]]
        estimate = posterior @ nodes / posterior.sum(axis=1)
    return codes, trait
