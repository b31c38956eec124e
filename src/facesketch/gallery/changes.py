"""The steps that enrolments, corrections and removals are made of.

Each runs inside the caller's transaction, which must then `refresh` the people concerned.
"""

import re
from collections.abc import Iterable
from sqlite3 import Connection
from typing import Any

from facesketch.gallery import columns, history, people
from facesketch.gallery.arrays import OWNERS
from facesketch.gallery.crops import StoredPicture
from facesketch.gallery.details import SEVERAL, Details, combined, kind_of, normalise
from facesketch.gallery.people import Person
from facesketch.gallery.schema import bump
from facesketch.gallery.vault import (
    BOOKING_RECORDS,
    PERSON_IDS,
    PERSON_RECORDS,
    PERSON_WORDS,
    PHOTO_RECORDS,
    PICTURES,
    salted_hash,
)


def add_person(db: Connection, person: str, *, unnamed: bool = False) -> int:
    """Add a person and return their number. `unnamed` says that their ID is only a photo's path."""
    number = int(db.execute("INSERT INTO people DEFAULT VALUES").lastrowid or 0)
    _take_id(db, number, person)
    PERSON_RECORDS.add(db, number, {"id": person, "unnamed": unnamed})
    return number


def _take_id(db: Connection, number: int, person: str) -> None:
    """Make an ID lead to this person, and no longer to anybody who had it earlier."""
    if (before := people.resolve(db, person)) and before != number:
        earlier = PERSON_RECORDS.record(db, before).get("earlier_ids", [])
        PERSON_RECORDS.amend(
            db, before, earlier_ids=[person_id for person_id in earlier if person_id != person]
        )
        refresh(db, [before])
    db.execute("REPLACE INTO id_marks VALUES (?, ?)", (salted_hash(db, person), number))


def ids_to_keep(db: Connection, number: int) -> list[str]:
    """The IDs that should go on leading to a person.

    An ID that is only a photo's path is left out, since another photo may soon have that path.
    """
    record = PERSON_RECORDS.record(db, number)
    return record.get("earlier_ids", []) + ([] if record["unnamed"] else [record["id"]])


def rename(db: Connection, number: int, new: str, *, unnamed: bool = False) -> None:
    earlier = [person_id for person_id in ids_to_keep(db, number) if person_id != new]
    if people.is_unnamed(db, number):
        db.execute(
            "DELETE FROM id_marks WHERE mark = ?", [salted_hash(db, people.id_of(db, number))]
        )
    _take_id(db, number, new)
    PERSON_RECORDS.amend(db, number, id=new, unnamed=unnamed, earlier_ids=earlier)


def correct(db: Connection, number: int, details: Details) -> None:
    """Store corrections, which replace any earlier corrections of the same kinds of detail."""
    kinds = set(map(kind_of, details))
    before = PERSON_RECORDS.record(db, number).get("corrections", {})
    others = {name: value for name, value in before.items() if kind_of(name) not in kinds}
    PERSON_RECORDS.amend(db, number, corrections=others | details)


def merge(db: Connection, number: int, into: int) -> None:
    """Move everything of the person `number` to `into`. Where corrections clash, `into` wins."""
    ours, theirs = (
        PERSON_RECORDS.record(db, owner).get("corrections", {}) for owner in (into, number)
    )
    correct(db, into, theirs)
    correct(db, into, ours)
    ids = ids_to_keep(db, number)
    db.execute("UPDATE bookings SET person = ? WHERE person = ?", (into, number))
    _retire(db, number, into)
    db.executemany(
        "REPLACE INTO id_marks VALUES (?, ?)",
        [(salted_hash(db, person_id), into) for person_id in ids],
    )
    earlier = PERSON_RECORDS.record(db, into).get("earlier_ids", [])
    PERSON_RECORDS.amend(db, into, earlier_ids=earlier + ids)


def _retire(db: Connection, number: int, successor: int) -> None:
    """Replace a person by a successor. Their record stays for the log until that one is erased."""
    db.execute("UPDATE former_people SET successor = ? WHERE successor = ?", (successor, number))
    db.execute("INSERT INTO former_people VALUES (?, ?)", (number, successor))
    drop_person(db, number)


def drop_person(db: Connection, number: int) -> None:
    """Take a person who has no bookings out of the lists and the filters."""
    columns.set_values(db, number, {})
    PERSON_IDS.erase(db, number)
    PERSON_WORDS.erase(db, number)
    db.execute("DELETE FROM id_marks WHERE person = ?", [number])
    db.execute("DELETE FROM people WHERE number = ?", [number])


def retire_if_empty(db: Connection, number: int, successor: int) -> None:
    """Retire a person whose last booking has moved, unless they have corrections or earlier IDs."""
    if people.bookings_of(db, number):
        return
    record = PERSON_RECORDS.record(db, number)
    if record["unnamed"]:
        merge(db, number, successor)
    elif not (record.get("corrections") or record.get("earlier_ids")):
        _retire(db, number, successor)


def add_booking(db: Connection, person: int, name: str | None, details: Details) -> int:
    insert = "INSERT INTO bookings (person, name_mark) VALUES (?, ?)"
    booking = int(
        db.execute(insert, (person, name and people.booking_name_hash(db, name))).lastrowid or 0
    )
    BOOKING_RECORDS.add(db, booking, {"name": name, "details": details})
    return booking


def name_booking(db: Connection, booking: int, name: str) -> None:
    update = "UPDATE bookings SET name_mark = ? WHERE number = ?"
    db.execute(update, (people.booking_name_hash(db, name), booking))
    BOOKING_RECORDS.amend(db, booking, name=name)


def set_held(db: Connection, booking: int, why: str) -> None:
    """Hold a booking for the reason `why`, or release it if that is blank."""
    db.execute("UPDATE bookings SET held = ? WHERE number = ?", (bool(why), booking))
    if why or BOOKING_RECORDS.record(db, booking).get("held"):
        BOOKING_RECORDS.amend(db, booking, held=why)


def move_booking(db: Connection, booking: int, to: int) -> None:
    set_held(db, booking, "")
    if (before := people.owner_of(db, booking)) != to:
        db.execute("UPDATE bookings SET person = ? WHERE number = ?", (to, booking))
        retire_if_empty(db, before, to)


def is_blank(db: Connection, booking: int) -> bool:
    """Whether a booking has no photo, name or detail left."""
    record = BOOKING_RECORDS.record(db, booking)
    return not (people.photos_of(db, booking) or record["name"] or record["details"])


def add_photo(
    db: Connection,
    booking: int,
    kind: str,
    source: str,
    digest: bytes,
    picture: StoredPicture,
    *,
    claim: str | None = None,
    number: int | None = None,
) -> int:
    """Store a picture in a booking, and return its number.

    digest: the SHA-256 of its file.
    claim: the ID that it was enrolled under. A later enrolment under that ID leaves it where it is.
    number: the number to give it, when a migration has to keep an old one.
    """
    marks = (
        salted_hash(db, digest),
        salted_hash(db, source, "source"),
        claim and salted_hash(db, claim),
    )
    insert = "INSERT INTO photos VALUES (?, ?, ?, ?, ?, ?, 0)"
    photo = int(db.execute(insert, (number, booking, kind, *marks)).lastrowid or 0)
    PHOTO_RECORDS.add(db, photo, {"source": source, "geometry": picture.geometry})
    PICTURES.add(db, photo, picture.jpeg)
    if picture.vector:
        db.execute("INSERT INTO vectors VALUES (?, ?)", (photo, picture.vector))
    return photo


def set_source(db: Connection, photo: int, source: str) -> None:
    update = "UPDATE photos SET source_mark = ? WHERE number = ?"
    db.execute(update, (salted_hash(db, source, "source"), photo))
    PHOTO_RECORDS.amend(db, photo, source=source)


def move_photo(db: Connection, photo: int, booking: int) -> None:
    before = people.booking_of(db, photo)
    db.execute("UPDATE photos SET booking = ? WHERE number = ?", (booking, photo))
    if is_blank(db, before):
        absorb_booking(db, before, booking, keep_details=False)


def absorb_booking(db: Connection, booking: int, into: int, *, keep_details: bool) -> None:
    """Join `booking` to `into`. Its record stays for the log until `into` is erased."""
    owners = people.owner_of(db, booking), people.owner_of(db, into)
    if keep_details:
        rows = (
            BOOKING_RECORDS.record(db, booking_number)["details"]
            for booking_number in (into, booking)
        )
        BOOKING_RECORDS.amend(db, into, details=combined(rows))
    db.execute("UPDATE photos SET booking = ? WHERE booking = ?", (into, booking))
    db.execute("UPDATE former_bookings SET successor = ? WHERE successor = ?", (into, booking))
    db.execute("INSERT INTO former_bookings VALUES (?, ?)", (booking, into))
    db.execute("DELETE FROM bookings WHERE number = ?", [booking])
    retire_if_empty(db, *owners)


def erase_booking(db: Connection, booking: int) -> list[dict[str, Any]]:
    """Erase a booking that has no photos. Returns every version that its record had."""
    former = db.execute("SELECT number FROM former_bookings WHERE successor = ?", [booking])
    numbers = [booking, *(number for (number,) in former.fetchall())]
    records = [record for number in numbers for record in BOOKING_RECORDS.all_records(db, number)]
    for number in numbers:
        BOOKING_RECORDS.erase(db, number)
    history.forget(db, "booking", numbers)
    db.execute("DELETE FROM former_bookings WHERE successor = ?", [booking])
    db.execute("DELETE FROM bookings WHERE number = ?", [booking])
    return records


def refresh(db: Connection, numbers: Iterable[int]) -> None:
    """Rebuild, from these people's bookings, the tables that searches, filters and `find` read."""
    for number in sorted(set(numbers)):
        if not db.execute("SELECT 1 FROM people WHERE number = ?", [number]).fetchone():
            continue
        person = people.describe(db, number)
        PERSON_IDS.replace(db, number, person.id.encode())
        PERSON_WORDS.replace(db, number, _words(person).encode())
        columns.set_values(db, number, filtered_values(person))
        for booking in person.bookings:
            for photo in booking.photos:
                OWNERS.set(db, photo.number, 0 if booking.held else number)
    bump(db, "revision")


def _words(person: Person) -> str:
    """The text in which `people.matching` looks for a person's words.

    It starts with a space, because a vault's content must not be empty.
    """
    texts = [person.id, *person.earlier_ids, *person.details.values()]
    for booking in person.bookings:
        texts += [booking.name, *(photo.source for photo in booking.photos + booking.attachments)]
    return " " + normalise(" ".join(dict.fromkeys(texts)))


def filtered_values(person: Person) -> Details:
    """A person's details as filters read them, where an age carries the year of its booking."""
    rows = []
    for booking in person.bookings:
        dated = " ".join(v for k, v in booking.details.items() if kind_of(k) == "booking date")
        year = re.search(r"\b(19|20)\d\d", dated)
        ages = {
            name: SEVERAL.join(f"{age} in {year[0]}" for age in value.split(SEVERAL))
            for name, value in booking.details.items()
            if year and kind_of(name) == "age"
        }
        rows += [] if booking.held else [booking.details | ages]
    return combined(rows, person.corrections)
