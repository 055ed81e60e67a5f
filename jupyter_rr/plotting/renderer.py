"""Rendering a Vega-Lite spec as an image, in the V8 engine that vl-convert embeds.

V8 reserves about 64 GB of address space when it starts, and aborts the process if it cannot.
Under ``ulimit -v`` it is therefore started in a child process first.
"""

import logging
import subprocess
import sys
from functools import cache
from typing import Any

from jupyter_rr.errors import InputError

_logger = logging.getLogger(__name__)

_PROBE_TIMEOUT_SECONDS = 120
# The child gets only the address space that the parent has left (argv[1]), and dumps no core.
_PROBE_SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]), int(sys.argv[1])))
sys.path[:] = sys.argv[2:]
import vl_convert
vl_convert.vegalite_to_svg({"mark": "point"}, allowed_base_urls=[])
"""


class RendererUnavailableError(InputError):
    """The renderer cannot start within this process's address-space limit."""


def check_renderer() -> None:
    """Raise `RendererUnavailableError` if starting V8 would abort this process."""
    if sys.platform != "win32":
        import resource

        limit_bytes = resource.getrlimit(resource.RLIMIT_AS)[0]
        if limit_bytes != resource.RLIM_INFINITY:
            _probe_renderer(limit_bytes)


def render_svg(spec: dict[str, Any]) -> str:
    """Return `spec` as SVG text, without network access."""
    check_renderer()
    import vl_convert

    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def render_png(spec: dict[str, Any], ppi: int) -> bytes:
    """Return `spec` as a PNG file at `ppi` pixels per inch, without network access."""
    check_renderer()
    import vl_convert

    return vl_convert.vegalite_to_png(spec, ppi=ppi, allowed_base_urls=[])


# A success must be cached: once V8 runs, its own reservation counts as used address space.
@cache
def _probe_renderer(limit_bytes: int) -> None:
    import psutil

    free_bytes = max(limit_bytes - psutil.Process().memory_info().vms, 0)
    try:
        subprocess.run(
            [sys.executable, "-c", _PROBE_SCRIPT, str(free_bytes), *map(str, sys.path)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        _logger.warning("The renderer did not start: %r", getattr(error, "stderr", error))
        raise RendererUnavailableError(
            "Charts cannot be rendered as images here: virtual memory is limited to "
            f"{limit_bytes / 2**30:.1f} GB (ulimit -v), and the renderer reserves about 65 GB, "
            "of which it uses under 1 GB. Charts in the notebook still work. For images, ask "
            "the administrator to raise the limit, or save the result as .rrz and export it "
            "on another computer.",
            code="renderer_unavailable",
            limit_bytes=limit_bytes,
        ) from None
