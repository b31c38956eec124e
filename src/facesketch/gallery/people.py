"""Reading people, with their bookings and photos, and finding them by ID or by words."""

import re
from dataclasses import dataclass
from sqlite3 import Connection

from facesketch.errors import GalleryError, NotFoundError
from facesketch.files import printable
from facesketch.gallery.details import Details, clean_text, combined, normalise
from facesketch.gallery.vault import (
    BOOKING_RECORDS,
    PERSON_IDS,
    PERSON_RECORDS,
    PERSON_WORDS,
    PHOTO_RECORDS,
    salted_hash,
)

FACE = "face"
REPLACED = "replaced"  # format 1 kept only the file name of a photo that another had replaced


@dataclass(frozen=True)
class Photo:
    """A picture in the gallery.

    number: what `Gallery.portrait`, `move`, `accept` and `remove` know it by.
    source: the path or the name of the file that it came from.
    kind: "face", or what an attachment shows, such as "profile" or "tattoo".
    """

    number: int
    source: str
    kind: str = FACE


@dataclass(frozen=True)
class Booking:
    """The photos and details of one person from one occasion, such as an arrest.

    name: the name that the table gave it, or else its number, as in "#12".
    photos: its faces, which are searched.
    attachments: its profiles, tattoos and the like, which are not.
    held: why it waits for a decision, or else blank. A held booking is not searched or filtered on.
    """

    number: int
    name: str
    details: Details
    photos: list[Photo]
    attachments: list[Photo]
    held: str


@dataclass(frozen=True)
class Person:
    """A person in the gallery, with everything that is recorded of them.

    details: those of their bookings, with the corrections applied. Differing values are joined by "
        | ".
    photos: the faces that are searched, which leaves out those of held bookings.
    corrections: the details that were set with `Gallery.update`.
    earlier_ids: their IDs from before a renaming or a merge, which still lead an enrolment to them.
    number: a key that stays the same whatever becomes of their ID, and holds nothing personal.
    """

    id: str
    details: Details
    photos: list[Photo]
    bookings: list[Booking]
    corrections: Details
    earlier_ids: list[str]
    number: int


def resolve(db: Connection, person: str) -> int | None:
    """The number of the person who has this ID, or who had it before a renaming or a merge."""
    row = db.execute(
        "SELECT person FROM id_marks WHERE mark = ?", [salted_hash(db, person)]
    ).fetchone()
    return row[0] if row else None


def id_of(db: Connection, person: int) -> str:
    return str(PERSON_RECORDS.record(db, person).get("id", ""))


def with_id(db: Connection, person: str) -> int | None:
    """The number of the person who has this ID now."""
    number = resolve(db, person)
    return number if number and id_of(db, number) == printable(person) else None


def current_number(db: Connection, number: int) -> int:
    """A person's number, or that of the person whom they have been merged into."""
    select = "SELECT number FROM people WHERE number = ?1 UNION ALL "
    select += "SELECT successor FROM former_people WHERE number = ?1"
    if not (row := db.execute(select, [number]).fetchone()):
        raise NotFoundError("that person is no longer in the gallery")
    return int(row[0])


def number_of(db: Connection, person: str) -> int:
    """The number of the person who has this ID now, or a NotFoundError."""
    person = str(person)  # a caller's table may hold the ID "1042" as an integer
    if number := with_id(db, person):
        return number
    successor = resolve(db, person)
    remedy = (
        f"it is now {id_of(db, successor)!r}" if successor else "list the gallery to see its IDs"
    )
    raise NotFoundError(f"nobody has the ID {person!r}; {remedy}")


def is_unnamed(db: Connection, person: int) -> bool:
    """Whether a person's ID is only the path of their photo."""
    return bool(PERSON_RECORDS.record(db, person).get("unnamed"))


def bookings_of(db: Connection, person: int, *, held_too: bool = True) -> list[int]:
    select = "SELECT number FROM bookings WHERE person = ? AND held <= ? ORDER BY number"
    return [number for (number,) in db.execute(select, (person, held_too))]


def photos_of(db: Connection, booking: int) -> list[int]:
    select = "SELECT number FROM photos WHERE booking = ? ORDER BY number"
    return [number for (number,) in db.execute(select, [booking])]


def owner_of(db: Connection, booking: int) -> int:
    if not (
        row := db.execute("SELECT person FROM bookings WHERE number = ?", [booking]).fetchone()
    ):
        raise NotFoundError(f"the gallery has no booking #{booking}")
    return int(row[0])


def booking_of(db: Connection, photo: int) -> int:
    if not (row := db.execute("SELECT booking FROM photos WHERE number = ?", [photo]).fetchone()):
        raise NotFoundError(f"the gallery has no photo {photo}; show a person to see their photos")
    return int(row[0])


def booking_name_hash(db: Connection, name: str) -> bytes:
    return salted_hash(db, name.casefold(), "booking")


def bookings_named(db: Connection, name: str, among: list[int]) -> list[int]:
    """The numbers of the bookings with this name, which must all be one person's.

    If `among` lists any people, only their bookings count.
    """
    name = clean_text(name)
    select = "SELECT number, person FROM bookings WHERE {} = ?"
    rows = db.execute(select.format("name_mark"), [booking_name_hash(db, name)]).fetchall()
    if not rows and re.fullmatch(r"#[0-9]{1,18}", name):
        rows = db.execute(select.format("number"), [int(name[1:])]).fetchall()
    rows = [(number, person) for number, person in rows if not among or person in among]
    if not rows:
        whose = "that person has no" if among else "the gallery has no"
        raise NotFoundError(f"{whose} booking {name!r}; show a person to see their bookings")
    if len({person for _, person in rows}) > 1:
        listed = ", ".join(f"#{number} of {id_of(db, person)}" for number, person in rows[:5])
        raise GalleryError(f"several people have a booking {name!r}; name one of {listed}")
    return [number for number, _ in rows]


def describe_booking(db: Connection, booking: int) -> Booking:
    record = BOOKING_RECORDS.record(db, booking)
    select = "SELECT number, kind FROM photos WHERE booking = ? AND kind != ? ORDER BY number"
    photos = [
        Photo(number, PHOTO_RECORDS.record(db, number).get("source", ""), kind)
        for number, kind in db.execute(select, (booking, REPLACED)).fetchall()
    ]
    return Booking(
        booking,
        record.get("name") or f"#{booking}",
        record.get("details", {}),
        [photo for photo in photos if photo.kind == FACE],
        [photo for photo in photos if photo.kind != FACE],
        record.get("held", ""),
    )


def describe(db: Connection, person: int) -> Person:
    record = PERSON_RECORDS.record(db, person)
    bookings = [describe_booking(db, number) for number in bookings_of(db, person)]
    settled = [booking for booking in bookings if not booking.held]
    corrections = record.get("corrections", {})
    return Person(
        record.get("id", ""),
        combined((booking.details for booking in settled), corrections),
        [photo for booking in settled for photo in booking.photos],
        bookings,
        corrections,
        record.get("earlier_ids", []),
        person,
    )


def matching(db: Connection, find: str, after: str = "", limit: int = -1) -> list[int]:
    """The numbers of the people who have every word of `find`, in order of ID from `after` on."""
    # Erased entries are zeros, so they sort before every ID.
    arguments: list[bytes | int] = [clean_text(after).encode() or b"\x01"]
    condition = "content > ?"
    if wanted := normalise(clean_text(find)).replace(",", " ").split():
        every = " AND ".join(["instr(content, ?)"] * len(wanted))
        condition += f" AND owner IN (SELECT owner FROM {PERSON_WORDS.table} WHERE {every})"
        arguments += [word.encode() for word in wanted]
    select = f"SELECT owner FROM {PERSON_IDS.table} WHERE {condition} ORDER BY content LIMIT ?"
    return [person for (person,) in db.execute(select, [*arguments, limit])]


def is_word_in_use(db: Connection, name: str) -> bool:
    """Whether anybody has these whole words among their IDs, details and file names."""
    whole = re.compile(rf"(?<!\w){re.escape(normalise(name))}(?!\w)")
    select = f"SELECT content FROM {PERSON_WORDS.table} WHERE instr(content, ?)"
    return any(
        whole.search(own.decode()) for (own,) in db.execute(select, [normalise(name).encode()])
    )


def with_held_bookings(db: Connection) -> list[int]:
    select = "SELECT person FROM bookings WHERE held ORDER BY number"
    return list(dict.fromkeys(person for (person,) in db.execute(select)))
