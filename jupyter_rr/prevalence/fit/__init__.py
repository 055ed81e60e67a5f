"""The public functions: validate the input, estimate, and build the result."""

from jupyter_rr.prevalence.fit.prevalence import fit_prevalence
from jupyter_rr.prevalence.fit.random_responders import fit_random_responders

__all__ = ["fit_prevalence", "fit_random_responders"]
