"""The bread of the sandwich covariance. `SurveyDesign.compute_covariance` gives the meat."""

import numpy as np

from jupyter_rr.stats.arrays import Bools, Floats
from jupyter_rr.stats.optimize import make_positive_definite


def compute_bread(information: Floats, free_mask: Bools, *, regularize: bool = False) -> Floats:
    """Invert the information matrix over the free parameters.

    Parameters
    ----------
    information : ndarray of shape (parameters, parameters)
        The negative Hessian of the log-likelihood.
    free_mask : ndarray of shape (parameters,)
        False for a parameter that is fixed or on a bound, which is treated as known.
    regularize : bool, default=False
        Make the block of the free parameters positive definite first.

    Returns
    -------
    ndarray of shape (parameters, parameters)
        The inverse, with 0 in the rows and columns of the other parameters.

    Raises
    ------
    numpy.linalg.LinAlgError
        If `regularize` is False and the block is not positive definite.
    """
    free_indices = np.ix_(free_mask, free_mask)
    free_block = information[free_indices]
    if regularize:
        free_block = make_positive_definite(free_block)
    else:
        np.linalg.cholesky(free_block)  # inv() alone would accept an indefinite matrix
    bread = np.zeros_like(information)
    bread[free_indices] = np.linalg.inv(free_block)
    return bread
