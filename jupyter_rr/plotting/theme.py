"""The colors and fonts of every chart."""

#: Okabe and Ito's colour-blind-safe palette, without black, which a dark page would hide.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800")
BLUE, ORANGE, GREEN, PINK, SKY, RED, OLIVE = PALETTE
GREY = "#8c949c"

# On screen these four are replaced by JupyterLab's own colours, so they follow light and dark.
FOREGROUND = "#20262c"
MUTED = "#5c6670"
GRID = "#e3e6e9"
BACKGROUND = "#fffffe"

_FONT = "Arial, Liberation Sans, sans-serif"
_LABEL_STYLE = {
    "labelColor": FOREGROUND,
    "labelFontSize": 12,
    "labelLimit": 150,
    "titleColor": MUTED,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
}
THEME_CONFIG = {
    "font": _FONT,
    "view": {"stroke": None},
    "mark": {"color": BLUE},
    "text": {"color": FOREGROUND, "fontSize": 12},
    "rule": {"color": FOREGROUND},
    "range": {"category": list(PALETTE)},
    "axis": {**_LABEL_STYLE, "domainColor": MUTED, "tickColor": MUTED, "gridColor": GRID},
    "axisQuantitative": {"tickCount": 5},
    "legend": {**_LABEL_STYLE, "orient": "top", "offset": 6, "symbolBaseStrokeColor": FOREGROUND},
    "header": _LABEL_STYLE,
    "title": {
        "anchor": "start",
        "frame": "bounds",
        "color": FOREGROUND,
        "fontSize": 13,
        "subtitleColor": MUTED,
        "subtitleFontSize": 12,
    },
}


def build_screen_css() -> str:
    """Return the CSS rules that replace the theme's neutral colors with the page's."""
    neutral_colors = {
        "foreground": FOREGROUND,
        "muted": MUTED,
        "grid": GRID,
        "background": BACKGROUND,
    }
    return "\n".join(
        f'.rr-chart [{attribute}="{color}"] {{ {attribute}: var(--rr-{name}); }}'
        for name, color in neutral_colors.items()
        for attribute in ("fill", "stroke")
    )
