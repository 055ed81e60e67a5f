"""How the items' correlations relate to their difficulty, discrimination, type and DIF."""

import numpy as np
import pandas as pd

from jupyter_rr.likelihood.estimation.trends import compare_item_types, correlate_items
from jupyter_rr.stats.arrays import Floats

MAX_DIFFICULTY = 3
DIFFICULTY_RELATION = "r against difficulty"


def build_relation_table(
    items: pd.DataFrame, r_covariance: Floats, dif_items: pd.DataFrame | None
) -> pd.DataFrame:
    """Return correlations in which each item is one observation. That with the type is eta.

    The items' ``r`` come from the same people, so their errors have the covariance `r_covariance`.
    """
    r, a, b = (items[name].to_numpy() for name in ("r", "a", "b"))
    moderate_b = np.where(np.abs(b) <= MAX_DIFFICULTY, b, np.nan)
    trends = {
        DIFFICULTY_RELATION: correlate_items(moderate_b, r, r_covariance),
        "r against discrimination": correlate_items(a, r, r_covariance),
        "r against item type": compare_item_types(items["type"].tolist(), r),
    }
    if dif_items is not None:
        trends["DIF against time difference"] = correlate_items(
            items["time_difference"].to_numpy(), dif_items["effect_size"].to_numpy()
        )
    return pd.DataFrame(list(trends.values()), index=pd.Index(list(trends), name="relation"))
