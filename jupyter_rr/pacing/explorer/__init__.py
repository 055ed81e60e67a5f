"""The explorer for pacing classes."""

from jupyter_rr.pacing.explorer.pacing import PacingExplorer

__all__ = ["PacingExplorer"]
