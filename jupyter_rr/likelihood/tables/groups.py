"""The persons' mean times and likelihoods by group: estimates, tests and chart summaries."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd

from jupyter_rr.data.table import DEFAULT_GROUP
from jupyter_rr.likelihood.estimation.arithmetic import safe_divide, safe_exp
from jupyter_rr.likelihood.estimation.groups import FOCAL, REFERENCE
from jupyter_rr.likelihood.estimation.moments import SurveyMoments
from jupyter_rr.likelihood.inputs.groups import Groups
from jupyter_rr.stats.arrays import Bools, Floats
from jupyter_rr.stats.variance import Estimates

TIME_DIFFERENCE_TEST = "centred_log_time: mean difference"
_MEASURES = ("centred_log_time", "mean_likelihood")
_TEST_COLUMNS = ("estimate", "lower", "upper", "p")
_DENSITY_GRID_SIZE = 64
_CLOUD_GRID_SIZE = 18


class GroupTables(TypedDict):
    """The fields of `ResponseLikelihood` that summarize the persons."""

    groups: pd.DataFrame
    tests: pd.DataFrame
    densities: pd.DataFrame
    cloud: pd.DataFrame


class _Subset(NamedTuple):
    """A group, or all rows."""

    label: str
    row_mask: Bools


class _Contrast(NamedTuple):
    """A statistic for each subset. One on the log scale is reported as a ratio of the groups."""

    name: str
    estimate: Estimates
    is_log_scale: bool = False


def build_group_tables(
    persons: Mapping[str, Floats], groups: Groups | None, moments: SurveyMoments
) -> GroupTables:
    """Summarize the columns `persons` over all rows and within each group."""
    all_rows = _Subset(DEFAULT_GROUP, np.ones(len(moments.weights), dtype=bool))
    group_subsets = []
    if groups:
        group_subsets = [
            _Subset(groups.reference, groups.codes == REFERENCE),
            _Subset(groups.focal, groups.codes == FOCAL),
        ]
    table, contrasts = _estimate_by_subset(persons, [all_rows, *group_subsets], moments)
    plotted_subsets = group_subsets or [all_rows]
    return GroupTables(
        groups=table,
        tests=_build_test_table(contrasts if groups else [], moments),
        densities=_build_density_table(persons, plotted_subsets, moments.weights),
        cloud=_build_cloud_table(persons, plotted_subsets, moments.weights),
    )


def _estimate_by_subset(
    persons: Mapping[str, Floats], subsets: Sequence[_Subset], moments: SurveyMoments
) -> tuple[pd.DataFrame, list[_Contrast]]:
    """Return a table with a row for each subset, and the estimates to compare between groups."""
    membership_mask = np.column_stack([subset.row_mask for subset in subsets])
    # With a column for each subset, one call of an estimator serves them all.
    values = {
        name: np.where(membership_mask, persons[name][:, None], np.nan)
        for name in (*_MEASURES, "characteristic_time")
    }
    columns = {"n": membership_mask.sum(axis=0)}
    contrasts = []
    for name in _MEASURES:
        mean = moments.estimate_mean(values[name])
        log_variance = moments.estimate_log_variance(values[name])
        columns[name] = mean.values
        columns[f"{name}_sd"] = np.exp(log_variance.values / 2)
        contrasts.append(_Contrast(f"{name}: mean difference", mean))
        contrasts.append(_Contrast(f"{name}: variance ratio", log_variance, is_log_scale=True))

    seconds, likelihoods = values["characteristic_time"], values["mean_likelihood"]
    z = moments.estimate_fisher_z(seconds, likelihoods)
    slope = moments.estimate_slope(seconds, likelihoods)
    paired_mask = ~np.isnan(seconds + likelihoods)
    mean_seconds, mean_likelihood = (
        safe_divide(moments.weights @ np.where(paired_mask, x, 0), moments.weights @ paired_mask)
        for x in (seconds, likelihoods)
    )
    columns |= moments.test_correlation(z)
    columns["slope"] = slope.values
    columns["slope_se"] = np.sqrt(slope.variances)
    columns["intercept"] = mean_likelihood - slope.values * mean_seconds
    contrasts.append(_Contrast("correlation: difference in Fisher's z", z))
    contrasts.append(_Contrast("slope: difference", slope))
    index = pd.Index([subset.label for subset in subsets], name="group")
    return pd.DataFrame(columns, index=index), contrasts


def _build_test_table(contrasts: Sequence[_Contrast], moments: SurveyMoments) -> pd.DataFrame:
    """Test the focal group minus, or over, the reference group."""
    index = pd.Index([contrast.name for contrast in contrasts], name="test", dtype=object)
    if not contrasts:
        return pd.DataFrame({name: np.empty(0) for name in _TEST_COLUMNS}, index)
    estimates = [contrast.estimate for contrast in contrasts]

    def stack_group(group_code: int) -> Estimates:
        index = 1 + group_code  # the first entry is that of all rows
        return Estimates.from_parts([estimate[index : index + 1] for estimate in estimates])

    inference = moments.test_difference(stack_group(REFERENCE), stack_group(FOCAL))
    ratio_mask = np.array([contrast.is_log_scale for contrast in contrasts])
    estimate, lower, upper = (
        np.where(ratio_mask, safe_exp(values), values)
        for values in (inference.estimate, inference.lower, inference.upper)
    )
    columns = dict(zip(_TEST_COLUMNS, (estimate, lower, upper, inference.p), strict=True))
    return pd.DataFrame(columns, index)


def _build_density_table(
    persons: Mapping[str, Floats], subsets: Sequence[_Subset], weights: Floats
) -> pd.DataFrame:
    """Return Gaussian kernel densities of binned values, with Scott's bandwidth."""
    measures, labels, grids, densities = [], [], [], []
    for name in _MEASURES:
        values = persons[name]
        observed_mask = ~np.isnan(values)
        observed = values[observed_mask]
        if len(observed) < 2 or (sd := observed.std()) < 1e-9:
            continue
        grid = np.linspace(observed.min() - sd / 2, observed.max() + sd / 2, _DENSITY_GRID_SIZE)
        step = grid[1] - grid[0]
        for subset in subsets:
            row_mask = subset.row_mask & observed_mask
            if row_mask.sum() < 2:
                continue
            bins = np.round((values[row_mask] - grid[0]) / step).astype(int)
            bandwidth = max(values[row_mask].std() * row_mask.sum() ** -0.2, step)
            kernel = np.exp(-(((grid[:, None] - grid) / bandwidth) ** 2) / 2)
            density = kernel @ np.bincount(bins, weights[row_mask], _DENSITY_GRID_SIZE)
            measures.append(name)
            labels.append(subset.label)
            grids.append(grid)
            densities.append(density / (density.sum() * step))
    return pd.DataFrame(
        {
            "measure": np.array(measures, dtype=object).repeat(_DENSITY_GRID_SIZE),
            "group": np.array(labels, dtype=object).repeat(_DENSITY_GRID_SIZE),
            "value": np.ravel(grids),
            "density": np.ravel(densities),
        }
    )


def _build_cloud_table(
    persons: Mapping[str, Floats], subsets: Sequence[_Subset], weights: Floats
) -> pd.DataFrame:
    """Return the paper's figure 4 on a grid, which has a fixed size and no person's values."""
    points = np.array([persons["characteristic_time"], persons["mean_likelihood"]])
    observed_mask = ~np.isnan(points).any(axis=0)
    # Quantiles, because one extreme time would compress all the others into a few cells.
    lower, upper = np.eye(2)
    if observed_mask.any():
        lower, upper = np.quantile(points[:, observed_mask], [0.002, 0.998], axis=1)
    steps = np.maximum(upper - lower, 1e-9) / _CLOUD_GRID_SIZE
    x, y = np.clip((np.nan_to_num(points).T - lower) / steps, 0, _CLOUD_GRID_SIZE - 1).astype(int).T
    row_cells = x * _CLOUD_GRID_SIZE + y
    row_masks = [observed_mask & subset.row_mask for subset in subsets]

    def sum_by_cell(values: Floats | float) -> Floats:
        cell_count = _CLOUD_GRID_SIZE**2
        return np.array([np.bincount(row_cells, mask * values, cell_count) for mask in row_masks])

    counts, weight_sums = sum_by_cell(1.0), sum_by_cell(weights)
    ability_sums = sum_by_cell(np.nan_to_num(persons["ability"]) * weights)
    group, cell = np.nonzero(counts)
    # The groups' points are side by side within a cell.
    x_offsets = 0.5 + 0.36 * (group - (len(subsets) - 1) / 2)
    (min_seconds, min_likelihood), (seconds_step, likelihood_step) = lower, steps
    return pd.DataFrame(
        {
            "group": np.array([subset.label for subset in subsets], dtype=object)[group],
            "seconds": min_seconds + (cell // _CLOUD_GRID_SIZE + x_offsets) * seconds_step,
            "likelihood": min_likelihood + (cell % _CLOUD_GRID_SIZE + 0.5) * likelihood_step,
            "n": counts[group, cell].astype(int),
            "ability": ability_sums[group, cell] / weight_sums[group, cell],
        }
    )
