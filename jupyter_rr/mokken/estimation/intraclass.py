"""The intraclass correlation and its F test, by one-way analysis of variance."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from jupyter_rr.stats.arrays import Floats, Ints


class IntraclassTest(NamedTuple):
    """The correlation and its test. NaN if the scores are constant or no cluster has two people."""

    icc: float = np.nan
    F: float = np.nan
    df1: float = np.nan
    df2: float = np.nan
    p: float = np.nan


class ClusterAnova:
    """The weighted one-way analysis of variance for one sample of people in clusters.

    The weighted sums of squares are divided by their expectations, with Satterthwaite's degrees
    of freedom. With equal weights that is the usual analysis, on S - 1 and N - S.

    Parameters
    ----------
    clusters : ndarray of shape (people,)
        Cluster indices from 0, without gaps.
    weights : ndarray of shape (people,)

    Attributes
    ----------
    cluster_sizes : ndarray of shape (clusters,)
        The unweighted number of people.
    effective_cluster_count : float
        The number of clusters of equal weight that the sample is equivalent to.
    """

    def __init__(self, clusters: Ints, weights: Floats) -> None:
        self._clusters, self._weights = clusters, weights
        self.cluster_sizes = np.bincount(clusters)
        self._cluster_weights, square_sums, cube_sums = (
            np.bincount(clusters, weights**power) for power in (1, 2, 3)
        )
        total_weight = self._cluster_weights.sum()
        mean_weights = square_sums / self._cluster_weights
        shares = self._cluster_weights / total_weight
        self.effective_cluster_count = float(1 / (shares @ shares))

        # The coefficients of the two variance components in the expected sums of squares.
        self._between_divisor = mean_weights @ (1 - shares)
        self._within_divisor = total_weight - mean_weights.sum()
        self._cluster_variance_divisor = total_weight * (1 - shares @ shares)

        between_dispersion = mean_weights**2 @ (1 - 2 * shares) + (mean_weights @ shares) ** 2
        within_terms = square_sums - 2 * cube_sums / self._cluster_weights + mean_weights**2
        self._dispersions = between_dispersion, within_terms.sum()

    def compute_moments(self, scores: Ints) -> tuple[Floats, Floats]:
        """Compute each cluster's mean, and its variance with its total weight as the divisor."""
        means = np.bincount(self._clusters, self._weights * scores) / self._cluster_weights
        squares = self._weights * (scores - means[self._clusters]) ** 2
        return means, np.bincount(self._clusters, squares) / self._cluster_weights

    def test_scores(self, scores: Ints) -> IntraclassTest:
        """Estimate the intraclass correlation of `scores`, and test it against 0."""
        sizes, cluster_weights = self.cluster_sizes, self._cluster_weights
        if sizes.max() < 2 or len(sizes) < 2 or scores.min() == scores.max():
            return IntraclassTest()
        means, variances = self.compute_moments(scores)
        grand_mean = cluster_weights @ means / cluster_weights.sum()
        between = float(cluster_weights @ (means - grand_mean) ** 2 / self._between_divisor)
        within = float(cluster_weights @ variances / self._within_divisor)
        cluster_variance = (
            (between - within) * self._between_divisor / self._cluster_variance_divisor
        )
        between_dispersion, within_dispersion = self._dispersions
        df1 = round(float(self._between_divisor**2 / between_dispersion), 6)
        df2 = round(float(self._within_divisor**2 / within_dispersion), 6)
        f_ratio = between / within if within > 1e-20 else np.inf
        return IntraclassTest(
            icc=float(cluster_variance / (cluster_variance + within)),
            F=f_ratio,
            df1=df1,
            df2=df2,
            p=float(fdtrc(df1, df2, f_ratio)),
        )
