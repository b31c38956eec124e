"""Long work that runs in the background, reports its progress, and can be cancelled."""

import logging
import secrets
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from facesketch.errors import FacesketchError, describe_unexpected
from facesketch.execution.progress import watching
from facesketch.web.wording import page_message

log = logging.getLogger("facesketch")


class _Cancelled(Exception):
    pass


class Job:
    """A piece of background work. The function `work` is given the job, and sets its `result`.

    kind: what it does, such as "enrolment".
    settings: what it was asked to do, for the page to show.
    state: "running", and then "done", "cancelled" or "failed".
    """

    def __init__(
        self, kind: str, work: Callable[[Job], None], settings: dict[str, Any] | None = None
    ) -> None:
        self.id = secrets.token_hex(8)
        self.kind, self.settings = kind, settings or {}
        self.state, self.label, self.done, self.total = "running", "Waiting", 0, 0
        self.result: Any = None
        self.error = ""
        self.cancelling = False
        self._work = work

    @property
    def running(self) -> bool:
        return self.state == "running"

    def start(self, worker: Executor, finish: Callable[[], None]) -> None:
        """Queue the job. `finish` is called however it ends, and before its state says so."""
        self._finish = finish
        self._future = worker.submit(self._run)

    def cancel(self) -> None:
        """Drop the job if it is waiting. A running one stops at its next report of progress."""
        self.cancelling = True
        if self._future.cancel():
            self._end("cancelled")

    def advance(self, label: str, done: int = 0, total: int = 0) -> None:
        if self.cancelling:
            raise _Cancelled
        self.label, self.done, self.total = label, done, total

    def to_json(self, *, with_result: bool = True) -> dict[str, Any]:
        names = "id", "kind", "settings", "state", "label", "done", "total", "error", "cancelling"
        fields = {name: getattr(self, name) for name in names}
        ended = fields["state"] != "running"
        return {**fields, "result": self.result if ended and with_result else None}

    def _run(self) -> None:
        state = "failed"
        try:
            with watching(self.advance):
                self._work(self)
            state = "done"
        except _Cancelled:
            state = "cancelled"
        except (FacesketchError, OSError) as error:
            self.error = page_message(error)
        except Exception as error:
            log.debug("A job failed.", exc_info=True)
            self.error = describe_unexpected(error)
        self._end(state)

    def _end(self, state: str) -> None:
        self._finish()
        self.state = state
