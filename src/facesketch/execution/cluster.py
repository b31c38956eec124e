"""The same work on many machines, through Dask."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from facesketch.errors import ClusterError, FacesketchError
from facesketch.execution.executor import Again, Executor, Submit, settle_worker

try:
    import distributed
except ImportError as error:
    raise ClusterError("a cluster needs Dask; install facesketch with its cluster extra") from error

log = logging.getLogger("facesketch")
_thread = threading.local()
_HAND_OUT_TRIES, _HAND_OUT_PAUSE = 5, 0.5  # seconds between tries


class _Held(distributed.WorkerPlugin):
    """The scheduler gives a plugin to each worker once, and to those that join later."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work


def _run(name: str, item: Any) -> Any:
    if not hasattr(_thread, "settled"):
        settle_worker()
        _thread.settled = True
    held: Any = distributed.get_worker().plugins[name]
    return held.work(item)


class Cluster(Executor):
    """The workers of the Dask scheduler at `address`. A dead worker's inputs go to the others.

    TLS is set through Dask's own configuration.
    """

    def __init__(self, address: str) -> None:
        self.address = address

    @contextmanager
    def start(self, work: Callable[[Any], Any]) -> Iterator[tuple[Submit, int]]:
        try:
            client = distributed.Client(self.address, timeout=15, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ClusterError(f"no Dask scheduler answers at {self.address}: {error}") from error
        name = f"facesketch-{uuid.uuid4()}"
        with client:
            if not client.nthreads():
                log.info("Waiting for a worker to join %s.", self.address)
                client.wait_for_workers(1)
            self._hand_out(client, _Held(work), name)
            try:
                # Dask's own futures, which wait again when a finished result dies with its worker.
                submit: Any = partial(client.submit, _run, name, pure=False)
                yield submit, 8 * sum(client.nthreads().values())
            finally:
                # A worker that has just died cannot be told, and needn't be.
                with suppress(OSError, KeyError):
                    client.unregister_worker_plugin(name)

    def _hand_out(self, client: distributed.Client, held: _Held, name: str) -> None:
        """This fails while the scheduler still lists a worker that has just died."""
        for tries_left in reversed(range(_HAND_OUT_TRIES)):
            try:
                client.register_plugin(held, name=name)
                return
            except OSError as error:
                if not tries_left:
                    raise ClusterError(f"cannot reach {self.address}'s workers: {error}") from error
                time.sleep(_HAND_OUT_PAUSE)

    def result[R](self, future: Future[R], name: str, again: Again) -> R | FacesketchError:
        try:
            # Dask blames every input that a dying worker held, so each gets a try on its own.
            with suppress(distributed.KilledWorker):
                return future.result()
            return again().result()
        except distributed.KilledWorker:
            return ClusterError(f"{name}: each worker that took it died, perhaps out of memory")
        except CancelledError as error:
            raise ClusterError(f"the scheduler at {self.address} went away; run again") from error
