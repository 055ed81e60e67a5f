"""The result classes."""

from jupyter_rr.text.results.features import TextFeatures
from jupyter_rr.text.results.models import TextModels

__all__ = ["TextFeatures", "TextModels"]
