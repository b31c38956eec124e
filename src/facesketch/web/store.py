"""The server's uploads and jobs. Each has an ID, so that a page can find it after a reload."""

import io
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import BinaryIO, Literal

from fastapi import HTTPException, UploadFile

from facesketch.errors import NotFoundError, SettingsError
from facesketch.inputs.listing import Upload
from facesketch.web.batches import GONE, Batch
from facesketch.web.jobs import Job

# Each batch is an open file, of which macOS allows a process 256.
MOST_BATCHES = 32  # of each purpose; the one that was used longest ago makes room
MOST_JOBS = 32  # that wait, and again that are remembered once they have ended


@dataclass(frozen=True)
class _InRequest:
    file: BinaryIO

    def open(self, mode: Literal["rb"]) -> BinaryIO:
        self.file.seek(0)
        return io.BytesIO(self.file.read())


class Store:
    """Holds batches and jobs. Threads may share it. Jobs run one at a time, in the order given."""

    def __init__(self) -> None:
        self._batches: dict[str, Batch] = {}  # the one that was used last comes last
        self._jobs: dict[str, Job] = {}
        self._lock = threading.RLock()
        self._worker = ThreadPoolExecutor(1, "job")

    def open(self, purpose: str, too_large: Iterable[str] = ()) -> Batch:
        with self._lock:
            idle = [
                other for other in self.batches(purpose) if not (other.job and other.job.running)
            ]
            if len(idle) >= MOST_BATCHES:
                self.discard(idle[0].id)
            batch = Batch(purpose, too_large)
            self._batches[batch.id] = batch
            return batch

    def batches(self, purpose: str) -> list[Batch]:
        with self._lock:
            return [batch for batch in self._batches.values() if batch.purpose == purpose]

    def batch(self, key: str) -> Batch:
        with self._lock:
            if key not in self._batches:
                raise NotFoundError(GONE)
            self._batches[key] = self._batches.pop(key)
            return self._batches[key]

    def upload(self, key: str) -> Upload:
        return self.batch(key.partition("-")[0]).with_id(key)

    def given(
        self, files: Sequence[UploadFile | None] | None = (), ids: Sequence[str | None] | None = ()
    ) -> list[Upload]:
        """A request's pictures: those that came with it, and then those that it names by ID."""
        sent = [
            Upload(file.filename or "upload", _InRequest(file.file)) for file in files or () if file
        ]
        if not (uploads := sent + [self.upload(key) for key in ids or () if key]):
            raise SettingsError("send a picture, or the ID of an upload")
        return uploads

    def discard(self, key: str) -> None:
        """Delete a batch's uploads, and stop and forget its job."""
        with self._lock:
            batch = self._batches.pop(key, None)
            if batch and batch.job:
                self._jobs.pop(batch.job.id, None)
        if batch:
            if batch.job:
                batch.job.cancel()
            batch.close()

    def start(self, job: Job, batch: Batch, *, consuming: bool = False) -> dict[str, str]:
        """Queue a batch's next job, and return its ID as JSON. `consuming` deletes the batch."""
        with self._lock:
            if batch.job and batch.job.running:
                raise HTTPException(409, "these files are already being worked on")
            ended = [other.id for other in self._jobs.values() if not other.running]
            if len(self._jobs) - len(ended) >= MOST_JOBS:
                raise HTTPException(503, "busy; try again in a moment")
            for old in ended[:-MOST_JOBS]:
                del self._jobs[old]
            if batch.job:  # its result may hold thumbnails of faces that the next job deletes
                self._jobs.pop(batch.job.id, None)
            if consuming:
                self._batches.pop(batch.id, None)
            job.start(self._worker, batch.close if consuming else lambda: None)
            self._jobs[job.id] = batch.job = job
        return {"job": job.id}

    def job(self, key: str) -> Job:
        if not (job := self._jobs.get(key)):
            raise NotFoundError("no such job")
        return job

    def working(self) -> list[str]:
        """The kinds of the jobs that have not ended."""
        with self._lock:
            return [job.kind for job in self._jobs.values() if job.running]

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.cancel()
        self._worker.shutdown()
        for key in list(self._batches):
            self.discard(key)
