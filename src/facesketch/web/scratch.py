"""A server's temporary folder, which the next server deletes if this one is killed."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_PREFIX = "facesketch-server-"
_LOCK, _LOCK_WAS_TAKEN = "lock", "started"


@contextmanager
def private_temporary_folder() -> Iterator[None]:
    """Keep all of this process's temporary files in one private folder while the block runs."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError, sqlite3.Error):  # it is another user's, or its server still runs
            if not folder.is_symlink() and (folder / _LOCK_WAS_TAKEN).exists():
                _locked(folder).close()
                shutil.rmtree(folder)
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as own, closing(_locked(Path(own))):
        Path(own, _LOCK_WAS_TAKEN).touch()
        shared, tempfile.tempdir = tempfile.tempdir, own
        try:
            yield
        finally:
            tempfile.tempdir = shared


def _locked(folder: Path) -> sqlite3.Connection:
    """Take a folder's lock. SQLite's works on every system, and ends when its process does."""
    lock = sqlite3.connect(folder / _LOCK, timeout=0, isolation_level=None)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        lock.close()
        raise
    return lock
