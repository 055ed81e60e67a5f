"""The public calls: validate, estimate, build the result."""

from jupyter_rr.likelihood.fit.dif import fit_dif
from jupyter_rr.likelihood.fit.likelihood import fit_response_likelihood

__all__ = ["fit_dif", "fit_response_likelihood"]
