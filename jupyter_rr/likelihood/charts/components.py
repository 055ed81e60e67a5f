"""Encodings and layout that the charts of items and of persons share."""

from collections.abc import Iterable

from jupyter_rr.plotting.components import NARROW_WIDTH, format_labels, make_sort_order, make_title
from jupyter_rr.plotting.spec import AnyChart
from jupyter_rr.plotting.theme import BLUE, ORANGE
from jupyter_rr.plotting.vega import alt

_HEIGHT = 170
_SECONDS_TICKS = [0.01, 0.1, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000]


def combine_layers(
    layers: Iterable[AnyChart], title: str, subtitle: str, **title_properties: int
) -> AnyChart:
    """Return `layers` as one chart of the standard size."""
    return alt.layer(*layers).properties(
        title=make_title(title, subtitle, **title_properties), width=NARROW_WIDTH, height=_HEIGHT
    )


def make_seconds_axis(field: str) -> alt.X:
    """Return an x encoding of `field` in seconds, on a log scale."""
    x = alt.X(f"{field}:Q", title="Seconds (log scale)").scale(type="log", nice=False)
    return x.axis(values=_SECONDS_TICKS, format=",~f", grid=False)


def make_number_tooltips(**titles: str) -> list[alt.Tooltip]:
    """Return a tooltip with two decimals for each field in `titles`."""
    return [alt.Tooltip(f"{field}:Q", title=title, format=".2f") for field, title in titles.items()]


def make_group_columns(labels: Iterable[str], groups: tuple[str, ...]) -> dict[str, list[object]]:
    """Return the columns that `make_group_color` reads, for rows with the group `labels`."""
    labels = list(labels)
    return {"group": [*format_labels(labels)], "order": [groups.index(label) for label in labels]}


def make_group_color() -> alt.Color:
    """Return an encoding in which the reference group is blue and the focal group orange."""
    color = alt.Color("group:N", sort=make_sort_order(), title=None).scale(range=[BLUE, ORANGE])
    return color.legend(orient="bottom", symbolOpacity=1, symbolType="circle")
