"""Can I trust these responses, and does it change my results?"""

import logging

import lazy_loader

from jupyter_rr.version import __version__ as __version__

# The public names are listed in __init__.pyi. Each is imported on first use, so a script or a
# worker process imports neither Altair nor the widgets.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Without a handler, logging's last resort would print every logged traceback under the cell.
logging.getLogger(__name__).addHandler(logging.NullHandler())
