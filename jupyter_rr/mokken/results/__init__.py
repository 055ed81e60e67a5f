"""The result classes of Mokken scaling."""

from jupyter_rr.mokken.results.ordering import ItemOrdering
from jupyter_rr.mokken.results.scale import Mokken
from jupyter_rr.mokken.results.selection import ScaleSelection

__all__ = ["ItemOrdering", "Mokken", "ScaleSelection"]
