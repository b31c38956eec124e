"""A user's corrections: updating, merging, moving and accepting. No enrolment undoes them.

`Gallery` documents each function, and calls it inside a transaction.
"""

from collections.abc import Mapping, Sequence
from sqlite3 import Connection

from facesketch.errors import GalleryError, SettingsError
from facesketch.gallery import changes, people
from facesketch.gallery.details import clean_details, clean_text
from facesketch.gallery.history import Author, version_of
from facesketch.gallery.people import Person


def update(
    db: Connection, author: Author, person: str, details: Mapping[str, object], rename: str | None
) -> Person:
    number, corrected = people.number_of(db, person), clean_details(details)
    if corrected:
        changes.correct(db, number, corrected)
        author.record(db, "corrected", number, changes=corrected)
    if rename is not None and (new := clean_text(rename)) != people.id_of(db, number):
        if not new or people.with_id(db, new):
            raise GalleryError(
                f"the ID {new!r} is blank or already somebody else's; merge joins two people"
            )
        before = version_of(db, number)
        changes.rename(db, number, new)
        author.record(db, "renamed", number, other=before)
    return _refreshed(db, number)


def merge(db: Connection, author: Author, ids: Sequence[str], into: str) -> Person:
    target = people.number_of(db, into)
    numbers = list(dict.fromkeys(people.number_of(db, person) for person in ids))
    if not numbers or target in numbers:
        raise SettingsError("a merge needs a person, and another one to merge them into")
    for number in numbers:
        before = version_of(db, number)
        for booking in people.bookings_of(db, number, held_too=False):
            _pin(db, people.photos_of(db, booking))
        changes.merge(db, number, target)
        author.record(db, "merged", target, other=before)
    return _refreshed(db, target)


def move(db: Connection, author: Author, to: str, photo: int | None, booking: str | None) -> Person:
    """Move a photo without its booking's details, or a booking with all that it has."""
    if (photo is None) == (booking is None):
        raise SettingsError("name one photo or one booking to move")
    if photo is None:
        return _move_bookings(db, author, people.bookings_named(db, booking or "", []), to, "moved")
    before = version_of(db, people.owner_of(db, people.booking_of(db, photo)))
    target = _person_for(db, to)
    if target == before[0]:
        raise GalleryError(f"photo {photo} is already under {to!r}; accept settles a held one")
    if people.describe_booking(db, booking_now := people.booking_of(db, photo)).held:
        return _move_bookings(db, author, [booking_now], to, "accepted")
    new_booking = changes.add_booking(db, target, None, {})
    changes.move_photo(db, photo, new_booking)
    _pin(db, [photo])
    author.record(db, "moved", target, other=before, booking=new_booking, photo=photo)
    return _refreshed(db, target, before[0])


def accept(db: Connection, author: Author, photo: int, to: str | None) -> Person:
    """Release the held booking that has this photo, to the person it came for or to another."""
    booking = people.booking_of(db, photo)
    if not people.describe_booking(db, booking).held:
        raise GalleryError(f"photo {photo} is not held; move gives it to somebody else")
    to = people.id_of(db, people.owner_of(db, booking)) if to is None else to
    return _move_bookings(db, author, [booking], to, "accepted")


def _move_bookings(
    db: Connection, author: Author, bookings: list[int], to: str, action: str
) -> Person:
    before, target = version_of(db, people.owner_of(db, bookings[0])), _person_for(db, to)
    for booking in bookings:
        changes.move_booking(db, booking, target)
        _pin(db, people.photos_of(db, booking))
        other = None if before[0] == target else before
        author.record(db, action, target, other=other, booking=booking)
    return _refreshed(db, target, before[0])


def _person_for(db: Connection, person: str) -> int:
    """The person with this ID, who is made if there is none."""
    if not (person := clean_text(person)):
        raise SettingsError("a person's ID cannot be blank")
    return people.with_id(db, person) or changes.add_person(db, person)


def _pin(db: Connection, photos: list[int]) -> None:
    """Keep any table from giving these photos to somebody else."""
    db.executemany("UPDATE photos SET placed_by_hand = 1 WHERE number = ?", zip(photos))


def _refreshed(db: Connection, person: int, *others: int) -> Person:
    changes.refresh(db, [person, *others])
    return people.describe(db, person)
