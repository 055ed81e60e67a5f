"""Each person's mean time and mean likelihood."""

import numpy as np

from jupyter_rr.likelihood.estimation.arithmetic import safe_divide
from jupyter_rr.stats.arrays import Floats
from jupyter_rr.stats.irt import iter_row_blocks


def compute_person_means(
    seconds: Floats, likelihoods: Floats, item_log_times: Floats, screen_shares: Floats
) -> dict[str, Floats]:
    """Average over each row's items, and return the means by column name.

    Parameters
    ----------
    seconds, likelihoods : ndarray of shape (rows, items)
    item_log_times : ndarray of shape (items,)
        Each item's mean log time.
    screen_shares : ndarray of shape (items,)
        One over the number of items on the item's screen, so that a screen's time counts once.
    """
    log_time, expected_log_time, mean_likelihood = np.empty((3, len(likelihoods)))
    weighted_item_log_times = screen_shares * np.nan_to_num(item_log_times)
    for rows in iter_row_blocks(len(likelihoods)):
        timed_mask = seconds[rows] > 0
        screen_counts = timed_mask @ screen_shares
        log_times = np.log(np.where(timed_mask, seconds[rows], 1))
        log_time[rows] = safe_divide(log_times @ screen_shares, screen_counts)
        expected_log_time[rows] = safe_divide(timed_mask @ weighted_item_log_times, screen_counts)
        has_likelihood_mask = ~np.isnan(likelihoods[rows])
        likelihood_sums = np.where(has_likelihood_mask, likelihoods[rows], 0).sum(axis=1)
        mean_likelihood[rows] = safe_divide(likelihood_sums, has_likelihood_mask.sum(axis=1))
    return {
        "mean_likelihood": mean_likelihood,
        "centred_log_time": log_time - expected_log_time,
        "characteristic_time": np.exp(log_time),
    }
