"""Running one job on many inputs."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import PurePath
from typing import Any

from threadpoolctl import threadpool_limits

from facesketch.errors import ClusterError, FacesketchError, UnexpectedError, describe_unexpected
from facesketch.execution.progress import track
from facesketch.execution.threads import free_cores, work_alone

log = logging.getLogger("facesketch")
type Submit = Callable[[Any], Future[Any]]
type Again = Callable[[], Future[Any]]


class Executor:
    """Maps work over inputs in order, with a bounded number in flight, so memory stays flat."""

    def start(self, work: Callable[[Any], Any]) -> AbstractContextManager[tuple[Submit, int]]:
        """Give `work` to each worker. Yields the way to submit an input, and how many may wait."""
        raise NotImplementedError

    def map[T, R](self, work: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
        """Each item's result. The first error ends the job, and is raised as it was."""
        for result in track(self._results(work, iter(items), len(items)), label, len(items)):
            if isinstance(result, ClusterError):
                raise result
            yield result

    def attempt[T, R](
        self,
        work: Callable[[Any], R],
        items: Sequence[T],
        label: str,
        fetch: Callable[[T], Any] = lambda item: item,
    ) -> Iterator[tuple[T, R | FacesketchError]]:
        """Each item with `work(fetch(item))`, or with its error, so that the others go on.

        `fetch` runs in the calling thread: it reads what a worker may have no way to reach.
        """
        inputs = (_or_error(fetch, item) for item in items)
        results = self._results(partial(_or_error, work), inputs, len(items))
        return track(zip(items, results, strict=True), label, len(items))

    def result[R](self, future: Future[R], name: str, again: Again) -> R | FacesketchError:
        """Wait for one input. Where workers can die, it may be tried `again` with no other."""
        return future.result()

    def _results[T, R](
        self, work: Callable[[T], R], inputs: Iterator[T], count: int
    ) -> Iterator[Any]:
        if count < 2:
            yield from map(work, inputs)
            return
        waiting: deque[tuple[Future[R], T]] = deque()
        with self.start(work) as (submit, limit):

            def alone(one: T) -> Future[R]:
                for other, _ in waiting:
                    other.exception()  # waits until it is done
                return submit(one)

            def oldest() -> R | FacesketchError:
                future, one = waiting.popleft()
                return self.result(future, _name_of(one), partial(alone, one))

            try:
                for one in inputs:
                    waiting.append((submit(one), one))
                    if len(waiting) >= limit:
                        yield oldest()
                while waiting:
                    yield oldest()
            finally:
                for future, _ in waiting:
                    future.cancel()


def _name_of(item: object) -> str:
    """What to call an input in a message: its file, or the first file of several."""
    if isinstance(item, list | tuple) and item:
        return _name_of(item[0])
    return str(item if isinstance(item, str | PurePath) else getattr(item, "name", "an input"))


def _or_error[R](work: Callable[[Any], R], item: Any) -> R | FacesketchError:
    if isinstance(item, FacesketchError):
        return item
    # Each error is a fresh one, since the first one's traceback would keep the image alive.
    try:
        return work(item)
    except FacesketchError as error:
        return type(error)(*error.args)
    except Exception as error:
        log.debug("%s failed.", _name_of(item), exc_info=True)
        return UnexpectedError(describe_unexpected(error), _name_of(item))


class Threads(Executor):
    """One thread a core, each taking whole inputs."""

    @contextmanager
    def start(self, work: Callable[[Any], Any]) -> Iterator[tuple[Submit, int]]:
        workers = free_cores()
        with threadpool_limits(1), ThreadPoolExecutor(workers, initializer=work_alone) as pool:
            yield (lambda one: pool.submit(work, one)), 4 * workers


def settle_worker() -> None:
    """Keep a worker's libraries to one core, since there is a worker for each."""
    import cv2

    work_alone()
    cv2.setNumThreads(1)
    threadpool_limits(1)
