"""Removing people for good, and keeping them from coming back."""

import hashlib
import json
from collections.abc import Iterable
from sqlite3 import Connection

from facesketch.errors import GalleryError
from facesketch.gallery import index, log
from facesketch.gallery.database import Database, bump, state
from facesketch.gallery.people import details_of, number_of


def erase(database: Database, ids: Iterable[str]) -> None:
    folder = database.folder
    with database.writing() as db:
        numbers = list({number_of(db, person) for person in ids})
        indexed = index.load(folder, db)
        log.forget(db, set().union(*(_delete(db, number) for number in numbers)))
        bump(db, "epoch", "revision", "erasing")
        for stale in (folder / index.FILE, *folder.glob(".*.partial")):
            stale.unlink(missing_ok=True)
        if indexed:
            indexed.without(numbers).save(folder, db)
    try:
        database.finish_erasing()
    except GalleryError as error:
        raise GalleryError(
            f"removed, but not yet erased from disk ({error}); opening it again finishes that"
        ) from error


def _marks(db: Connection, things: Iterable[str | bytes]) -> list[tuple[bytes]]:
    """What stands for an ID or a file's hash after removal. Neither can be read back from it."""
    salt = state(db, "salt")
    encoded = (b"id " + one.encode() if isinstance(one, str) else one for one in things)
    return [(hashlib.blake2b(one, digest_size=16, key=salt).digest(),) for one in encoded]


def was_removed(db: Connection, *things: str | bytes) -> bool:
    find = "SELECT 1 FROM removed WHERE mark = ?"
    return any(db.execute(find, mark).fetchone() for mark in _marks(db, things))


def readmit(db: Connection, *things: str | bytes) -> None:
    db.executemany("DELETE FROM removed WHERE mark = ?", _marks(db, things))


def _delete(db: Connection, number: int) -> set[str]:
    """Delete a person, from the log too. Returns the words that described nobody else."""
    (person,) = db.execute("SELECT id FROM people WHERE number = ?", [number]).fetchone()
    details = details_of(db, number)
    digests = [row[0] for row in db.execute("SELECT hash FROM photos WHERE person = ?", [number])]
    db.executemany("REPLACE INTO removed VALUES (?)", _marks(db, [person, *digests]))
    db.execute("DELETE FROM people WHERE number = ?", [number])
    db.execute(
        "UPDATE candidates SET person = NULL, photo = NULL, id = NULL, source = NULL "
        "WHERE person = ?",
        [number],
    )
    db.execute(
        "UPDATE queries SET name = '(removed)', hash = '', framed = NULL, original = NULL "
        "WHERE hash IN (SELECT value FROM json_each(?))",
        [json.dumps([digest.hex() for digest in digests])],
    )
    shared = "SELECT 1 FROM details WHERE name = ? AND value = ?"
    return {person, *(v for k, v in details.items() if not db.execute(shared, (k, v)).fetchone())}
