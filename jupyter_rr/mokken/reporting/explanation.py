"""Why the selection put an item in a scale or left it out."""

from collections.abc import Hashable, Mapping, Sequence

from jupyter_rr.data.table import format_value
from jupyter_rr.mokken.estimation.selection import (
    BELOW_BOUND,
    JOINS_SCALE,
    NEGATIVE_PAIR,
    START_STEP,
    STARTS_SCALE,
)
from jupyter_rr.mokken.tables.blocks import Record
from jupyter_rr.mokken.tables.formatting import format_bound, format_coefficient


def explain_item(item_record: Record, log: Sequence[Record], is_opposed: bool) -> str:
    """Explain an item's assignment, from its row of the items and the log at the same bound."""
    item = item_record["item"]
    decisions = {decision["scale"]: decision for decision in log if _is_about(decision, item)}
    if item_record["scale"]:
        text = _explain_member(item_record, decisions)
    else:
        text = _explain_unscalable_item(item_record, decisions, _find_failed_start(log))
    if is_opposed:
        text += " It runs against the rest, so it may be worded in reverse."
    return text


def _explain_member(item_record: Record, decisions: Mapping[int, Record]) -> str:
    item, scale_number = item_record["item"], item_record["scale"]
    decision = decisions[scale_number]
    if decision["outcome"] == JOINS_SCALE:
        entry = f"it joined at step {decision['step']}"
    else:
        entry = f"it started the scale with {_format_partner(decision, item)}"
    text = (
        f"{format_value(item)} is in scale {scale_number}: {entry}, where "
        f"{_describe_decision(decision)}."
    )
    if item_record["H"] < item_record["lower_bound"]:
        h = format_coefficient(item_record["H"])
        text += f" Later items brought its H down to {h}, below the bound."
    if scale_number > 1:
        text += f" It is not in scale 1, where {_describe_decision(decisions[1])}."
    return text


def _explain_unscalable_item(
    item_record: Record, decisions: Mapping[int, Record], failed_start: Record | None
) -> str:
    item, nearest_scale = item_record["item"], item_record["nearest"]
    name = format_value(item)
    if not nearest_scale:
        if failed_start is None:
            return f"{name} is out: no pair of items has an H significantly above 0."
        pair = f"{format_value(failed_start['item'])} and {format_value(failed_start['partner'])}"
        return (
            f"{name} is out, as no scale can start: for the best pair, {pair}, "
            f"{_describe_decision(failed_start)}."
        )
    reason = _describe_decision(decisions[nearest_scale])
    text = f"{name} is out: with scale {nearest_scale}, {reason}."
    if failed_start is not None and _is_about(failed_start, item):
        partner = _format_partner(failed_start, item)
        text += f" Nor can it start a scale with {partner}: {_describe_decision(failed_start)}."
    return text


def _is_about(decision: Record, item: Hashable) -> bool:
    # After the start pair, ``partner`` is the member that another item has a negative H with.
    is_start_partner = decision["step"] == START_STEP and decision["partner"] == item
    return bool(decision["item"] == item or is_start_partner)


def _find_failed_start(log: Sequence[Record]) -> Record | None:
    """Return the decision on the best pair that could not start a scale, if there is one."""
    for decision in log:
        if decision["step"] == START_STEP and decision["outcome"] != STARTS_SCALE:
            return decision
    return None


def _format_partner(decision: Record, item: Hashable) -> str:
    return format_value(decision["partner"] if decision["item"] == item else decision["item"])


def _describe_decision(decision: Record) -> str:
    """Return a clause with the H, the bound and the test behind `decision`."""
    if decision["outcome"] == NEGATIVE_PAIR:
        return f"its H with {format_value(decision['partner'])} is negative"
    possessive = "their" if decision["step"] == START_STEP else "its"
    subject = f"{possessive} H of {format_coefficient(decision['H'])}"
    bound = format_bound(decision["lower_bound"])
    if decision["outcome"] == BELOW_BOUND:
        return f"{subject} is below the bound of {bound}"
    verb = "and is" if decision["outcome"] in (STARTS_SCALE, JOINS_SCALE) else "but is not"
    null_value = "0" if decision["se"] == 0 or not decision["against"] else "it"
    return (
        f"{subject} reaches the bound of {bound} {verb} significantly above {null_value} "
        f"(Z = {decision['z']:.2f}; the corrected test needs {decision['critical']:.2f})"
    )
