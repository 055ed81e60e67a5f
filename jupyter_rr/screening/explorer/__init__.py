"""The explorer for screening."""

from jupyter_rr.screening.explorer.screening import ScreeningExplorer

__all__ = ["ScreeningExplorer"]
