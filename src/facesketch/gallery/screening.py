"""Checking a new photo against the person whom it would join, and holding it if they differ."""

from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np

from facesketch.gallery import people
from facesketch.gallery.conflicts import conflicts
from facesketch.gallery.crops import StoredPicture, as_vector
from facesketch.gallery.details import Details
from facesketch.gallery.index import rows_of
from facesketch.gallery.intake import Entry
from facesketch.gallery.people import FACE
from facesketch.gallery.planning import EnrolledPhoto, Planner, photos_where
from facesketch.gallery.vault import BOOKING_RECORDS, PERSON_RECORDS, salted_hash
from facesketch.recognition.matcher import Matcher

_MOST_COMPARED = 50  # of a person's photos, the latest


@dataclass(frozen=True)
class Mismatch:
    """How a photo differs from the person whom it would join, and whether to hold it for that.

    The `reason` names nobody, since it stays with the booking after that person is erased.
    """

    reason: str = ""
    holds: bool = False


@dataclass(frozen=True)
class Screener:
    """Compares new photos with enrolled ones. `numbered` says that the IDs may be row numbers."""

    planner: Planner
    matcher: Matcher
    numbered: bool

    def mismatch(
        self, db: Connection, entry: Entry, picture: StoredPicture, person: int
    ) -> Mismatch:
        """Compare a new photo and its row with a person.

        Faces change and aliases are real, so a photo is normally held only if both its face and its
        details differ. Less is enough where nothing but a row number or a reused file name links it
        to the person.
        """
        if not picture.vector:
            return Mismatch()
        photos, rows = self._remaining(db, person)
        others, vector = _vectors(db, photos[-_MOST_COMPARED:]), as_vector(picture.vector)
        other_face = bool(len(others)) and self.matcher.contradicts(vector, others)
        differing = conflicts(entry.details, rows)
        reason = _describe_differences(["face"] * other_face + differing)
        if other_face and differing:
            return Mismatch(reason, holds=True)

        at_path = [photo for photo in photos if photo.source == entry.source]
        if at_path:
            weak_link = "another photo had this file name before"
            suspect = bool(differing) or _repeats_old_row(db, entry, at_path[-1])
        elif self.numbered and entry.named_by == "table":
            weak_link, suspect = "the table's IDs look like row numbers", bool(differing)
        else:
            return Mismatch(reason)
        if other_face or (suspect and not self._same_face(vector, others)):
            return Mismatch(f"{reason or 'it may show somebody else'}, and {weak_link}", holds=True)
        return Mismatch(reason)

    def previous_person_at_path(
        self, db: Connection, entry: Entry, picture: StoredPicture
    ) -> int | None:
        """For a new file with no ID, the person who had its path before, if it may be theirs."""
        for earlier in reversed(
            photos_where(db, "source_mark", salted_hash(db, entry.source, "source"))
        ):
            if picture.vector and earlier.file_mark != salted_hash(db, entry.digest):
                same_face = self._same_face(as_vector(picture.vector), _vectors(db, [earlier]))
                if same_face or _repeats_old_row(db, entry, earlier):
                    return earlier.person
        return None

    def _remaining(self, db: Connection, person: int) -> tuple[list[EnrolledPhoto], list[Details]]:
        """A person's photos and details, but for those that this run gives to somebody else."""
        photos = [
            photo
            for photo in photos_where(db, "person", person)
            if photo.kind == FACE and not photo.held
        ]
        staying = [photo for photo in photos if not self.planner.new_claimant(db, photo)]
        leaving = {photo.booking for photo in photos} - {photo.booking for photo in staying}
        bookings = set(people.bookings_of(db, person, held_too=False)) - leaving
        rows = [BOOKING_RECORDS.record(db, booking)["details"] for booking in bookings]
        return staying, [*rows, PERSON_RECORDS.record(db, person).get("corrections", {})]

    def _same_face(self, vector: np.ndarray, others: np.ndarray) -> bool:
        query = self.matcher.as_query(vector, False)
        return bool(len(others) and (others @ query).max() >= self.matcher.same_face_score)


def _vectors(db: Connection, photos: list[EnrolledPhoto]) -> np.ndarray:
    return rows_of(db, np.array([photo.photo for photo in photos], np.int64)).vectors


def _repeats_old_row(db: Connection, entry: Entry, earlier: EnrolledPhoto) -> bool:
    """Whether the entry has the very row that an earlier file of the same name came with."""
    record = BOOKING_RECORDS.record(db, earlier.booking)
    same = (entry.booking, entry.details) == (record["name"], record["details"])
    return same and bool(entry.details or entry.booking)


def _describe_differences(differing: list[str]) -> str:
    if len(differing) < 2:
        return f"its {differing[0]} differs from that person's" if differing else ""
    return f"its {', '.join(differing[:-1])} and {differing[-1]} differ from that person's"
