"""How hot loops are compiled.

Kernels are serial and release the GIL; `threads.share` spreads them over the cores. Numba's own
`parallel=True` can abort the process when two threads enter one kernel.

A kernel makes no arrays: its caller gives it room to work in. So it needs none of Numba's runtime,
which would count references inside its loops, and take time to start.
"""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, event

log = logging.getLogger("facesketch")


def kernel(function: Callable[..., Any], inline: bool = False) -> Any:
    """Compile `function` at its first call, and keep the code on disk where a folder allows it."""
    options = {"forceinline": inline, "no_cpython_wrapper": inline, "no_cfunc_wrapper": True}
    compiled = numba.njit(function, nogil=True, error_model="numpy", _nrt=False, **options)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _announce_once("No cache folder is writable, so each run compiles; set NUMBA_CACHE_DIR.")
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that is compiled into the kernels that call it. Python must not call it."""
    return kernel(function, inline=True)


class _Cache(caching.FunctionCache):
    """Numba's cache of compiled code, which loads faster and notices edits to other files."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that compiling needs, SciPy included, in a third of a second.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba checks only the kernel's own file, but the code of its helpers is compiled into it.
        folders = Path(__file__).parent, Path(self._py_func.__code__.co_filename).parent
        return *super()._index_key(signature, codegen), *map(_digest_of_kernels, folders)


@cache
def _digest_of_kernels(folder: Path) -> str:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    compiled = [source for source in sources if re.search(rb"@(kernel|inlined|intrinsic)", source)]
    return hashlib.sha256(b"".join(compiled)).hexdigest()


@cache
def _announce_once(message: str) -> None:
    log.info(message)


class _Announcer(event.Listener):
    def on_start(self, event: Any) -> None:
        if str(event.data["dispatcher"].py_func.__module__).startswith("facesketch."):
            _announce_once("Compiling for this processor. It takes some seconds, and happens once.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())

# A picture's arrays are a few megabytes each. glibc gives such memory back when it is freed, and
# takes it again page by page, until it has once freed a larger block; see mallopt(3).
np.empty(30 << 20, np.uint8)
