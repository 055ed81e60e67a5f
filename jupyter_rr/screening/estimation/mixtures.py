"""Posteriors of random and inconsistent responding, and the two indicators made of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from jupyter_rr.stats.arrays import Bools, Floats, Ints
from jupyter_rr.stats.graded import CategoryCurves, make_quadrature_nodes
from jupyter_rr.stats.irt import GradedModel
from jupyter_rr.stats.marginal import ItemBlocks, MarginalLikelihood
from jupyter_rr.stats.patterns import collapse_patterns, rank_observed_codes, reverse_codes


@dataclass(frozen=True)
class MixtureModel:
    """One scale's mixture of regular, random and inconsistent responders.

    Attributes
    ----------
    negative_mask : (items,) the negatively worded items
    regular_model : the graded model of the regular class
    """

    random_share: float
    inconsistent_share: float
    negative_mask: Bools
    regular_model: GradedModel

    def compute_posteriors(self, keyed_codes: Ints, category_counts: Ints) -> Floats:
        """Compute the (2, rows) posteriors of random and of inconsistent responding."""
        model = self.regular_model
        patterns, pattern_indices = collapse_patterns(keyed_codes)
        curves = CategoryCurves(model.layout, model.parameters, make_quadrature_nodes(model.slopes))

        def compute_loglik(codes: Ints) -> Floats:
            blocks = ItemBlocks(model.layout, rank_observed_codes(codes, model.observed_options))
            return MarginalLikelihood(curves, blocks).loglik

        logliks = np.array(
            [
                (patterns >= 0) @ -np.log(category_counts),
                compute_loglik(reverse_codes(patterns, category_counts, self.negative_mask)),
                compute_loglik(patterns),
            ]
        )
        regular_share = 1 - self.random_share - self.inconsistent_share
        shares = np.maximum([self.random_share, self.inconsistent_share, regular_share], 1e-300)
        posteriors = softmax(logliks + np.log(shares)[:, None], axis=0)[:2]
        return np.where((patterns >= 0).any(axis=1), posteriors, np.nan)[:, pattern_indices]


def average_posteriors(
    scale_posteriors: Sequence[Floats], has_negative_items: Sequence[bool]
) -> dict[str, Floats]:
    """Average the scales' (2, rows) posteriors to the indicators "random" and "inconsistent".

    A row's mean is over the scales that it answered. Only a scale with negatively worded items
    counts for "inconsistent".
    """
    components: dict[str, list[Floats]] = {"random": [], "inconsistent": []}
    for (random, inconsistent), is_mixed in zip(scale_posteriors, has_negative_items, strict=True):
        components["random"].append(random)
        if is_mixed:
            components["inconsistent"].append(inconsistent)
    means = {}
    for name, posteriors in components.items():
        if posteriors:
            counts = (~np.isnan(posteriors)).sum(axis=0)
            totals = np.nansum(posteriors, axis=0)
            means[name] = (totals / np.where(counts > 0, counts, np.nan)).round(9)
    return means
