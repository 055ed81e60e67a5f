"""Adjustment of p-values for the number of items tested."""

from typing import Literal

import numpy as np

from jupyter_rr.stats.arrays import Floats

AdjustmentMethod = Literal["holm", "bh"]


def adjust_p_values(p: Floats, method: AdjustmentMethod | None) -> Floats:
    """Return a copy of `p` that is adjusted over its values other than NaN."""
    adjusted = p.copy()
    indices = np.flatnonzero(~np.isnan(p))
    if method == "bh" and len(indices):
        from scipy.stats import false_discovery_control  # a slow import that few calls need

        adjusted[indices] = false_discovery_control(p[indices])
    elif method == "holm":
        order = indices[np.argsort(p[indices])]
        multipliers = np.arange(len(order), 0, -1)
        adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * multipliers), 1)
    return adjusted
