"""The result classes."""

from jupyter_rr.likelihood.results.dif import Dif
from jupyter_rr.likelihood.results.likelihood import ResponseLikelihood

__all__ = ["Dif", "ResponseLikelihood"]
