"""Deciding what to do with a picture, given what the gallery already has of the same file."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from facesketch.errors import Message, Remedy
from facesketch.gallery import erasure, people
from facesketch.gallery.conflicts import conflicts
from facesketch.gallery.intake import Entry
from facesketch.gallery.people import FACE, REPLACED
from facesketch.gallery.vault import BOOKING_RECORDS, PHOTO_RECORDS, salted_hash


@dataclass(frozen=True)
class EnrolledPhoto:
    """A photo's row, with the columns of its booking that enrolment needs.

    file_mark: the salted hash of its file.
    claim: the salted hash of the ID that it was enrolled under, which a correction may have
        changed.
    placed_by_hand: a user gave it to this person, so no table may move it.
    """

    photo: int
    booking: int
    person: int
    held: bool
    kind: str
    file_mark: bytes
    claim: bytes | None
    placed_by_hand: bool
    source: str


def photos_where(db: Connection, column: str, value: bytes | int) -> list[EnrolledPhoto]:
    """The photos that have `value` in a column of their own row or their booking's."""
    rows = db.execute(
        "SELECT photos.number, booking, person, held, kind, file_mark, claim_mark, placed_by_hand "
        f"FROM photos JOIN bookings ON bookings.number = booking WHERE {column} = ? AND kind != ? "
        "ORDER BY photos.number",
        (value, REPLACED),
    )
    return [
        EnrolledPhoto(*row, PHOTO_RECORDS.record(db, row[0]).get("source", ""))  # type: ignore[call-arg]
        for row in rows.fetchall()
    ]


@dataclass(frozen=True)
class Plan:
    """What to do with one entry.

    action: "add" it, or "bar" it because it was removed. If the gallery has the same file, which is
        `existing`, then "keep" that, "redo" it with another face, or "regroup" it under another
        person or booking.
    why: the message for an entry that is barred.
    """

    action: str
    existing: EnrolledPhoto | None = None
    why: str = ""


class Planner:
    """Plans each entry with the whole run in view, since swapping two IDs involves two entries.

    With `redo`, the user has pointed out a face, which replaces that of an enrolled photo.
    """

    def __init__(self, db: Connection, entries: Sequence[Entry], redo: bool, readmit: bool) -> None:
        self._redo, self._readmit = redo, readmit
        self._alone = all(entry.file is entries[0].file for entry in entries)
        self._by_file: dict[bytes, list[Entry]] = defaultdict(list)
        self._digests = {entry.source: entry.digest for entry in entries}
        # The IDs that this run gives to a photo that came under another ID before.
        self._reassigned_ids: set[bytes] = set()
        self.known: set[bytes] = set()  # the hashes of the files that the gallery had already
        for entry in entries:
            self._by_file[file_mark := salted_hash(db, entry.digest)].append(entry)
            select = "SELECT claim_mark FROM photos WHERE file_mark = ?"
            if claims := {claim for (claim,) in db.execute(select, [file_mark])}:
                self.known.add(entry.digest)
                if (
                    entry.person
                    and claims != {None}
                    and salted_hash(db, entry.person) not in claims
                ):
                    self._reassigned_ids.add(salted_hash(db, entry.person))

    def plan(self, db: Connection, entry: Entry) -> Plan:
        same_file = photos_where(db, "file_mark", salted_hash(db, entry.digest))
        same_file.sort(key=lambda existing: existing.source != entry.source)
        own = [existing for existing in same_file if self._is_own(db, entry, existing)]
        names = {
            existing: BOOKING_RECORDS.record(db, existing.booking).get("name") or ""
            for existing in own
        }
        for existing in own:
            same_booking = (
                names[existing].casefold() == (entry.booking or names[existing]).casefold()
            )
            if same_booking or existing.placed_by_hand or existing.held or not entry.person:
                return Plan("redo" if self._redo and entry.view == FACE else "keep", existing)
        if why := self._why_blocked(db, entry):
            return Plan("bar", why=why)
        for existing in same_file:
            gets_a_name = existing in own and not names[existing]
            if not self._redo and (gets_a_name or self.new_claimant(db, existing) is entry):
                return Plan("regroup", existing)
        return Plan("add")

    def _is_own(self, db: Connection, entry: Entry, existing: EnrolledPhoto) -> bool:
        """Whether the existing photo is where this entry would put it, or where a user moved it."""
        record = BOOKING_RECORDS.record(db, existing.booking)
        if entry.person:
            person = people.resolve(db, entry.person)
            if existing.claim == salted_hash(db, entry.person) or existing.person == person:
                return True
            # Format 1 kept no trace of a renaming, so an ID that nobody has may be the old one.
            renamed = record.get("inherited") and existing.claim and not person
            if not renamed or entry.named_by == "option":
                return False
        return existing.source == entry.source or not conflicts(entry.details, [record["details"]])

    def new_claimant(self, db: Connection, photo: EnrolledPhoto) -> Entry | None:
        """The entry, if any, that takes a photo from its person, as a corrected table does."""
        claimants = [entry for entry in self._by_file.get(photo.file_mark, []) if entry.person]
        if photo.placed_by_hand or any(self._is_own(db, claimant, photo) for claimant in claimants):
            return None
        for entry in claimants:
            if people.is_unnamed(db, photo.person):
                return entry
            corrected = entry.source == photo.source or photo.claim in self._reassigned_ids
            refiled = (
                entry.named_by == "folder"
                and Path(entry.source).parent.parent == Path(photo.source).parent.parent
                and self.has_moved(photo, entry)
            )
            if entry.named_by != "option" and (corrected or refiled):
                return entry
        return None

    def booking_keys_of(self, photo: EnrolledPhoto) -> set[Hashable]:
        return {entry.booking_key for entry in self._by_file.get(photo.file_mark, [])}

    def has_moved(self, existing: EnrolledPhoto, entry: Entry) -> bool:
        """Whether the entry's file is no longer at the path that the existing photo came from."""
        # A byte of a name that is not UTF-8 is stored as its escape.
        old = Path(re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda m: chr(int(m[1], 16)), existing.source))
        if not (isinstance(entry.file, Path) and entry.part is None and old.is_absolute()):
            return False
        if existing.source in self._digests:
            return self._digests[existing.source] != entry.digest
        try:
            return hashlib.sha256(old.read_bytes()).digest() != entry.digest
        except OSError:
            return not os.path.lexists(old)

    def other_path_of(self, photo: EnrolledPhoto) -> str | None:
        """Where this run has the photo's file, if that is no longer at its own path."""
        entries = self._by_file.get(photo.file_mark, [])
        return next((e.source for e in entries if self.has_moved(photo, e)), None)

    def removal_hashes(self, db: Connection, entry: Entry) -> list[bytes]:
        """The hashes under which a removal would have blocked this entry.

        A path is never among them, since paths get reused.
        """
        removal_hashes = [salted_hash(db, entry.digest)]
        if entry.person:
            removal_hashes.append(salted_hash(db, entry.person))
        if entry.person and entry.booking:
            removal_hashes.append(erasure.removed_booking_hash(db, entry.person, entry.booking))
        return removal_hashes

    def _why_blocked(self, db: Connection, entry: Entry) -> str:
        """The message for an entry that an earlier removal keeps out, or else blank."""
        blocked = erasure.blocked_hashes(db, self.removal_hashes(db, entry))
        # Somebody who is in the gallery under that ID was let in by a user.
        if entry.person and people.with_id(db, entry.person):
            blocked.pop(salted_hash(db, entry.person), None)
        if any(blocked.values()) and not (self._readmit and self._alone):
            return Message(
                "skipped, since this photo or booking was removed",
                entry.source,
                Remedy.READMIT_ALONE,
            )
        if blocked and not self._readmit:
            return Message("skipped, since this person was removed", entry.source, Remedy.READMIT)
        return ""
