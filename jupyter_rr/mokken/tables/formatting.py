"""The number formats that the text and the charts share."""


def format_coefficient(value: float, digits: int = 3) -> str:
    """Format a coefficient without its leading zero, as in .563."""
    text = f"{value:z.{digits}f}"
    return text.replace("0.", ".", 1) if abs(value) < 1 else text


def format_bound(lower_bound: float) -> str:
    """Format a lower bound with two decimals, or more if it has them."""
    if round(lower_bound, 2) == lower_bound:
        return format_coefficient(lower_bound, 2)
    return f"{lower_bound:g}".removeprefix("0")
