"""Erasing people, bookings, photos and queries, and keeping them out of later enrolments.

What is removed leaves a salted hash in the table `removed`. A whole person is blocked until an
enrolment asks to readmit them. A booking or a photo that is removed by itself is "expunged", and
comes back only if that one file is enrolled alone.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from numbers import Integral
from sqlite3 import Connection

from facesketch.errors import GalleryError, NotFoundError, SettingsError
from facesketch.gallery import changes, columns, findings, history, index_file, log, people
from facesketch.gallery.arrays import OWNERS
from facesketch.gallery.database import Database, remove_leftovers
from facesketch.gallery.details import BIRTH, SEVERAL, kind_of
from facesketch.gallery.history import Author
from facesketch.gallery.schema import bump, set_state, state
from facesketch.gallery.values import VOCABULARIES
from facesketch.gallery.vault import (
    BOOKING_RECORDS,
    PERSON_RECORDS,
    PHOTO_RECORDS,
    PICTURES,
    overwrite,
    salted_hash,
)
from facesketch.inputs.listing import as_list

_SHORTEST_REDACTED = 3  # characters; a shorter word in a reason is more likely to be something else


@dataclass(frozen=True)
class Receipt:
    """Proof of a removal, with nothing personal in it.

    number: that of its event in the history.
    people, bookings, photos, queries: how many of each were erased.
    """

    number: int
    time: str
    operator: str
    people: int
    bookings: int
    photos: int
    queries: int


@dataclass
class Targets:
    """What a removal was asked to erase, by number."""

    people: list[int] = field(default_factory=list)
    bookings: list[int] = field(default_factory=list)
    photos: list[int] = field(default_factory=list)
    queries: list[int] = field(default_factory=list)

    @classmethod
    def named(
        cls,
        db: Connection,
        ids: Sequence[str],
        bookings: str | Iterable[str] | None,
        photos: int | Iterable[int] | None,
        searches: int | Iterable[int] | None,
    ) -> Targets:
        """Look up what `Gallery.remove` was given, and refuse it if any part is unknown."""
        only_parts = bookings is not None or photos is not None
        bookings = [] if bookings is None else as_list(bookings)
        photos, searches = _numbers(photos), _numbers(searches)
        if not ((ids and not only_parts) or bookings or photos or searches):
            raise SettingsError("name a person, a booking, a photo or a search's query to remove")
        whose = list(dict.fromkeys(people.number_of(db, person) for person in ids))
        for photo in photos:
            owner = people.owner_of(db, people.booking_of(db, photo))
            if whose and owner not in whose:
                raise NotFoundError(f"photo {photo} is not that person's, so nothing was removed")
        return cls(
            [] if only_parts else whose,
            [number for name in bookings for number in people.bookings_named(db, name, whose)],
            photos,
            [query for search in searches for query in log.queries_and_edits(db, search)],
        )

    def all_photos(self, db: Connection) -> list[int]:
        bookings = self.bookings + [
            b for owner in self.people for b in people.bookings_of(db, owner)
        ]
        return sorted(
            {
                *self.photos,
                *(p for booking_number in bookings for p in people.photos_of(db, booking_number)),
            }
        )


def _numbers(given: int | Iterable[int] | None) -> list[int]:
    numbers = [] if given is None else as_list(given)
    if wrong := [number for number in numbers if not isinstance(number, Integral)]:
        raise SettingsError(f"photos and searches are named by whole numbers, not {wrong[0]!r}")
    return list(map(int, numbers))


def blocked_hashes(db: Connection, hashes: Sequence[bytes]) -> dict[bytes, bool]:
    """Those of `hashes` that belong to something removed, each with whether it was expunged."""
    select = "SELECT mark, expunged FROM removed WHERE mark = ?"
    return {row[0]: bool(row[1]) for salted in hashes for row in db.execute(select, [salted])}


def removed_booking_hash(db: Connection, person: str, name: str) -> bytes:
    """The hash that keeps a booking of this name from coming back under this ID."""
    return salted_hash(db, f"{person}\n{name.casefold()}", "expunged")


def erase_photo(db: Connection, photo: int) -> None:
    """Erase what is stored of one photo. The caller must bump the state's count of erasures."""
    for table in ("vectors", "staged_vectors"):
        if db.execute(f"SELECT 1 FROM {table} WHERE photo = ?", [photo]).fetchone():
            overwrite(db, table, "vector", photo)
    findings.detach_from_photo(db, photo)
    PICTURES.erase(db, photo)
    PHOTO_RECORDS.erase(db, photo)
    OWNERS.set(db, photo, 0)
    history.forget(db, "photo", [photo])
    db.execute("DELETE FROM photos WHERE number = ?", [photo])
    db.execute("REPLACE INTO codes_to_blank VALUES (?)", [photo])


class Eraser:
    """Carries out one removal, inside the caller's transaction."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.counts = Counter(people=0, bookings=0, photos=0, queries=0)
        self.touched: set[int] = set()
        self.erased_details: set[tuple[str, str]] = set()  # the erased details, as (name, value)

    def run(self, targets: Targets, author: Author) -> Receipt:
        """Erase the targets, take their details out of filters and notes, and record the event."""
        db = self.db
        for person in targets.people:
            if not self._exists("people", person):
                raise GalleryError("that person was merged or removed meanwhile; look again")
            self._block(
                [salted_hash(db, person_id) for person_id in changes.ids_to_keep(db, person)],
                expunged=False,
            )
            self._erase_person(person)
        for booking in dict.fromkeys(targets.bookings):
            if self._exists("bookings", booking):
                self._expunge_booking(booking)
        for photo in dict.fromkeys(targets.photos):
            if self._exists("photos", photo):
                self._expunge_photo(photo)
        self.counts["queries"] += sum(log.erase_query(db, query) for query in targets.queries)
        names = set()  # the IDs and names of people who lose only a booking or a photo
        for person in self.touched:
            if self._exists("people", person):
                remaining = people.describe(db, person)
                names |= {
                    ("id", remaining.id),
                    *(d for d in remaining.details.items() if log.is_a_name(d[0])),
                }
                if self._has_nothing_left(person):
                    self._erase_person(person)
        changes.refresh(db, self.touched)
        unique_details = {
            (k, v) for k, v in self.erased_details if not columns.somebody_has(db, k, v)
        }
        log.forget_filters(db, unique_details)
        # A note about somebody else keeps each word that somebody in the gallery still has.
        naming = {
            (k, v) for k, v in unique_details if k in ("id", "booking", BIRTH) or log.is_a_name(k)
        }
        findings.scrub_notes(db, _redactor(naming, cache(partial(people.is_word_in_use, db))))
        bump(db, "erasures")
        # A removal's reason is kept, so it must not name whom it removed.
        author = replace(author, reason=_redactor(self.erased_details | names)(author.reason))
        number = author.record(db, "removed", counts=self.counts)
        (event,) = history.latest(db, None, number + 1, 1)
        return Receipt(number, event.time, event.operator, **self.counts)

    def _exists(self, table: str, number: int) -> bool:
        return bool(self.db.execute(f"SELECT 1 FROM {table} WHERE number = ?", [number]).fetchone())

    def _has_nothing_left(self, person: int) -> bool:
        """Whether a person has no booking left, or no photo if their ID is only a path."""
        bookings = people.bookings_of(self.db, person)
        if people.is_unnamed(self.db, person):
            return not any(people.photos_of(self.db, booking) for booking in bookings)
        return not bookings

    def _block(self, hashes: Sequence[bytes], *, expunged: bool) -> None:
        self.db.executemany(
            "INSERT INTO removed VALUES (?1, ?2) "
            "ON CONFLICT (mark) DO UPDATE SET expunged = max(expunged, ?2)",
            [(salted, expunged) for salted in hashes],
        )

    def _note_erased(self, details: dict[str, str]) -> None:
        """Remember erased values for redaction, except common ones such as a sex or a colour."""
        identifying = ((k, v) for k, v in details.items() if kind_of(k) not in VOCABULARIES)
        self.erased_details |= {
            (name, part) for name, value in identifying for part in value.split(SEVERAL) if part
        }

    def _erase_person(self, person: int) -> None:
        db = self.db
        settled = people.bookings_of(db, person, held_too=False)
        for booking in people.bookings_of(db, person):
            if booking in settled:
                # A held photo may well be somebody else's, so it is not barred.
                self._block(self._file_marks(people.photos_of(db, booking)), expunged=False)
            self._erase_booking(booking)
        former = db.execute("SELECT number FROM former_people WHERE successor = ?", [person])
        numbers = [person, *(number for (number,) in former.fetchall())]
        for number in numbers:
            for record in PERSON_RECORDS.all_records(db, number):
                self._note_erased({**record.get("corrections", {}), "id": record["id"]})
            PERSON_RECORDS.erase(db, number)
            findings.erase_notes(db, "last_holder", number)
        history.forget(db, "person", numbers)
        history.forget(db, "other", numbers)
        db.execute("DELETE FROM former_people WHERE successor = ?", [person])
        changes.drop_person(db, person)
        self.counts["people"] += 1

    def _expunge_booking(self, booking: int) -> None:
        db, person = self.db, people.owner_of(self.db, booking)
        hashes = self._file_marks(people.photos_of(db, booking))
        record = BOOKING_RECORDS.record(db, booking)
        if record.get("name") and not record.get("held"):
            hashes += [
                removed_booking_hash(db, person_id, record["name"])
                for person_id in changes.ids_to_keep(db, person)
            ]
        self._block(hashes, expunged=True)
        self._erase_booking(booking)
        self.touched.add(person)

    def _erase_booking(self, booking: int) -> None:
        for photo in people.photos_of(self.db, booking):
            self._erase_photo(photo)
        for record in changes.erase_booking(self.db, booking):
            self._note_erased({**record["details"], "booking": record["name"] or ""})
        self.counts["bookings"] += 1

    def _expunge_photo(self, photo: int) -> None:
        db, booking = self.db, people.booking_of(self.db, photo)
        person = people.owner_of(db, booking)
        self._block(self._file_marks([photo]), expunged=True)
        self._erase_photo(photo)
        left = people.describe_booking(db, booking)
        if left.held and not left.photos:
            self._expunge_booking(booking)  # nothing is left to decide on
        elif changes.is_blank(db, booking) and not people.describe(db, person).corrections:
            self._erase_booking(booking)
        self.touched.add(person)

    def _erase_photo(self, photo: int) -> None:
        (file_mark,) = self._file_marks([photo])
        queries = self.db.execute("SELECT number FROM queries WHERE file_mark = ?", [file_mark])
        self.counts["queries"] += sum(
            log.erase_query(self.db, query) for (query,) in queries.fetchall()
        )
        self._erase_path_ids(photo)
        findings.erase_notes(self.db, "photo", photo)
        erase_photo(self.db, photo)
        self.counts["photos"] += 1

    def _erase_path_ids(self, photo: int) -> None:
        """Erase every ID that was this photo's path, whoever has the photo now."""
        db = self.db
        paths = tuple(record["source"] for record in PHOTO_RECORDS.all_records(db, photo))
        owner = people.owner_of(db, people.booking_of(db, photo))
        holders = db.execute(
            "SELECT ?1 UNION SELECT number FROM former_people WHERE successor = ?1 "
            "UNION SELECT person FROM events WHERE photo = ?2 AND person NOT NULL",
            (owner, photo),
        )
        for (person,) in holders.fetchall():
            unnamed = self._exists("people", person) and people.is_unnamed(db, person)
            if unnamed and people.id_of(db, person).startswith(paths):
                changes.rename(db, person, f"(unnamed {person})", unnamed=True)
                self.touched.add(person)
            for entry, record in PERSON_RECORDS.records_by_entry(db, person).items():
                if record["unnamed"] and record["id"].startswith(paths):
                    PERSON_RECORDS.erase_entry(db, entry)

    def _file_marks(self, photos: Sequence[int]) -> list[bytes]:
        select = "SELECT file_mark FROM photos WHERE number = ?"
        return [self.db.execute(select, [photo]).fetchone()[0] for photo in photos]


def _redactor(
    details: set[tuple[str, str]], spare: Callable[[str], bool] = lambda phrase: False
) -> Callable[[str], str]:
    """A function that takes these details' values, and each word of a name, out of a text.

    A value or a word stays if `spare` is true of it.
    """
    phrases = {value for _, value in details}
    phrases |= {word for k, v in details if log.is_a_name(k) for word in re.findall(r"\w+", v)}
    patterns = {
        phrase: re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", re.IGNORECASE)
        for phrase in sorted(phrases, key=len, reverse=True)
        if len(phrase) >= _SHORTEST_REDACTED
    }

    def redacted(text: str) -> str:
        for phrase, pattern in patterns.items():
            if pattern.search(text) and not spare(phrase):
                text = pattern.sub(log.REMOVED, text)
        return text

    return redacted


def finish(database: Database, *, wait: bool = True) -> None:
    """Erase what a transaction cannot reach: the index's codes, and the write-ahead log.

    If this is cut short, it is done when the gallery is next opened.
    """
    with database.reading() as db:
        if state(db, "erasures") == state(db, "erasures_finished"):
            return
    with database.writing() as db:
        erasures = state(db, "erasures")
        photos = [photo for (photo,) in db.execute("SELECT photo FROM codes_to_blank")]
        index_file.blank(database.folder, db, photos)
        remove_leftovers(database.folder)
        db.execute("DELETE FROM codes_to_blank")
    database.empty_write_ahead_log(wait)
    with database.writing() as db:
        set_state(db, "erasures_finished", max(erasures, state(db, "erasures_finished")))
