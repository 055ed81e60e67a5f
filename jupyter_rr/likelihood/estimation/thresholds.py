"""Each item's threshold for a rapid response, in seconds. An item without one has NaN."""

from typing import Literal, NamedTuple

import numpy as np

from jupyter_rr.likelihood.estimation.arithmetic import safe_divide
from jupyter_rr.stats.ability import apply_logistic_in_place
from jupyter_rr.stats.arrays import Bools, Floats, Ints

ThresholdMethod = Literal["auto", "normative", "mixture"]

_BIN_COUNT = 150
_GRID_SIZE = 400
_MAX_EM_ITERATIONS = 400
_EM_TOLERANCE = 1e-7
#: Without this bound, a component would collapse on times that were logged in whole seconds.
_MIN_SD = 0.25
_INITIAL_FAST_SHARES = (0.02, 0.15)
_OUTLIER_QUANTILE = 0.9
_OUTLIER_FACTOR = 10
_ROUNDING_OFFSETS = (np.arange(8) - 3.5) / 8
#: Guessing earns half the points at most, on a true-or-false item.
_MAX_CHANCE_ACCURACY = 0.5
#: The critical value of a one-sided test at 1%.
_ACCURACY_CRITICAL_Z = 2.33


class Thresholds(NamedTuple):
    """Each item's threshold, and the two reasons for which an item with times can have none."""

    seconds: Floats
    above_chance_mask: Bools
    no_fast_mode_mask: Bools

    @classmethod
    def from_seconds(cls, seconds: Floats) -> "Thresholds":
        """Return thresholds that apply without any check."""
        empty_mask = np.zeros(len(seconds), dtype=bool)
        return cls(seconds, empty_mask, empty_mask)


def estimate_thresholds(
    method: ThresholdMethod,
    seconds: Floats,
    codes: Ints,
    weights: Floats,
    max_scores: Ints,
    *,
    share: float,
    cap: float,
) -> Thresholds:
    """Estimate each item's threshold from its times. `seconds` and `codes` are (rows, items)."""
    if method == "normative":
        return Thresholds.from_seconds(compute_normative_thresholds(seconds, weights, share, cap))
    thresholds = compute_mixture_thresholds(seconds, weights)
    above_chance_mask = detect_above_chance(seconds < thresholds, codes, max_scores, weights)
    if method == "auto":
        fallback = compute_normative_thresholds(seconds, weights, share, cap)
        thresholds = np.where(
            above_chance_mask | np.isnan(thresholds), fallback, np.minimum(thresholds, cap)
        )
        above_chance_mask = detect_above_chance(seconds < thresholds, codes, max_scores, weights)
    return Thresholds(
        seconds=np.where(above_chance_mask, np.nan, thresholds),
        above_chance_mask=above_chance_mask,
        no_fast_mode_mask=np.isnan(thresholds) & (seconds > 0).any(axis=0),
    )


def drop_long_outliers(seconds: Floats, weights: Floats) -> Floats:
    """Return a copy with NaN for the times above 10 times their item's weighted 90th percentile.

    Such a time is an interruption, and one of them can outweigh all the others in a mean.
    """
    result = np.array(seconds, dtype=float, order="F")
    for column in result.T:
        timed_mask = (column > 0) & (weights > 0)
        times = column[timed_mask]
        if not len(times):
            continue
        order = np.argsort(times)
        cumulative = weights[timed_mask][order].cumsum()
        # The tolerance keeps an exact tie independent of the weights' scale.
        index = np.searchsorted(cumulative, (_OUTLIER_QUANTILE - 1e-9) * cumulative[-1])
        column[~timed_mask | (column > _OUTLIER_FACTOR * times[order[index]])] = np.nan
    return result


def detect_above_chance(rapid_mask: Bools, codes: Ints, max_scores: Ints, weights: Floats) -> Bools:
    """Mark the items whose responses in `rapid_mask` earn significantly more than guesses can."""
    above_chance_mask = np.zeros(len(max_scores), dtype=bool)
    for item, max_score in enumerate(max_scores):
        rows = np.flatnonzero(rapid_mask[:, item] & (codes[:, item] >= 0))
        excess = weights[rows] @ (codes[rows, item] / max_score - _MAX_CHANCE_ACCURACY)
        # A share of the points has a standard deviation of 0.5 at most.
        critical_excess = _ACCURACY_CRITICAL_Z * 0.5 * np.linalg.norm(weights[rows])
        above_chance_mask[item] = excess > critical_excess
    return above_chance_mask


def compute_normative_thresholds(
    seconds: Floats, weights: Floats, share: float, cap: float
) -> Floats:
    """Return `share` of each item's mean time, up to `cap` (Wise and Ma, 2012).

    The mean excludes the times that `drop_long_outliers` drops.
    """
    seconds = drop_long_outliers(seconds, weights)
    totals = np.array([weights @ np.nan_to_num(column) for column in seconds.T])
    thresholds: Floats = np.minimum(share * safe_divide(totals, weights @ (seconds > 0)), cap)
    return thresholds


def compute_mixture_thresholds(seconds: Floats, weights: Floats) -> Floats:
    """Return where two log-normal components are equally likely (Schnipke and Scrams, 1997).

    Two components also fit any skewed unimodal distribution. So an item gets a threshold only if
    BIC prefers them, the fitted density has two modes, and the faster component is the smaller.
    The fit excludes the times that `drop_long_outliers` drops.
    """
    seconds = drop_long_outliers(seconds, weights)
    thresholds = np.full(seconds.shape[1], np.nan)
    items = np.flatnonzero(np.fmax.reduce(seconds) > np.fmin.reduce(seconds))
    if not len(items):
        return thresholds
    histograms = [_bin_log_times(seconds[:, item], weights) for item in items]
    log_times, masses, effective_counts = map(np.array, zip(*histograms, strict=True))

    fits = np.array([_run_em(log_times, masses, share) for share in _INITIAL_FAST_SHARES])
    logliks = np.array(
        [
            (masses * np.logaddexp(*_compute_log_density(log_times, *fit))).sum(axis=1)
            for fit in fits
        ]
    )
    loglik_gain = logliks.max(axis=0) - _compute_single_component_loglik(log_times, masses)
    bic_prefers_mixture = 2 * effective_counts * loglik_gain > 3 * np.log(effective_counts)
    for index in np.flatnonzero(bic_prefers_mixture):
        shares, means, sds = fits[logliks[:, index].argmax(), :, :, index]
        thresholds[items[index]] = _find_component_crossing(shares, means, sds)
    return thresholds


def _find_component_crossing(shares: Floats, means: Floats, sds: Floats) -> float:
    """Return the seconds at which two components cross, or NaN without a minor fast mode.

    The parameters are those of the log times, each of shape (2, 1).
    """
    order = np.argsort(means[:, 0])
    fast, slow = order
    grid = np.linspace(means[fast, 0], means[slow, 0], _GRID_SIZE)
    fast_density, slow_density = _compute_log_density(grid, shares[order], means[order], sds[order])
    density = np.logaddexp(fast_density, slow_density)
    is_bimodal = ((density[1:-1] < density[:-2]) & (density[1:-1] < density[2:])).any()
    if is_bimodal and shares[fast, 0] < 0.5:
        return float(np.exp(np.interp(0, slow_density - fast_density, grid)))
    return np.nan


def _bin_log_times(seconds: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """Return narrow bins' mean log times and shares, and the effective number of rows."""
    times, weights = seconds[seconds > 0], weights[seconds > 0]
    effective_count = weights.sum() ** 2 / (weights @ weights)
    if (times == times.round()).all():
        # On the log scale, the gap between 1 s and 2 s would look like one between two modes.
        times, inverse = np.unique(times, return_inverse=True)
        times = np.add.outer(times, _ROUNDING_OFFSETS).ravel()
        weights = np.bincount(inverse, weights).astype(float).repeat(len(_ROUNDING_OFFSETS))
    log_times = np.log(times)
    bins = ((log_times - log_times.min()) / np.ptp(log_times) * (_BIN_COUNT - 1)).astype(int)
    masses = np.bincount(bins, weights, _BIN_COUNT)
    means = np.nan_to_num(safe_divide(np.bincount(bins, weights * log_times, _BIN_COUNT), masses))
    return means, masses / masses.sum(), effective_count


def _compute_log_density(x: Floats, share: Floats, mean: Floats, sd: Floats) -> Floats:
    """Return the log of `share` times the normal density, up to a constant."""
    log_density: Floats = np.log(share / sd) - ((x - mean) / sd) ** 2 / 2
    return log_density


def _compute_single_component_loglik(log_times: Floats, masses: Floats) -> Floats:
    """Return each item's mean log-likelihood under one normal component."""
    mean = (masses * log_times).sum(axis=1, keepdims=True)
    sd = np.sqrt((masses * (log_times - mean) ** 2).sum(axis=1, keepdims=True))
    sd = np.maximum(sd, _MIN_SD)
    log_density = _compute_log_density(log_times, np.ones_like(sd), mean, sd)
    loglik: Floats = (masses * log_density).sum(axis=1)
    return loglik


def _run_em(log_times: Floats, masses: Floats, initial_fast_share: float) -> Floats:
    """Fit two normal components to each item's bins, of shape (items, bins).

    Returns the shares, means and standard deviations, each of shape (2, items, 1).
    """
    fast_posteriors = (masses.cumsum(axis=1) - masses < initial_fast_share).astype(float)
    parameters = np.empty((3, 2, len(log_times), 1))
    active_items: Ints = np.arange(len(log_times))
    # Both steps are linear in (1, x, x^2), so each is one matrix product per item.
    powers = log_times[:, None, :] ** np.arange(3)[:, None]
    weighted_powers = powers * masses[:, None, :]
    totals = weighted_powers.sum(axis=2)
    previous_moments = np.zeros((len(log_times), 3))
    for _ in range(_MAX_EM_ITERATIONS):
        moments = (weighted_powers @ fast_posteriors[:, :, None])[:, :, 0]
        share, sums, sums_of_squares = np.array([moments, totals - moments]).transpose(2, 0, 1)
        share = np.maximum(share, 1e-12)
        mean = sums / share
        variance = np.maximum(sums_of_squares / share - mean**2, _MIN_SD**2)
        sd = np.sqrt(variance)
        parameters[:, :, active_items, 0] = share, mean, sd

        coefficients = np.array(
            [np.log(share / sd) - mean**2 / (2 * variance), mean / variance, -0.5 / variance]
        )
        log_odds = ((coefficients[:, 0] - coefficients[:, 1]).T[:, None, :] @ powers)[:, 0]
        fast_posteriors = apply_logistic_in_place(log_odds)

        active_mask = np.abs(moments - previous_moments).max(axis=1) >= _EM_TOLERANCE
        previous_moments = moments
        if not active_mask.any():
            break
        if not active_mask.all():
            active_items = active_items[active_mask]
            powers, weighted_powers, totals, previous_moments, fast_posteriors = (
                values[active_mask]
                for values in (powers, weighted_powers, totals, previous_moments, fast_posteriors)
            )
    return parameters
