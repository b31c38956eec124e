"""One pool of threads, which the parts of a single job share."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

from threadpoolctl import threadpool_limits

from facesketch.errors import SettingsError

_state = threading.local()


@cache
def cores() -> int:
    """The cores to use: `FACESKETCH_THREADS`, or else all that this process may keep busy."""
    if wanted := os.environ.get("FACESKETCH_THREADS"):
        if not wanted.isdecimal() or int(wanted) < 1:
            raise SettingsError(f"FACESKETCH_THREADS must be 1 or more, not {wanted!r}")
        return int(wanted)
    import cv2

    # Python knows which cores we may run on, and OpenCV reads a container's CPU quota.
    visible, allowed = os.process_cpu_count() or 1, cv2.getNumberOfCPUs()
    if allowed < visible and "OMP_NUM_THREADS" not in os.environ:
        # BLAS and OpenMP ignore the quota. Tell those that are loaded, and those that will be.
        threadpool_limits(allowed)
        os.environ["OMP_NUM_THREADS"] = str(allowed)
    return min(visible, allowed)


def work_alone() -> None:
    """Keep the calling thread's jobs on that thread, since other workers fill the other cores."""
    _state.alone = True


def free_cores() -> int:
    return 1 if getattr(_state, "alone", False) else cores()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "facesketch", initializer=work_alone)


def each[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    return list((map if free_cores() == 1 else _pool().map)(work, items))


def both[T, R](first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """The results of two jobs, which run side by side if a core is free."""
    results: list[Any] = each(lambda work: work(), [first, second])
    return results[0], results[1]


def share[R](work: Callable[[int, int], R], count: int, least: int = 200) -> list[R]:
    """Call `work(start, stop)` on one slice of `range(count)` a core, each `least` or longer."""
    parts = max(1, min(free_cores(), count // least))
    first, *others = pairwise(count * part // parts for part in range(parts + 1))
    waiting = [_pool().submit(work, *part) for part in others]
    return [work(*first), *(future.result() for future in waiting)]
