"""The public functions of Mokken scaling."""

from jupyter_rr.mokken.fit.ordering import check_item_ordering
from jupyter_rr.mokken.fit.scale import fit_mokken
from jupyter_rr.mokken.fit.selection import select_scales

__all__ = ["check_item_ordering", "fit_mokken", "select_scales"]
