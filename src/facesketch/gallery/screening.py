"""Whether a new photo may join a person, or must be held for a decision."""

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
    """What speaks against a photo joining a person, and whether that is enough to hold it.

    It names nobody, since it stays with the booking after that person is erased.
    """

    said: str = ""
    holds: bool = False


@dataclass(frozen=True)
class Screener:
    """`numbered` says that the table's IDs may be row numbers."""

    planner: Planner
    matcher: Matcher
    numbered: bool

    def mismatch(
        self, db: Connection, entry: Entry, picture: StoredPicture, person: int
    ) -> Mismatch:
        """Faces change and aliases are real, so it takes both face and details to hold a photo.

        Less is enough where only a row number or a reused file name links it to the person.
        """
        if not picture.vector:
            return Mismatch()
        photos, rows = self._staying(db, person)
        others, vector = _vectors(db, photos[-_MOST_COMPARED:]), as_vector(picture.vector)
        other_face = bool(len(others)) and self.matcher.contradicts(vector, others)
        differing = conflicts(entry.details, rows)
        said = _in_words(["face"] * other_face + differing)
        if other_face and differing:
            return Mismatch(said, holds=True)

        at_path = [one for one in photos if one.source == entry.source]
        if at_path:
            weak_link = "another photo had this file name before"
            suspect = bool(differing) or _is_old_row(db, entry, at_path[-1])
        elif self.numbered and entry.named_by == "table":
            weak_link, suspect = "the table's IDs look like row numbers", bool(differing)
        else:
            return Mismatch(said)
        if other_face or (suspect and not self._same_face(vector, others)):
            return Mismatch(f"{said or 'it may show somebody else'}, and {weak_link}", holds=True)
        return Mismatch(said)

    def previous_person_at_path(
        self, db: Connection, entry: Entry, picture: StoredPicture
    ) -> int | None:
        """For a new file with no ID: the person who was at its path, if it may be theirs again."""
        for earlier in reversed(
            photos_where(db, "source_mark", salted_hash(db, entry.source, "source"))
        ):
            if picture.vector and earlier.file_mark != salted_hash(db, entry.digest):
                same_face = self._same_face(as_vector(picture.vector), _vectors(db, [earlier]))
                if same_face or _is_old_row(db, entry, earlier):
                    return earlier.person
        return None

    def _staying(self, db: Connection, person: int) -> tuple[list[EnrolledPhoto], list[Details]]:
        """A person's photos and details, but for those that this run gives to somebody else."""
        photos = [
            one for one in photos_where(db, "person", person) if one.kind == FACE and not one.held
        ]
        staying = [one for one in photos if not self.planner.new_claimant(db, one)]
        leaving = {one.booking for one in photos} - {one.booking for one in staying}
        bookings = set(people.bookings_of(db, person, held_too=False)) - leaving
        rows = [BOOKING_RECORDS.record(db, booking)["details"] for booking in bookings]
        return staying, [*rows, PERSON_RECORDS.record(db, person).get("corrections", {})]

    def _same_face(self, vector: np.ndarray, others: np.ndarray) -> bool:
        query = self.matcher.as_query(vector, False)
        return bool(len(others) and (others @ query).max() >= self.matcher.same_face_score)


def _vectors(db: Connection, photos: list[EnrolledPhoto]) -> np.ndarray:
    return rows_of(db, np.array([one.photo for one in photos], np.int64)).vectors


def _is_old_row(db: Connection, entry: Entry, earlier: EnrolledPhoto) -> bool:
    """Whether the entry's row is the very one that another file of its name came with."""
    record = BOOKING_RECORDS.record(db, earlier.booking)
    same = (entry.booking, entry.details) == (record["name"], record["details"])
    return same and bool(entry.details or entry.booking)


def _in_words(differing: list[str]) -> str:
    if len(differing) < 2:
        return f"its {differing[0]} differs from that person's" if differing else ""
    return f"its {', '.join(differing[:-1])} and {differing[-1]} differ from that person's"
