"""People, their details and their photos, as rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np

from facesketch.errors import NotFoundError
from facesketch.gallery.database import bump

VECTOR = np.dtype("<f2")


@dataclass(frozen=True)
class Photo:
    number: int  # for `Gallery.portrait`
    source: str


@dataclass(frozen=True)
class Person:
    id: str
    details: dict[str, str]
    photos: list[Photo]


def number_of(db: Connection, person: str) -> int:
    row = db.execute("SELECT number FROM people WHERE id = ?", [person]).fetchone()
    if not row:
        raise NotFoundError(f"nobody has the ID {person!r}; list the gallery to see its IDs")
    return int(row[0])


def ensure(db: Connection, person: str) -> int:
    db.execute("INSERT OR IGNORE INTO people (id) VALUES (?)", [person])
    return number_of(db, person)


def details_of(db: Connection, person: int | None) -> dict[str, str]:
    return dict(db.execute("SELECT name, value FROM details WHERE person = ?", [person]))


def set_details(db: Connection, person: int, details: Mapping[str, str]) -> None:
    """Set the given details, and keep the others. A blank value clears one."""
    before = details_of(db, person) if details else {}
    changed = [(person, k, v) for k, v in details.items() if v != before.get(k, "")]
    if changed:
        db.executemany("REPLACE INTO details VALUES (?, ?, ?)", changed)
        db.execute("DELETE FROM details WHERE person = ? AND value = ''", [person])
        bump(db, "revision")


def columns(db: Connection) -> list[str]:
    names = [""]
    after = "SELECT min(name) FROM details WHERE name > ?"  # a few hops, where DISTINCT would scan
    while name := db.execute(after, names[-1:]).fetchone()[0]:
        names.append(name)
    return names[1:]


def add_photo(
    db: Connection, person: int, source: str, digest: bytes, vector: bytes, portrait: bytes
) -> int:
    insert = "INSERT INTO photos (person, source, hash) VALUES (?, ?, ?)"
    photo = db.execute(insert, (person, source, digest)).lastrowid
    db.execute("INSERT INTO vectors VALUES (?, ?)", (photo, vector))
    db.execute("INSERT INTO portraits VALUES (?, ?)", (photo, portrait))
    return int(photo or 0)


def drop_photo(db: Connection, photo: int) -> None:
    db.execute("DELETE FROM photos WHERE number = ?", [photo])
    bump(db, "revision")


def merge(db: Connection, person: int, into: int) -> None:
    """Give `into` the photos, further details and log entries of `person`, who ceases to exist."""
    held = db.execute(
        "SELECT number, source, hash, vector, jpeg FROM photos JOIN vectors v ON v.photo = number "
        "JOIN portraits p ON p.photo = number WHERE person = ?",
        [person],
    )
    for old, *photo in held.fetchall():
        # A new row, since the index file takes a photo's person to be fixed.
        new = add_photo(db, into, *photo)
        db.execute(
            "UPDATE candidates SET photo = ? WHERE person = ? AND photo = ?", (new, person, old)
        )
    set_details(db, into, details_of(db, person) | details_of(db, into))
    db.execute("UPDATE candidates SET person = ? WHERE person = ?", (into, person))
    db.execute("DELETE FROM people WHERE number = ?", [person])
    bump(db, "revision")


def describe(db: Connection, number: int, person: str) -> Person:
    photos = db.execute("SELECT number, source FROM photos WHERE person = ?", [number])
    return Person(person, details_of(db, number), [Photo(*row) for row in photos.fetchall()])


def page(db: Connection, find: str, after: str, limit: int) -> list[Person]:
    """People in order of ID, from after the ID `after`, with `find` in their ID or details."""
    pattern = "%" + "".join("\\" + c if c in "%_\\" else c for c in find) + "%"
    rows = db.execute(
        "SELECT number, id FROM people WHERE id > ? AND (id LIKE ? ESCAPE '\\' OR EXISTS "
        "(SELECT 1 FROM details WHERE person = number AND value LIKE ? ESCAPE '\\')) "
        "ORDER BY id LIMIT ?",
        (after, pattern, pattern, limit),
    )
    return [describe(db, *row) for row in rows.fetchall()]
