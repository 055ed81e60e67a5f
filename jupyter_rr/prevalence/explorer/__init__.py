"""The explorer for random responders."""

from jupyter_rr.prevalence.explorer.prevalence import PrevalenceExplorer

__all__ = ["PrevalenceExplorer"]
