"""What to do with a picture, given what the gallery already has of the same file."""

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
from facesketch.gallery.entries import Entry
from facesketch.gallery.people import FACE, REPLACED
from facesketch.gallery.vault import BOOKING_RECORDS, PHOTO_RECORDS, mark


@dataclass(frozen=True)
class Stored:
    """A photo in the gallery. `claim` stands for the ID that it came under."""

    photo: int
    booking: int
    person: int
    held: bool
    kind: str
    file_mark: bytes
    claim: bytes | None
    placed_by_hand: bool
    source: str


def stored(db: Connection, column: str, value: bytes | int) -> list[Stored]:
    """The photos that have `value` in a column of their own row or their booking's."""
    rows = db.execute(
        "SELECT photos.number, booking, person, held, kind, file_mark, claim_mark, placed_by_hand "
        f"FROM photos JOIN bookings ON bookings.number = booking WHERE {column} = ? AND kind != ? "
        "ORDER BY photos.number",
        (value, REPLACED),
    )
    return [
        Stored(*row, PHOTO_RECORDS.record(db, row[0]).get("source", ""))  # type: ignore[call-arg]
        for row in rows.fetchall()
    ]


@dataclass(frozen=True)
class Plan:
    """action: "keep", "redo" or "regroup" the `twin`, which is the same file; "add"; or "bar"."""

    action: str
    twin: Stored | None = None
    why: str = ""


class Planner:
    """Plans each entry in the light of all that the run says, since a swap involves two."""

    def __init__(self, db: Connection, entries: Sequence[Entry], redo: bool, readmit: bool) -> None:
        self._redo, self._readmit = redo, readmit
        self._alone = all(entry.file is entries[0].file for entry in entries)
        self._by_file: dict[bytes, list[Entry]] = defaultdict(list)
        self._digests = {entry.source: entry.digest for entry in entries}
        # The IDs that this run gives to a photo that came under another ID before.
        self._gaining: set[bytes] = set()
        self.known: set[bytes] = set()  # the hashes of the files that the gallery had already
        for entry in entries:
            self._by_file[file_mark := mark(db, entry.digest)].append(entry)
            select = "SELECT claim_mark FROM photos WHERE file_mark = ?"
            if claims := {claim for (claim,) in db.execute(select, [file_mark])}:
                self.known.add(entry.digest)
                if entry.person and claims != {None} and mark(db, entry.person) not in claims:
                    self._gaining.add(mark(db, entry.person))

    def plan(self, db: Connection, entry: Entry) -> Plan:
        twins = stored(db, "file_mark", mark(db, entry.digest))
        twins.sort(key=lambda twin: twin.source != entry.source)
        own = [twin for twin in twins if self._is_own(db, entry, twin)]
        names = {twin: BOOKING_RECORDS.record(db, twin.booking).get("name") or "" for twin in own}
        for twin in own:
            same_booking = names[twin].casefold() == (entry.booking or names[twin]).casefold()
            if same_booking or twin.placed_by_hand or twin.held or not entry.person:
                return Plan("redo" if self._redo and entry.view == FACE else "keep", twin)
        if why := self._barred(db, entry):
            return Plan("bar", why=why)
        for twin in twins:
            gets_a_name = twin in own and not names[twin]
            if not self._redo and (gets_a_name or self.taker(db, twin) is entry):
                return Plan("regroup", twin)
        return Plan("add")

    def _is_own(self, db: Connection, entry: Entry, twin: Stored) -> bool:
        """Whether the twin is where this entry would put it, or where a user put it instead."""
        record = BOOKING_RECORDS.record(db, twin.booking)
        if entry.person:
            person = people.resolve(db, entry.person)
            if twin.claim == mark(db, entry.person) or twin.person == person:
                return True
            # Format 1 kept no trace of a renaming, so an ID that nobody has may be the old one.
            renamed = record.get("inherited") and twin.claim and not person
            if not renamed or entry.named_by == "option":
                return False
        return twin.source == entry.source or not conflicts(entry.details, [record["details"]])

    def taker(self, db: Connection, photo: Stored) -> Entry | None:
        """The entry that takes a photo from its present person, as a corrected table does."""
        claimants = [entry for entry in self._by_file.get(photo.file_mark, []) if entry.person]
        if photo.placed_by_hand or any(self._is_own(db, one, photo) for one in claimants):
            return None
        for entry in claimants:
            if people.is_unnamed(db, photo.person):
                return entry
            corrected = entry.source == photo.source or photo.claim in self._gaining
            refiled = (
                entry.named_by == "folder"
                and Path(entry.source).parent.parent == Path(photo.source).parent.parent
                and self.has_left(photo, entry)
            )
            if entry.named_by != "option" and (corrected or refiled):
                return entry
        return None

    def sittings_of(self, photo: Stored) -> set[Hashable]:
        return {entry.sitting for entry in self._by_file.get(photo.file_mark, [])}

    def has_left(self, twin: Stored, entry: Entry) -> bool:
        """Whether the entry's file is no longer at the twin's path."""
        # A byte of a name that is not UTF-8 is stored as its escape.
        old = Path(re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda m: chr(int(m[1], 16)), twin.source))
        if not (isinstance(entry.file, Path) and entry.part is None and old.is_absolute()):
            return False
        if twin.source in self._digests:
            return self._digests[twin.source] != entry.digest
        try:
            return hashlib.sha256(old.read_bytes()).digest() != entry.digest
        except OSError:
            return not os.path.lexists(old)

    def other_path_of(self, photo: Stored) -> str | None:
        """Where this run has the photo's file, if that is no longer at its own path."""
        entries = self._by_file.get(photo.file_mark, [])
        return next((e.source for e in entries if self.has_left(photo, e)), None)

    def marks(self, db: Connection, entry: Entry) -> list[bytes]:
        """What a removal would have left of this entry. A path is never barred: it gets reused."""
        marks = [mark(db, entry.digest)]
        if entry.person:
            marks.append(mark(db, entry.person))
        if entry.person and entry.booking:
            marks.append(erasure.booking_mark(db, entry.person, entry.booking))
        return marks

    def _barred(self, db: Connection, entry: Entry) -> str:
        barred = erasure.barred(db, self.marks(db, entry))
        # Somebody who is in the gallery under that ID was let in by a user.
        if entry.person and people.with_id(db, entry.person):
            barred.pop(mark(db, entry.person), None)
        if any(barred.values()) and not (self._readmit and self._alone):
            return Message(
                "skipped, since this photo or booking was removed",
                entry.source,
                Remedy.READMIT_ALONE,
            )
        if barred and not self._readmit:
            return Message("skipped, since this person was removed", entry.source, Remedy.READMIT)
        return ""
