"""Bringing a gallery of an earlier format up to date.

The new database is built beside the old one, and checked against it. Only then is it copied over
the old one, in a single transaction. A kill at any point leaves the old gallery or the new, whole.
"""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection, DatabaseError

from facesketch.execution.progress import track
from facesketch.gallery import changes, findings, lineage, log, people, schema
from facesketch.gallery.crops import FRAME_GEOMETRY, StoredPicture
from facesketch.gallery.database import remove_leftovers, scratch_database
from facesketch.gallery.history import Author
from facesketch.gallery.vault import (
    BOOKING_RECORDS,
    PERSON_RECORDS,
    PHOTO_RECORDS,
    PICTURES,
    QUERY_FILES,
    SEARCH_FILTERS,
    salted_hash,
)

logger = logging.getLogger("facesketch")
UNRECORDED = ""  # the operator of a showing or a shortlisting, which format 1 did not keep


def migrate(old: Connection, folder: Path, version: int) -> None:
    logger.info(
        "Upgrading %s from format %d. Earlier releases cannot open it then.", folder, version
    )
    remove_leftovers(folder)
    with scratch_database(folder) as (new, _):
        old.execute("BEGIN IMMEDIATE")  # so that an earlier release cannot write meanwhile
        new.execute(f"PRAGMA page_size = {old.execute('PRAGMA page_size').fetchone()[0]}")
        new.execute("PRAGMA journal_mode = MEMORY")  # a copy that is cut short is thrown away
        new.execute("BEGIN")
        schema.create(new)
        MIGRATIONS[version](old, new)
        if new.execute("PRAGMA foreign_key_check").fetchone():
            raise DatabaseError("some of its rows refer to others that are missing")
        Author(reason=f"from format {version}").record(new, "upgraded")
        # This has the write-ahead log emptied, and the old index and any leftover copy deleted.
        schema.bump(new, "erasures")
        new.commit()
        old.rollback()
        new.backup(old)


def _count(db: Connection, rows: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])


def _from_format_1(old: Connection, new: Connection) -> None:
    """Each person gets one booking, with the same number, that has all their photos and details."""
    for name in ("salt", "matcher", "epoch"):
        schema.set_state(new, name, schema.state(old, name))
    schema.bump(new, "epoch")
    new.executemany("INSERT INTO matcher VALUES (?)", old.execute("SELECT file FROM matchers"))
    new.executemany("INSERT INTO removed VALUES (?, 0)", old.execute("SELECT mark FROM removed"))
    _people(old, new)
    _photos(old, new)
    _searches(old, new)
    numbers = [number for (number,) in new.execute("SELECT number FROM people")]
    for number in track(numbers, "Upgrading the details", len(numbers)):
        changes.refresh(new, [number])
    _compare_counts(old, new)


def _people(old: Connection, new: Connection) -> None:
    rows = old.execute("SELECT number, id FROM people ORDER BY number")
    for number, person in track(rows, "Upgrading the people", _count(old, "people")):
        own = old.execute("SELECT source, hash FROM photos WHERE person = ?", [number]).fetchall()
        paths = {name for s, digest in own for name in (s, f"{s} ({digest.hex()[:8]})")}
        # A path stayed the ID when its file was moved, so that it is no photo's source any more.
        unnamed = person in paths or (len(own) == 1 and Path(person).is_absolute())
        details = dict(old.execute("SELECT name, value FROM details WHERE person = ?", [number]))
        new.execute("INSERT INTO people VALUES (?)", [number])
        new.execute("INSERT INTO id_marks VALUES (?, ?)", (salted_hash(new, person), number))
        new.execute("INSERT INTO bookings (number, person) VALUES (?, ?)", (number, number))
        PERSON_RECORDS.add(new, number, {"id": person, "unnamed": unnamed})
        # Which of the details were corrections is not known, so no table may replace any of them.
        BOOKING_RECORDS.add(new, number, {"name": None, "details": details, "inherited": True})


def _photos(old: Connection, new: Connection) -> None:
    rows = old.execute(
        "SELECT number, person, source, hash, jpeg, vector FROM photos "
        "JOIN portraits p ON p.photo = number JOIN vectors v ON v.photo = number ORDER BY number"
    )
    for number, person, source, digest, jpeg, vector in track(
        rows, "Upgrading the photos", _count(old, "photos")
    ):
        picture = StoredPicture(jpeg, FRAME_GEOMETRY, vector)
        claim = None if people.is_unnamed(new, person) else people.id_of(new, person)
        changes.add_photo(
            new, person, people.FACE, source, digest, picture, claim=claim, number=number
        )
    # No number that a removed person or photo had is given out again.
    new.execute("DELETE FROM sqlite_sequence")
    used = old.execute("SELECT name, seq FROM sqlite_sequence").fetchall()
    used += [("bookings", last) for name, last in used if name == "people"]
    new.executemany("INSERT INTO sqlite_sequence VALUES (?, ?)", used)


def _searches(old: Connection, new: Connection) -> None:
    """Each case name becomes a case, and each edit a version of its original's sketch."""
    same = "number, time, operator, case_name, matcher, hidden, searched, beyond"
    rows = old.execute(
        f"SELECT filters, edit_of, after_showing, shown, {same} FROM searches ORDER BY number"
    )
    for filters, edit_of, after_showing, shown, *row in track(
        rows, "Upgrading the log", _count(old, "searches")
    ):
        search, time, operator, case, *_, extrapolated = row
        sketch, top = edit_of or search, _count(old, f"candidates WHERE search = {search}")
        new.execute(
            f"INSERT INTO searches ({same}, case_number, top, details_are_later) "
            f"VALUES ({'?, ' * 10}1)",
            (*row, log.open_case(new, case), max(top, 1)),
        )
        if listed := json.loads(filters):
            SEARCH_FILTERS.add(new, search, {"filters": listed, "counts": []})
        marks = _queries(old, new, search, "the query is a photo" in json.loads(extrapolated))
        lineage.add_hashes(new, sketch, marks)
        version = lineage.add_version(
            new,
            sketch,
            source=search,
            action="file" if edit_of else "original",
            operator=operator,
            after_showing=after_showing,
            picture_hash=marks[0] if len(marks) == 1 else None,
            time=time,
        )
        log.set_version(new, search, sketch, version)
        _candidates(old, new, search, sketch, version)
        if shown:
            log.mark_shown(new, search, UNRECORDED, shown)


def _queries(old: Connection, new: Connection, search: int, is_photo: bool) -> list[bytes]:
    """Copy a search's queries, and return the salted hashes of their files."""
    marks = []
    select = "SELECT place, name, hash, framed, original FROM queries WHERE search = ?"
    for place, name, digest, framed, original in old.execute(select, [search]):
        query = None
        if original:
            origin = lineage.Origin([bytes.fromhex(digest)])
            query = log.LoggedQuery(name, origin, framed, original, is_photo)
            marks.append(salted_hash(new, origin.digests[0]))
        log.add_query(new, search, place, query)
    return marks


def _candidates(old: Connection, new: Connection, search: int, sketch: int, version: int) -> None:
    select = (
        "SELECT rank, person, photo, id, source, score, chance, shortlisted "
        "FROM candidates WHERE search = ?"
    )
    for rank, person, photo, shown_id, source, score, chance, listed in old.execute(
        select, [search]
    ):
        shown = _as_shown(new, person, photo, shown_id, source) if person else (0, "[]", 0, 0)
        log.add_candidate(new, (search, rank, *shown, score, chance))
        if person and listed:
            lead = findings.Lead(search, sketch, version, rank, score, chance, photo)
            findings.add(new, person, lead, UNRECORDED, findings.LISTED)


def _as_shown(
    db: Connection, person: int, photo: int, shown_id: str, source: str
) -> tuple[int, str, int, int]:
    """The vault entries for a logged candidate, with the ID and the path that the search showed.

    If either has changed since, an entry with the old value is added before the present one.
    """
    if not db.execute("SELECT 1 FROM photos WHERE number = ?", [photo]).fetchone():
        nothing = StoredPicture(b"", {})
        changes.add_photo(db, person, people.REPLACED, source, b"", nothing, number=photo)
    entries = []
    for vault, owner, key, shown in (
        (PERSON_RECORDS, person, "id", shown_id),
        (PHOTO_RECORDS, photo, "source", source),
    ):
        present = vault.record(db, owner)
        vault.amend(db, owner, **{key: shown})
        entries.append(vault.latest_entry(db, owner))
        vault.amend(db, owner, **{key: present[key]})
    if not (
        shown_id.startswith(source) or Path(shown_id).is_absolute() or people.resolve(db, shown_id)
    ):
        db.execute("INSERT INTO id_marks VALUES (?, ?)", (salted_hash(db, shown_id), person))
        earlier = PERSON_RECORDS.record(db, person).get("earlier_ids", [])
        PERSON_RECORDS.amend(db, person, earlier_ids=[*earlier, shown_id])
    return entries[0], log.booking_entries(db, person), photo, entries[1]


def _compare_counts(old: Connection, new: Connection) -> None:
    """Raise DatabaseError unless the new database has as many of everything as the old."""
    same = ("people", "vectors", "removed", "searches", "queries", "candidates")
    for before, after in {
        **{table: table for table in same},
        "searches WHERE shown NOT NULL": "showings",
        "candidates WHERE shortlisted AND person": "findings",
        "photos": f"photos WHERE kind = '{people.FACE}'",
        "portraits": f"{PICTURES.table} WHERE length(content)",
        "queries WHERE original NOT NULL": QUERY_FILES.table,
    }.items():
        if (had := _count(old, before)) != (has := _count(new, after)):
            raise DatabaseError(f"only {has} of its {had} {before.split()[0]} could be upgraded")
    (details,) = new.execute("SELECT coalesce(sum(uses), 0) FROM columns").fetchone()
    if details != _count(old, "details"):
        raise DatabaseError("some of its details could not be upgraded")


# For each earlier format, what fills an empty gallery of the present format from it.
MIGRATIONS: dict[int, Callable[[Connection, Connection], None]] = {1: _from_format_1}
