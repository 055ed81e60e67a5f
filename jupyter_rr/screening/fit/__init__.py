"""The public functions."""

from jupyter_rr.screening.fit.comparison import compare_results
from jupyter_rr.screening.fit.screening import screen

__all__ = ["compare_results", "screen"]
