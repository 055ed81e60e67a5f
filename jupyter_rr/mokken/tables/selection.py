"""The tables of the item selection, over all lower bounds."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from jupyter_rr.mokken.estimation.coefficients import ItemSet
from jupyter_rr.mokken.estimation.monotonicity import get_default_group_size
from jupyter_rr.mokken.estimation.selection import (
    NO_PARTNER,
    Decision,
    ItemGroup,
    group_items_by_scale,
)
from jupyter_rr.mokken.tables.assumptions import build_step_block, estimate_item_functions
from jupyter_rr.mokken.tables.blocks import Block, Record, build_item_index, concatenate_blocks
from jupyter_rr.mokken.tables.scalability import (
    Inference,
    ScaleStatistics,
    compute_intraclass_test,
)
from jupyter_rr.mokken.tables.scores import build_cluster_block, build_score_column

_SCALE_COLUMNS = ["lower_bound", "scale", "n_items", *ScaleStatistics.__annotations__, "set"]


class SelectionTableBuilder:
    """Collects the selection at each lower bound, and describes each distinct item set once.

    Parameters
    ----------
    inference : Inference
    two_step_alpha : float or None
        If given, a scale whose intraclass correlation is not significant at this level is
        reported with one-level errors.
    """

    def __init__(self, inference: Inference, two_step_alpha: float | None) -> None:
        self._inference = inference
        self._inputs = inference.inputs
        self._two_step_alpha = two_step_alpha
        self._set_ids: dict[ItemSet, int] = {}
        self._scale_numbers: dict[float, list[int]] = {}
        self._log: list[tuple[float, Decision]] = []
        self._scale_records: list[Record] = []
        self._item_blocks: list[Block] = []
        self._step_blocks: dict[tuple[int, int], Block] = {}

    def add_selection(
        self, lower_bound: float, scales: Sequence[ItemSet], log: Sequence[Decision]
    ) -> None:
        """Add the `scales` and the `log` of the selection at `lower_bound`."""
        coefficients = self._inputs.coefficients
        scale_numbers = [0] * coefficients.item_count
        for number, members in enumerate(scales, 1):
            for item in members:
                scale_numbers[item] = number
        self._scale_numbers[lower_bound] = scale_numbers
        self._log += [(lower_bound, decision) for decision in log]
        for group in group_items_by_scale(coefficients, scales):
            set_id = self._set_ids.setdefault(group.members, len(self._set_ids))
            # The scale comes first, because its pass over the people gives its items' errors too.
            if group.scale_number:
                self._add_scale(lower_bound, group, set_id)
            self._add_items(lower_bound, group, set_id)
            self._add_step_functions(group, set_id)

    def build_assignment_table(self) -> pd.DataFrame:
        """Return the scale number of each item at each lower bound."""
        scale_numbers = np.array(list(self._scale_numbers.values()), dtype=np.int64).T
        bounds = pd.Index(list(self._scale_numbers), name="lower_bound")
        return pd.DataFrame(scale_numbers, build_item_index(self._inputs), bounds)

    def build_log_table(self) -> pd.DataFrame:
        """Return the decisions at all lower bounds, with the items by name."""
        names: dict[int, Hashable] = {**dict(enumerate(self._inputs.items.names)), NO_PARTNER: None}
        table = pd.DataFrame(
            [(bound, *decision) for bound, decision in self._log],
            columns=["lower_bound", *Decision._fields],
        )
        items = [names[decision.item] for _, decision in self._log]
        partners = [names[decision.partner] for _, decision in self._log]
        # Beside None, pandas would turn an item named 3 into 3.0.
        return table.assign(item=pd.Series(items), partner=pd.Series(partners, dtype=object))

    def build_scale_table(self) -> pd.DataFrame:
        """Return a row per lower bound and scale."""
        return pd.DataFrame(self._scale_records, columns=_SCALE_COLUMNS)

    def build_item_table(self) -> pd.DataFrame:
        """Return a row per lower bound and item."""
        return concatenate_blocks(self._item_blocks)

    def build_step_table(self) -> pd.DataFrame:
        """Return the step response functions by item set."""
        return concatenate_blocks(self._step_blocks.values())

    def build_cluster_table(self) -> pd.DataFrame:
        """Return the clusters' scores by item set."""
        return concatenate_blocks(
            _prepend_set_id(set_id, build_cluster_block(self._inputs, members))
            for members, set_id in self._set_ids.items()
        )

    def build_score_table(self) -> pd.DataFrame:
        """Return each row's score, with a column per item set."""
        scores = {
            set_id: build_score_column(self._inputs, members)
            for members, set_id in self._set_ids.items()
        }
        return pd.DataFrame(scores, self._inputs.table.df.index, copy=False)

    def _get_reported_inference(self, group: ItemGroup) -> Inference:
        """Return the inference that is reported for `group` after the optional second step."""
        if self._two_step_alpha is None or not group.scale_number:
            return self._inference
        if compute_intraclass_test(self._inputs, group.members).p >= self._two_step_alpha:
            return self._inference.replace_se_method("one-level")
        return self._inference

    def _add_scale(self, lower_bound: float, group: ItemGroup, set_id: int) -> None:
        self._scale_records.append(
            {
                "lower_bound": lower_bound,
                "scale": group.scale_number,
                "n_items": len(group.members),
                **self._get_reported_inference(group).compute_scale_statistics(group.members),
                "set": set_id,
            }
        )

    def _add_items(self, lower_bound: float, group: ItemGroup, set_id: int) -> None:
        items, item_count = group.items, len(group.items)
        estimates = self._inference.build_item_block(items, group.members)
        reported_inference = self._get_reported_inference(group)
        if reported_inference is not self._inference:
            item_h = np.asarray(estimates["H"])
            estimates |= reported_inference.build_item_intervals(item_h, items, group.members)
        self._item_blocks.append(
            {
                "lower_bound": [lower_bound] * item_count,
                "item": [self._inputs.items.names[item] for item in items],
                "scale": [self._scale_numbers[lower_bound][item] for item in items],
                "nearest": [group.scale_number] * item_count,
                **estimates,
                "label": [self._inputs.items.wording[item] for item in items],
                "set": [set_id] * item_count,
            }
        )

    def _add_step_functions(self, group: ItemGroup, set_id: int) -> None:
        new_items = tuple(item for item in group.items if (set_id, item) not in self._step_blocks)
        if not new_items:
            return
        min_group_size = get_default_group_size(self._inputs.person_count)
        functions = estimate_item_functions(self._inputs, new_items, group.members, min_group_size)
        for item, item_functions in zip(new_items, functions, strict=True):
            block = build_step_block(self._inputs, item, item_functions)
            self._step_blocks[set_id, item] = _prepend_set_id(set_id, block)


def _prepend_set_id(set_id: int, block: Block) -> Block:
    row_count = max(map(len, block.values()), default=0)
    return {"set": np.full(row_count, set_id), **block}
