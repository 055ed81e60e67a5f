"""The type of any Altair chart, and its Vega-Lite spec for a view."""

import json
from typing import Any, TypeAlias

from jupyter_rr.plotting.theme import THEME_CONFIG
from jupyter_rr.plotting.vega import alt

AnyChart: TypeAlias = (
    alt.Chart
    | alt.LayerChart
    | alt.HConcatChart
    | alt.VConcatChart
    | alt.ConcatChart
    | alt.FacetChart
    | alt.RepeatChart
)


def apply_theme(spec: dict[str, Any]) -> dict[str, Any]:
    """Return a Vega-Lite spec with the theme as the default for its own configuration."""
    config = alt.utils.update_nested(THEME_CONFIG, spec.get("config", {}), copy=True)
    return {**spec, "config": config}


def serialize_screen_spec(chart: AnyChart, *, validate: bool = True) -> str:
    """Return the themed spec as JSON, with a transparent background unless it names one."""
    spec = apply_theme(chart.to_dict(validate=validate, context={"pre_transform": False}))
    spec["config"].setdefault("background", "transparent")
    return json.dumps(spec)
