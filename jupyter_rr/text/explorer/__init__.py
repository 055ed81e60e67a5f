"""The explorer for text responses."""

from jupyter_rr.text.explorer.text_explorer import TextExplorer

__all__ = ["TextExplorer"]
