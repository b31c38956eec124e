"""The gallery's SQLite file: opening it, and its transactions."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from facesketch.errors import GalleryError, SettingsError
from facesketch.gallery import schema

FILE = "gallery.sqlite"
_LOCK_FILE = f"{FILE}-lock"
_TIMEOUT_SECONDS = 600  # to wait for another writer
_POLL_SECONDS = 0.002
_CHECKPOINT_SECONDS = 0.5  # to wait for readers, before other writers get a turn
_SETTINGS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, a plain fsync leaves the data in the drive's cache
    "temp_store = MEMORY",  # or sorts and statement journals go to the system's temporary folder
)


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(
        path, timeout=_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        for setting in _SETTINGS:
            db.execute(f"PRAGMA {setting}")
    except sqlite3.Error:
        db.close()
        raise
    return db


def holds_gallery(folder: Path) -> bool:
    """Whether the folder has a gallery's file. Raises `GalleryError` if that cannot be told.

    `Path.exists` would say no for another user's gallery, which only its owner may look into.
    """
    try:
        (folder / FILE).stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError as error:
        raise GalleryError(f"cannot be opened ({error.strerror})", folder) from error
    return True


def make_gallery_folder(folder: Path) -> None:
    """Make the folder of a new gallery, or take one that holds nothing yet."""
    if folder.is_file() or any(not f.name.startswith((".", FILE)) for f in folder.glob("*")):
        raise GalleryError("not a gallery, and not empty; name a new folder", folder)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


def remove_leftovers(folder: Path) -> None:
    """Delete the half-written files that killed runs left."""
    for leftover in folder.glob(".*.partial*"):
        leftover.unlink(missing_ok=True)


@contextmanager
def scratch_database(folder: Path) -> Iterator[tuple[sqlite3.Connection, Path]]:
    """A new, private database in `folder`, which is deleted when the block ends."""
    path = folder / f".{secrets.token_hex(8)}.partial"
    path.touch(0o600)
    try:
        with closing(connect(path)) as db:
            yield db, path
    finally:
        path.unlink(missing_ok=True)


class Database:
    """A pool of connections to one gallery, which creates or upgrades the file if need be.

    Threads and processes may share a gallery, and readers never wait for a writer. SQLite's errors
    come out as `GalleryError`.
    """

    def __init__(self, folder: Path, create: bool) -> None:
        self.folder, self.path = folder, folder / FILE
        self._idle: list[sqlite3.Connection] = []
        if not holds_gallery(folder):
            if not create:
                raise GalleryError("no gallery here; make one with enroll", folder)
            make_gallery_folder(folder)
            self.path.touch(0o600)  # SQLite gives its side files the same mode
        try:
            if self._format(create) < schema.FORMAT:
                with self.exclusive_connection() as db:
                    self._bring_up_to_date(db, self._format(create))
        except BaseException:
            self.close()
            raise

    def _format(self, create: bool) -> int:
        """The version of the stored format, or 0 for a file that holds nothing yet."""
        with self.reading() as db:
            version, application, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_schema) "
                "FROM pragma_user_version, pragma_application_id"
            ).fetchone()
        if application != schema.APPLICATION_ID and (tables or not create):
            raise GalleryError("damaged, or not a facesketch gallery", self.path)
        if version > schema.FORMAT:
            raise GalleryError("made by a newer facesketch; upgrade to open it", self.folder)
        return int(version)

    def _bring_up_to_date(self, db: sqlite3.Connection, version: int) -> None:
        if not version:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("BEGIN IMMEDIATE")
            schema.create(db)
            db.commit()
        elif version < schema.FORMAT:
            # Imported here, since a migration is written with the modules that build on this one.
            from facesketch.gallery.migration import migrate

            migrate(db, self.folder, version)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        db = None
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = connect(self.path)
            yield db
        except OverflowError as error:
            raise SettingsError("that number is too large for anything in a gallery") from error
        except sqlite3.OperationalError as error:
            raise GalleryError(str(error), self.folder) from error
        except sqlite3.DatabaseError as error:
            raise GalleryError(f"damaged ({error}); restore a backup", self.path) from error
        finally:
            if db:
                db.rollback()
                self._idle.append(db)

    @contextmanager
    def exclusive_connection(self) -> Iterator[sqlite3.Connection]:
        """A connection outside any transaction, while nobody else may write or checkpoint.

        SQLite's own lock lets a checkpoint run beside a write, and before version 3.51.3 that can,
        very rarely, damage the file. So writers also take turns at a lock file.
        """
        lock = FileLock(self.folder / _LOCK_FILE, mode=0o600)
        try:
            with lock.acquire(_TIMEOUT_SECONDS, _POLL_SECONDS), self._connection() as db:
                yield db
        except Timeout as error:
            raise GalleryError("another program keeps it busy", self.folder) from error

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A read transaction, which sees the gallery as it was at one moment."""
        with self._connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A write transaction. It is on disk when the block ends, or is undone if that raises."""
        with self.exclusive_connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.commit()

    @contextmanager
    def dry_run_writing(self) -> Iterator[sqlite3.Connection]:
        """A write transaction that stays in memory and is always undone."""
        with self.exclusive_connection() as db:
            db.execute("PRAGMA cache_spill = OFF")
            db.execute("BEGIN IMMEDIATE")
            try:
                yield db
            finally:
                db.rollback()
                db.execute("PRAGMA cache_spill = ON")

    def empty_write_ahead_log(self, wait: bool) -> None:
        """Checkpoint and truncate the write-ahead log, which may still hold erased data.

        An earlier reader, such as a backup, prevents that. With `wait` it is tried again until the
        reader ends, and searches go on meanwhile.
        """
        deadline = time.monotonic() + (_TIMEOUT_SECONDS if wait else 0)
        while True:
            with self.exclusive_connection() as db:
                db.execute(f"PRAGMA busy_timeout = {int(1000 * _CHECKPOINT_SECONDS)}")
                try:
                    if not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        return
                finally:
                    db.execute(f"PRAGMA busy_timeout = {1000 * _TIMEOUT_SECONDS}")
            if time.monotonic() > deadline:
                raise GalleryError("another program is still reading the gallery", self.folder)
            time.sleep(_CHECKPOINT_SECONDS)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
