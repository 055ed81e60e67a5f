"""TIMSS and PIRLS student files, as IEA ships them."""

from jupyter_rr.io.timss.dataset import Timss
from jupyter_rr.io.timss.reader import read_pirls, read_timss

__all__ = ["Timss", "read_pirls", "read_timss"]
