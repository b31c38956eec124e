"""The tables of a gallery's database, and the named values in its table `state`.

Ordinary tables hold only numbers and salted hashes. A column named `mark` or `..._mark` holds the
`vault.salted_hash` of something. Everything personal is in a vault, where it can be overwritten in
place, and `vault.py` says why.

The column `searches.beyond` holds `SearchResult.extrapolated`, and `terms` counts the uses of each
distinct value of a detail.
"""

import secrets
from sqlite3 import Connection, DatabaseError
from typing import Any

from facesketch.gallery.vault import VAULTS

APPLICATION_ID = 0x46534B47  # "FSKG"
FORMAT = 2

VECTOR_TABLE = "CREATE TABLE {} (photo INTEGER PRIMARY KEY, vector BLOB NOT NULL)"
_TABLES = """
    CREATE TABLE state (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE matcher (file BLOB NOT NULL);

    CREATE TABLE people (number INTEGER PRIMARY KEY AUTOINCREMENT);
    CREATE TABLE id_marks (
        mark BLOB PRIMARY KEY, person INTEGER NOT NULL REFERENCES people) WITHOUT ROWID;
    CREATE INDEX id_marks_by_person ON id_marks (person);
    CREATE TABLE former_people (
        number INTEGER PRIMARY KEY, successor INTEGER NOT NULL REFERENCES people);
    CREATE INDEX former_people_by_successor ON former_people (successor);

    CREATE TABLE bookings (
        number INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER NOT NULL REFERENCES people,
        held INTEGER NOT NULL DEFAULT 0, name_mark BLOB);
    CREATE INDEX bookings_by_person ON bookings (person);
    CREATE INDEX bookings_by_name ON bookings (name_mark) WHERE name_mark NOT NULL;
    CREATE INDEX held_bookings ON bookings (number) WHERE held;
    CREATE TABLE former_bookings (
        number INTEGER PRIMARY KEY, successor INTEGER NOT NULL REFERENCES bookings);
    CREATE INDEX former_bookings_by_successor ON former_bookings (successor);

    CREATE TABLE photos (
        number INTEGER PRIMARY KEY AUTOINCREMENT, booking INTEGER NOT NULL REFERENCES bookings,
        kind TEXT NOT NULL, file_mark BLOB NOT NULL, source_mark BLOB NOT NULL,
        claim_mark BLOB, placed_by_hand INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX photos_by_booking ON photos (booking);
    CREATE INDEX photos_by_file ON photos (file_mark);
    CREATE INDEX photos_by_source ON photos (source_mark);

    CREATE TABLE array_blocks (
        number INTEGER PRIMARY KEY, name TEXT NOT NULL, block INTEGER NOT NULL,
        content BLOB NOT NULL, UNIQUE (block, name));
    CREATE TABLE columns (
        number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, uses INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE terms (
        mark BLOB PRIMARY KEY, entry INTEGER NOT NULL, uses INTEGER NOT NULL) WITHOUT ROWID;

    CREATE TABLE removed (mark BLOB PRIMARY KEY, expunged INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE codes_to_blank (photo INTEGER PRIMARY KEY);

    CREATE TABLE events (
        number INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, operator TEXT NOT NULL,
        action TEXT NOT NULL, person INTEGER, person_entry INTEGER, other INTEGER,
        other_entry INTEGER, booking INTEGER, photo INTEGER, counts TEXT);
    CREATE INDEX events_by_person ON events (person);
    CREATE INDEX events_by_other ON events (other) WHERE other NOT NULL;
    CREATE INDEX events_by_booking ON events (booking);
    CREATE INDEX events_by_photo ON events (photo);

    CREATE TABLE cases (
        number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE);
    CREATE TABLE searches (
        number INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, operator TEXT NOT NULL,
        case_name TEXT NOT NULL, case_number INTEGER REFERENCES cases,
        sketch INTEGER REFERENCES searches, version INTEGER, sitting INTEGER NOT NULL DEFAULT 0,
        top INTEGER NOT NULL, hidden TEXT NOT NULL, software TEXT, matcher TEXT, searched INTEGER,
        beyond TEXT, hit_rate REAL, miss_rates TEXT, shown TEXT,
        seen_elsewhere INTEGER NOT NULL DEFAULT 0, details_are_later INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX searches_by_case ON searches (case_number);
    CREATE INDEX searches_by_sketch ON searches (sketch, version);
    CREATE TABLE queries (
        number INTEGER PRIMARY KEY, search INTEGER NOT NULL REFERENCES searches,
        place INTEGER NOT NULL, file_mark BLOB, is_photo INTEGER NOT NULL, UNIQUE (search, place));
    CREATE INDEX queries_by_file ON queries (file_mark);
    CREATE TABLE candidates (
        search INTEGER NOT NULL REFERENCES searches, rank INTEGER NOT NULL,
        person_entry INTEGER NOT NULL, booking_entries TEXT NOT NULL,
        photo INTEGER NOT NULL, photo_entry INTEGER NOT NULL,
        score REAL NOT NULL, chance REAL NOT NULL, PRIMARY KEY (search, rank)) WITHOUT ROWID;
    CREATE TABLE showings (
        search INTEGER NOT NULL REFERENCES searches, version INTEGER NOT NULL,
        operator TEXT NOT NULL, photos TEXT NOT NULL, time TEXT NOT NULL,
        PRIMARY KEY (search, version, operator, photos)) WITHOUT ROWID;

    CREATE TABLE versions (
        sketch INTEGER NOT NULL REFERENCES searches, number INTEGER NOT NULL,
        source INTEGER NOT NULL REFERENCES searches, action TEXT NOT NULL, time TEXT NOT NULL,
        operator TEXT NOT NULL, after_showing INTEGER NOT NULL, mark BLOB,
        sitting INTEGER REFERENCES searches, delta INTEGER, UNIQUE (sketch, number));
    CREATE INDEX versions_by_source ON versions (source);
    CREATE INDEX versions_by_mark ON versions (mark);
    CREATE TABLE sketch_marks (
        sketch INTEGER NOT NULL REFERENCES searches, mark BLOB NOT NULL, UNIQUE (sketch, mark));
    CREATE INDEX sketch_marks_by_mark ON sketch_marks (mark);

    CREATE TABLE findings (
        number INTEGER PRIMARY KEY, last_holder INTEGER, person_entry INTEGER NOT NULL,
        time TEXT NOT NULL, operator TEXT NOT NULL, action TEXT NOT NULL, conclusion TEXT,
        blind INTEGER NOT NULL, search INTEGER NOT NULL REFERENCES searches,
        version INTEGER NOT NULL, rank INTEGER NOT NULL, score REAL NOT NULL, chance REAL NOT NULL,
        photo INTEGER NOT NULL);
    CREATE INDEX findings_by_search ON findings (search);
    CREATE INDEX findings_by_photo ON findings (photo);
    CREATE INDEX findings_by_last_holder ON findings (last_holder) WHERE last_holder NOT NULL
"""
_FIRST_STATE = {
    # The identity of the matcher that made every vector, and whether it is the built-in one.
    "matcher": None,
    "builtin": 0,
    # The identity of the matcher whose vectors are being gathered in `staged_vectors`.
    "staging": None,
    # Rises when the vectors are replaced, so that an earlier index file is never used.
    "epoch": 0,
    # Rises when details or photos change, so that what is kept in memory is read again.
    "revision": 0,
    # The last photo in the index file.
    "indexed": 0,
    # How many erasures have been made, and how many of those are finished on disk.
    "erasures": 0,
    "erasures_finished": 0,
}


def create(db: Connection) -> None:
    """Lay out an empty gallery, inside the caller's transaction."""
    statements = _TABLES.split(";") + [
        VECTOR_TABLE.format(name) for name in ("vectors", "staged_vectors")
    ]
    for statement in statements + [sql for vault in VAULTS for sql in vault.definition()]:
        db.execute(statement)
    for name, value in {**_FIRST_STATE, "salt": secrets.token_bytes(16)}.items():
        set_state(db, name, value)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")


def state(db: Connection, name: str) -> Any:
    if not (row := db.execute("SELECT value FROM state WHERE name = ?", (name,)).fetchone()):
        raise DatabaseError(f"its {name} is missing")
    return row[0]


def set_state(db: Connection, name: str, value: Any) -> None:
    db.execute("REPLACE INTO state VALUES (?, ?)", (name, value))


def bump(db: Connection, *names: str) -> None:
    """Add one to each of these counters."""
    db.executemany("UPDATE state SET value = value + 1 WHERE name = ?", zip(names))
