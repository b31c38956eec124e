"""The gallery's SQLite file: its schema, its transactions, and erasure."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facesketch.errors import GalleryError

FILE = "gallery.sqlite"
_APPLICATION_ID = 0x46534B47  # "FSKG"
_PATIENCE = 600  # seconds to wait for another writer; erasing a large gallery takes minutes

# One script for each format version. A released script never changes: add the next one.
MIGRATIONS = [
    """
    CREATE TABLE state (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE matchers (identity TEXT PRIMARY KEY, file BLOB NOT NULL);
    CREATE TABLE people (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE);
    CREATE TABLE details (
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (person, name)) WITHOUT ROWID;
    CREATE INDEX details_by_value ON details (name, value);
    CREATE TABLE photos (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        source TEXT NOT NULL, hash BLOB NOT NULL);
    CREATE INDEX photos_by_person ON photos (person);
    CREATE INDEX photos_by_source ON photos (source);
    CREATE INDEX photos_by_hash ON photos (hash);
    CREATE TABLE portraits (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, jpeg BLOB NOT NULL);
    CREATE TABLE vectors (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, vector BLOB NOT NULL);
    CREATE TABLE staged_vectors (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
        matcher TEXT NOT NULL, vector BLOB NOT NULL);
    CREATE TABLE removed (mark BLOB PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE searches (
        number INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, operator TEXT NOT NULL,
        case_name TEXT NOT NULL, matcher TEXT NOT NULL, filters TEXT NOT NULL,
        hidden TEXT NOT NULL, searched INTEGER NOT NULL, beyond TEXT NOT NULL,
        edit_of INTEGER REFERENCES searches, after_showing INTEGER NOT NULL, shown TEXT);
    CREATE INDEX searches_by_original ON searches (edit_of);
    CREATE TABLE queries (
        search INTEGER NOT NULL REFERENCES searches, place INTEGER NOT NULL,
        name TEXT NOT NULL, hash TEXT NOT NULL, framed BLOB, original BLOB,
        PRIMARY KEY (search, place));
    CREATE INDEX queries_by_hash ON queries (hash);
    CREATE TABLE candidates (
        search INTEGER NOT NULL REFERENCES searches, rank INTEGER NOT NULL,
        person INTEGER, photo INTEGER, id TEXT, source TEXT,
        score REAL NOT NULL, chance REAL NOT NULL, shortlisted INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (search, rank)) WITHOUT ROWID;
    CREATE INDEX candidates_by_person ON candidates (person)
    """,
]


def state(db: sqlite3.Connection, name: str) -> Any:
    """One of the gallery's few loose values.

    matcher: the identity of the matcher that made every vector.
    epoch: rises when an index file made before must not be used again.
    revision: rises when details change or photos go, so that caches in memory are stale.
    indexed: the last photo of the last index file written.
    erasing: a removal's bytes may still be on disk.
    salt: for the marks that stand for removed people.
    """
    if not (row := db.execute("SELECT value FROM state WHERE name = ?", (name,)).fetchone()):
        raise sqlite3.DatabaseError(f"its {name} is missing")
    return row[0]


def set_state(db: sqlite3.Connection, name: str, value: Any) -> None:
    db.execute("REPLACE INTO state VALUES (?, ?)", (name, value))


def bump(db: sqlite3.Connection, *names: str) -> None:
    db.executemany("UPDATE state SET value = value + 1 WHERE name = ?", zip(names))


class Database:
    """Threads and processes may share a gallery. Readers never wait for a writer."""

    def __init__(self, folder: Path, create: bool) -> None:
        self.folder, self.path = folder, folder / FILE
        self._idle: list[sqlite3.Connection] = []
        if not self.path.exists():
            if not create:
                raise GalleryError(f"{folder}: no gallery here; make one with enroll")
            self._make_folder()
        try:
            self._migrate(create)
        except GalleryError:
            self.close()
            raise

    def _make_folder(self) -> None:
        folder = self.folder
        if folder.is_file() or any(not f.name.startswith((".", FILE)) for f in folder.glob("*")):
            raise GalleryError(f"{folder}: not a gallery, and not empty; name a new folder")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        self.path.touch(0o600)  # SQLite gives its side files the same mode

    def _migrate(self, create: bool) -> None:
        if self._version(create) == len(MIGRATIONS):
            return
        with self.writing() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            for statement in ";".join(MIGRATIONS[version:]).split(";"):
                db.execute(statement)
            if not version:
                first = {"matcher": None, "epoch": 0, "revision": 0, "indexed": 0, "erasing": 0}
                for name, value in {**first, "salt": secrets.token_bytes(16)}.items():
                    set_state(db, name, value)
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self, create: bool) -> int:
        with self.reading() as db:
            version, application, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_schema) "
                "FROM pragma_user_version, pragma_application_id"
            ).fetchone()
        if application != _APPLICATION_ID and (tables or not create):
            raise GalleryError(f"{self.path}: damaged, or not a facesketch gallery")
        if version > len(MIGRATIONS):
            raise GalleryError(f"{self.folder}: made by a newer facesketch; upgrade to open it")
        return int(version)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        db = None
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = sqlite3.connect(
                    self.path, _PATIENCE, isolation_level=None, check_same_thread=False
                )
                for setting in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
                    db.execute(f"PRAGMA {setting}")
            yield db
        except sqlite3.OperationalError as error:
            raise GalleryError(f"{self.folder}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise GalleryError(f"{self.path}: damaged ({error}); restore a backup") from error
        finally:
            if db:
                db.rollback()
                self._idle.append(db)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view of the gallery."""
        with self._connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk when the block ends."""
        with self._connection() as db:
            _write_ahead(db)
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def finish_erasing(self) -> None:
        """Rewrite the file, since moved rows leave copies that `secure_delete` does not reach."""
        with self.reading() as db:
            removals = state(db, "erasing")
        if not removals:
            return
        with self._connection() as db:
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise GalleryError(f"{self.folder}: another program keeps the gallery open")
            db.execute(
                "UPDATE state SET value = 0 WHERE name = 'erasing' AND value = ?", [removals]
            )

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def _write_ahead(db: sqlite3.Connection) -> None:
    try:
        db.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        # Only when two processes make one gallery at once; the other is setting it.
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
