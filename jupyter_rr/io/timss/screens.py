"""The items on each screen, and the screens that a student did not reach."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from jupyter_rr.data.codebook import ReasonKind, decode_reason_kinds, make_tagged_nan
from jupyter_rr.io.timss import scoring

_MIN_ITEM_NAME_LENGTH = 6
# The problem-solving task 72D of mathematics has screens M72D01_S, ... and items MQ72D01, ...
_TASK_SCREEN_PATTERN = re.compile(r"(?P<subject>[MS])(?P<task>\d\d[A-Z])\d\d_S")
_STATIC_SCREEN_LABEL = "STATIC SCREEN"


def group_items_by_screen(
    variable_labels: Mapping[str, str], filled_columns: Collection[str], items: Sequence[str]
) -> dict[str, list[str]]:
    """Return the `items` of each time column in `filled_columns`, in file order.

    `variable_labels` has every column of the files, empty ones included. A screen has no items
    if it only introduces a task, or if IEA removed its item.
    """
    items_by_screen: dict[str, list[str]] = {
        name: []
        for name in variable_labels
        if name in filled_columns and name.endswith("_S") and scoring.SCREEN_PATTERN.fullmatch(name)
    }
    screen_by_stem = {name.removesuffix("_S"): name for name in items_by_screen}
    screen_by_stem |= _match_task_screens(variable_labels)
    for item in items:
        for length in range(len(item), _MIN_ITEM_NAME_LENGTH - 1, -1):
            if (screen := screen_by_stem.get(item[:length])) in items_by_screen:
                items_by_screen[screen].append(item)
                break
    return items_by_screen


def _match_task_screens(variable_labels: Mapping[str, str]) -> dict[str, str]:
    """Return the screen of each problem-solving question, such as ``{"MQ72D01": "M72D02_S"}``.

    Static screens are numbered too, so questions and the other screens are paired in order.
    A task in which their counts differ is left out.
    """
    screens_by_prefix: dict[str, list[str]] = {}
    for name, label in variable_labels.items():
        match = _TASK_SCREEN_PATTERN.fullmatch(name)
        if match and _STATIC_SCREEN_LABEL not in label.upper():
            screens_by_prefix.setdefault(f"{match['subject']}Q{match['task']}", []).append(name)
    screen_by_stem: dict[str, str] = {}
    for prefix, screens in screens_by_prefix.items():
        stems = {name[: len(prefix) + 2] for name in variable_labels if name.startswith(prefix)}
        if len(stems) == len(screens):
            screen_by_stem |= zip(sorted(stems), sorted(screens), strict=True)
    return screen_by_stem


def tag_unreached_times(data: pd.DataFrame, screens: Mapping[str, list[str]]) -> list[str]:
    """Tag in place each missing time whose items were all not reached. Return those columns.

    A screen without items follows the next screen of its block, or else the previous one.
    """
    booklet_numbers = data["IDBOOK"].to_numpy()
    blocks: dict[frozenset[float], list[str]] = {}
    for screen in screens:
        booklets = frozenset(booklet_numbers[data[screen].notna().to_numpy()].tolist())
        blocks.setdefault(booklets, []).append(screen)
    tagged_columns = []
    for block in blocks.values():
        for index, screen in enumerate(block):
            candidates = [*block[index:], *reversed(block[:index])]
            items = next((screens[name] for name in candidates if screens[name]), [])
            kinds = [decode_reason_kinds(data[item]) == ReasonKind.NOT_REACHED for item in items]
            seconds = data[screen].to_numpy()
            if items and (mask := np.isnan(seconds) & np.all(kinds, axis=0)).any():
                data.loc[:, screen] = np.where(mask, make_tagged_nan(scoring.NOT_REACHED), seconds)
                tagged_columns.append(screen)
    return tagged_columns
