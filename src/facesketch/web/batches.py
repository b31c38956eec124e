"""Batches of uploads, kept in temporary files that no other program can open."""

import io
import itertools
import os
import secrets
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, Literal

from fastapi import HTTPException

from facesketch.errors import NotFoundError
from facesketch.gallery.history import now
from facesketch.inputs.listing import Upload
from facesketch.web.guard import MAX_UPLOAD
from facesketch.web.jobs import Job

GONE = "this upload is no longer held; choose it again"


@dataclass(frozen=True)
class HeldUpload(Upload):
    """An upload in a batch.

    id: the batch's ID, a hyphen and a number.
    role: what it is for, such as "photos" or "table".
    """

    id: str
    role: str


class Batch:
    """Uploads that belong together, stored end to end in one temporary file that has no name.

    The system deletes such a file however the server ends. The user's name for an upload is only
    ever a label, and never a path.

    purpose: a word by which the page finds its unfinished work again, such as "enrolment".
    too_large: the names of files that the user chose, but that were too large to send.
    job: the latest job that used the batch.
    work: whatever its routes keep between requests.
    """

    def __init__(self, purpose: str, too_large: Iterable[str] = ()) -> None:
        self.id, self.time = secrets.token_hex(8), now()
        self.purpose, self.too_large = purpose, list(too_large)
        self.job: Job | None = None
        self.work: Any = None
        self._uploads: dict[tuple[str, str], HeldUpload] = {}  # by role and name
        self._spans: dict[str, tuple[int, int]] = {}  # each ID's start and size in the file
        self._numbers = itertools.count(1)
        self._file = TemporaryFile()  # noqa: SIM115
        self._lock = threading.RLock()

    def add(self, role: str, name: str, content: BinaryIO) -> HeldUpload:
        with self._opened() as file:
            if (role, name) in self._uploads:
                raise HTTPException(409, f"{name}: two files have this name")
            key = f"{self.id}-{next(self._numbers)}"
            self._spans[key] = _append(file, content)
            upload = self._uploads[role, name] = HeldUpload(name, _Part(self, key), key, role)
            return upload

    def too_large_messages(self) -> list[str]:
        return [f"{name}: the file is over {MAX_UPLOAD // 2**20} MB" for name in self.too_large]

    def of(self, role: str | None = None) -> list[HeldUpload]:
        """The uploads in one role, or in any."""
        with self._lock:
            return [upload for upload in self._uploads.values() if role in (None, upload.role)]

    def named(self, role: str, name: str) -> HeldUpload:
        if not (upload := self._uploads.get((role, name))):
            raise NotFoundError("not in this batch", name)
        return upload

    def with_id(self, key: str) -> HeldUpload:
        if not (upload := next((upload for upload in self.of() if upload.id == key), None)):
            raise NotFoundError(GONE)
        return upload

    def read(self, key: str) -> bytes:
        with self._opened() as file:
            if key not in self._spans:
                raise NotFoundError(GONE)
            start, size = self._spans[key]
            file.seek(start)
            return file.read(size)

    def keep_only(self, kept: Iterable[HeldUpload]) -> None:
        """Delete all the other uploads."""
        uploads = {(upload.role, upload.name): upload for upload in kept}
        with self._opened() as old:
            new = TemporaryFile()  # noqa: SIM115
            spans = {
                upload.id: _append(new, upload.stored.open("rb")) for upload in uploads.values()
            }
            self._file, self._spans, self._uploads = new, spans, uploads
            old.close()

    def close(self) -> None:
        # A full disk fails the last flush, but the file is closed and deleted all the same.
        with self._lock, suppress(OSError):
            self._file.close()

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with self._lock:
            if self._file.closed:
                raise NotFoundError(GONE)
            yield self._file


def _append(file: IO[bytes], content: BinaryIO) -> tuple[int, int]:
    start = file.seek(0, os.SEEK_END)
    shutil.copyfileobj(content, file)
    file.flush()
    return start, file.tell() - start


@dataclass(frozen=True)
class _Part:
    batch: Batch
    key: str

    def open(self, mode: Literal["rb"]) -> BinaryIO:
        return io.BytesIO(self.batch.read(self.key))
