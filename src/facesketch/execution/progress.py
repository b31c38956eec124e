"""Progress of long work. The library reports it; a front end may choose to show it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type Watcher = Callable[[str, int, int], None]  # what is being done, how many are done, of how many

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Tell `watcher` of all progress made inside the block. It may raise, to cancel the work."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def track[T](items: Iterable[T], label: str, total: int) -> Iterator[T]:
    report = _watcher.get() or (lambda *_: None)
    report(label, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        report(label, done, total)
