"""The public functions for text responses."""

from jupyter_rr.text.fit.features import text_features
from jupyter_rr.text.fit.models import fit_text_models

__all__ = ["fit_text_models", "text_features"]
