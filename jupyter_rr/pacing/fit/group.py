"""The fits of one group at every class count."""

from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any

import numpy as np

from jupyter_rr.pacing.estimation.kinds import Kind, match_colors
from jupyter_rr.pacing.estimation.mixture import BatchMapper, Parameters
from jupyter_rr.pacing.estimation.sandwich import find_floored_variances
from jupyter_rr.pacing.estimation.search import BeamSearch, SearchOptions, Solution
from jupyter_rr.pacing.inputs.groups import GroupData
from jupyter_rr.pacing.reporting import describe_estimate_problems, describe_search_problems
from jupyter_rr.pacing.tables.background import build_background_tables
from jupyter_rr.pacing.tables.classes import ClassTableBuilder, GroupSummary
from jupyter_rr.stats.arrays import Floats

FitFields = dict[str, Any]
"""The fields of a `Pacing` but its ``call``, with ``persons`` in the order of ``GroupData.rows``.

A task does not get the call, so that its checkpoint stays valid when unrelated settings change.
"""


def fit_group(
    group: GroupData, class_counts: Sequence[int], options: SearchOptions
) -> list[FitFields]:
    """Return the fit at each of `class_counts` that has a solution."""
    return [fit for fit in iter_group_fits(group, class_counts, options) if fit is not None]


def iter_group_fits(
    group: GroupData,
    class_counts: Sequence[int],
    options: SearchOptions,
    map_batches: BatchMapper = starmap,
) -> Iterator[FitFields | None]:
    """Search each count from 1, and yield its fit.

    It yields None for a count that has no solution or is not in `class_counts`, and stops when
    the group has too few rows.
    """
    summary = GroupSummary(group)
    search = BeamSearch(group.responses, options, map_batches=map_batches)
    max_classes = min(max(class_counts), len(group.rows) // options.min_class_size)
    colors, previous_posterior = [0], None
    for n_classes, solution in enumerate(search.iter_solutions(max_classes), 1):
        if solution is None:
            yield None
            continue
        posterior, _ = solution.parameters.compute_posterior(group.responses)
        order, kinds = summary.identify_classes(solution.parameters, posterior)
        posterior = posterior[:, order]
        if previous_posterior is not None:
            overlap = (previous_posterior.T * group.responses.weights) @ posterior
            colors = match_colors(colors, overlap)
        previous_posterior = posterior
        if n_classes in class_counts:
            model = solution.parameters.reorder_classes(order)
            yield _build_fit_fields(summary, solution, model, posterior, kinds, colors, options)
        else:
            yield None


def _build_fit_fields(
    summary: GroupSummary,
    solution: Solution,
    model: Parameters,
    posterior: Floats,
    kinds: Sequence[Kind],
    colors: Sequence[int],
    options: SearchOptions,
) -> FitFields:
    """Return the tables, indices and notes of `solution`, whose sorted classes are `model`."""
    group = summary.group
    builder = ClassTableBuilder(summary, model, posterior, options.free_variances)
    trajectories = builder.build_trajectories()
    average_posteriors = builder.build_average_posteriors()
    classes = builder.build_classes(kinds, trajectories, average_posteriors)
    background, background_tests, background_notes = build_background_tables(
        group.background, posterior, group.design
    )
    floored_mask = find_floored_variances(group.responses, model).any(axis=0)
    floored_screens = [group.screens[index] for index in np.flatnonzero(floored_mask)]
    return {
        "notes": (
            *describe_search_problems(solution, options.min_class_size),
            *describe_estimate_problems(classes, floored_screens),
            *background_notes,
        ),
        "persons": builder.build_persons(classes["name"].tolist(), solution.outlier_rows),
        "n": len(group.rows),
        "loglik": solution.loglik,
        **builder.compute_fit_indices(solution.loglik),
        "converged": solution.converged,
        "gradient": solution.gradient,
        "starts": solution.n_starts,
        "starts_at_best": solution.n_starts_at_best,
        "classes": classes,
        "colours": tuple(colors),
        "offered": group.offered_codes,
        "time_limits": tuple(group.time_limits.tolist()),
        "average_posteriors": average_posteriors,
        "trajectories": trajectories,
        "items": builder.build_items(),
        "probabilities": builder.build_probabilities(),
        "histogram": builder.build_histogram(),
        "totals": builder.build_totals(),
        "background": background,
        "background_tests": background_tests,
    }
