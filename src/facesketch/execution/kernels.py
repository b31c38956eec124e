"""How hot loops are compiled.

Kernels are serial and release the GIL; `threads.share` spreads them over the cores. Numba's own
`parallel=True` can abort the process when two threads enter one kernel.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import event

log = logging.getLogger("facesketch")


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` at its first call, and keep the code on disk where a folder allows it."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _announce_once("No cache folder is writable, so each run compiles; set NUMBA_CACHE_DIR.")
    return compiled


@cache
def _announce_once(message: str) -> None:
    log.info(message)


class _Announcer(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("facesketch."):
            _announce_once("Compiling for this processor. It takes some seconds, and happens once.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
