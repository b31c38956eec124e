"""Carrying out a plan: putting a picture under its person and its booking, or holding it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from sqlite3 import Connection

from facesketch.gallery import changes, erasure, people
from facesketch.gallery.crops import Kept
from facesketch.gallery.details import combined, says_nothing_new
from facesketch.gallery.doubts import Doubt, Judge
from facesketch.gallery.entries import Entry
from facesketch.gallery.history import Author, version_of
from facesketch.gallery.people import FACE
from facesketch.gallery.planning import Planner, Stored, stored
from facesketch.gallery.schema import bump
from facesketch.gallery.vault import BOOKING_RECORDS, mark


@dataclass(frozen=True)
class Outcome:
    """What became of one picture. The manual's page on galleries explains each status.

    status: enrolled, attached, held, unchanged, updated, moved, regrouped, changed, removed or
        failed.
    photo: its number in the gallery.
    """

    source: str
    status: str
    id: str | None = None
    message: str = ""
    photo: int | None = None


class Placer:
    def __init__(self, planner: Planner, judge: Judge, author: Author) -> None:
        self.planner, self.judge, self.author = planner, judge, author
        self.touched: set[int] = set()  # the people to refresh
        self._bookings: dict[Hashable, int] = {}  # of each sitting met so far
        self._met: set[int] = set()  # the bookings that a row of this run has spoken for

    def place(self, db: Connection, entry: Entry, kept: Kept | None) -> Outcome:
        plan, source = self.planner.plan(db, entry), entry.source
        if plan.action == "bar":
            return Outcome(source, "removed", message=plan.why)
        if plan.twin and plan.action == "keep":
            return self._keep(db, entry, plan.twin)
        if plan.twin and plan.action == "regroup":
            return self._regroup(db, entry, plan.twin)
        if not kept:
            return Outcome(source, "failed", message=f"{source}: changed meanwhile; enroll again")
        if plan.twin:
            before = Kept.read(db, plan.twin.photo)
            if entry.person or not before or before.shows_the_face_of(kept):
                return self._redo(db, entry, plan.twin, kept)
        db.executemany("DELETE FROM removed WHERE mark = ?", zip(self.planner.marks(db, entry)))
        return self._add(db, entry, kept)

    def booking_of(self, db: Connection, entry: Entry) -> int | None:
        """The booking that an earlier picture of the same sitting is in."""
        select = "SELECT number FROM bookings WHERE number = ?"
        row = db.execute(select, [self._bookings.get(entry.sitting)]).fetchone()
        return row[0] if row else None

    def _keep(self, db: Connection, entry: Entry, twin: Stored) -> Outcome:
        status = "unchanged"
        # The row of a photo that a user gave to somebody else does not describe that person.
        its_row = not entry.person or people.resolve(db, entry.person) == twin.person
        if its_row or not twin.placed_by_hand:
            self._bookings.setdefault(entry.sitting, twin.booking)
            # A copy in another delivery may tell of a later day, so its row only adds.
            if self._amend(db, twin.booking, entry, add=twin.source != entry.source):
                status = "updated"
                self._record(db, status, twin.booking, twin.photo)
        if twin.source != entry.source and self.planner.has_left(twin, entry):
            status = "moved"
            changes.set_source(db, twin.photo, entry.source)
            self.touched.add(twin.person)
        if people.id_of(db, twin.person).startswith(twin.source) and status == "moved":
            self._follow_file(db, twin.person, entry.source, entry.digest)
        said = ""
        if entry.person and not its_row and twin.claim != (claim := mark(db, entry.person)):
            db.execute("UPDATE photos SET claim_mark = ? WHERE number = ?", (claim, twin.photo))
            said = f"it stays under the ID that it has; if {entry.person} is right, rename that"
        return self._outcome(db, entry, status, twin.photo, said)

    def _follow_file(self, db: Connection, person: int, path: str, digest: bytes) -> None:
        """An ID that is a path goes with the file, or it would come to name another photo."""
        if people.is_unnamed(db, person):
            before = version_of(db, person)
            changes.rename(db, person, self._path_id(db, path, digest), unnamed=True)
            self.author.record(db, "renamed", person, other=before)

    def _path_id(self, db: Connection, path: str, digest: bytes) -> str:
        holder = people.resolve(db, path)
        if holder and people.is_unnamed(db, holder):
            # Two files that swapped names: the other is about to get its own new path.
            photos = (one for one in stored(db, "person", holder) if one.source == path)
            if any(map(self.planner.other_path_of, photos)):
                changes.rename(db, holder, f"{path} ({holder})", unnamed=True)
                self.touched.add(holder)
        free = path
        while people.resolve(db, free):
            free = f"{free} ({digest.hex()[:8]})"
        return free

    def _amend(self, db: Connection, booking: int, entry: Entry, *, add: bool = False) -> bool:
        """A booking's own row, read again with other values, is that row corrected."""
        record = BOOKING_RECORDS.record(db, booking)
        add = add or booking in self._met or record.get("inherited", False)
        self._met.add(booking)
        if says_nothing_new(entry.details, details := record["details"]):
            return False
        details = combined([details, entry.details]) if add else details | entry.details
        BOOKING_RECORDS.amend(db, booking, details=details)
        return True

    def _redo(self, db: Connection, entry: Entry, twin: Stored, kept: Kept) -> Outcome:
        """Naming the face or the eyes is how a user corrects a photo that is already enrolled."""
        photo = changes.add_photo(db, twin.booking, FACE, entry.source, entry.digest, kept)
        same = "UPDATE photos SET claim_mark = ?, placed_by_hand = ? WHERE number = ?"
        db.execute(same, (twin.claim, twin.placed_by_hand, photo))
        erasure.erase_photo(db, twin.photo)
        bump(db, "erasures")
        self._amend(db, twin.booking, entry)
        self._record(db, "changed", twin.booking, photo)
        return self._outcome(
            db, entry, "changed", photo, "the face that you chose replaces the earlier"
        )

    def _regroup(self, db: Connection, entry: Entry, twin: Stored) -> Outcome:
        """Give a photo to the person, or the booking, that its row now names."""
        given = entry.person or ""
        person, kept = people.resolve(db, given), Kept.read(db, twin.photo)
        joins_another = person and person != twin.person
        if kept and person and joins_another and self.judge.doubt(db, entry, kept, person).holds:
            return self._add(db, entry, kept)  # a copy is held, and the twin stays meanwhile
        before, was = version_of(db, twin.person), people.id_of(db, twin.person)
        misfiled = person != twin.person and not people.is_unnamed(db, twin.person)
        person = person or changes.add_person(db, given)
        booking, photos = self._carry(db, entry, twin, person, misfiled)
        claim = "UPDATE photos SET claim_mark = ? WHERE number = ?"
        db.executemany(claim, [(mark(db, given), photo) for photo in photos])
        if twin.source != entry.source and self.planner.has_left(twin, entry):
            changes.set_source(db, twin.photo, entry.source)
        self.touched |= {person, twin.person}
        self.author.record(db, "regrouped", person, other=before, booking=booking, photo=twin.photo)
        said = f"moved from {was} to {given}" if misfiled else ""
        return self._outcome(db, entry, "regrouped", twin.photo, said)

    def _carry(
        self, db: Connection, entry: Entry, twin: Stored, person: int, misfiled: bool
    ) -> tuple[int, list[int]]:
        """Move the twin's whole booking if all its faces are going, or else the twin alone.

        Returns the new booking and the photos that moved. A `misfiled` photo's old row is dropped.
        """
        together = stored(db, "booking", twin.booking)
        faces = [one for one in together if one.kind == FACE]
        whole = all(entry.sitting in self.planner.sittings_of(one) for one in faces)
        if whole and not self.booking_of(db, entry):
            booking = self._bookings[entry.sitting] = twin.booking
            changes.move_booking(db, booking, person)
            if misfiled and entry.details:
                BOOKING_RECORDS.amend(db, booking, details=entry.details, inherited=False)
            if entry.booking:
                changes.name_booking(db, booking, entry.booking)
            self._amend(db, booking, entry)
            return booking, [one.photo for one in together]
        booking = self._booking_for(db, entry, person, joins=True)
        if len(together) == 1:
            changes.absorb_booking(db, twin.booking, booking, keep_details=not misfiled)
        else:
            changes.move_photo(db, twin.photo, booking)
        return booking, [twin.photo]

    def _add(self, db: Connection, entry: Entry, kept: Kept) -> Outcome:
        sitting = self.booking_of(db, entry)
        if entry.person:
            person = people.resolve(db, entry.person)
        elif sitting:
            person = people.owner_of(db, sitting)
        else:
            person = self.judge.earlier_at_path(db, entry, kept)
        if not (person or entry.person or kept.vector):
            problem = f"{entry.source}: a {entry.view} that is in no booking with a face"
            return Outcome(entry.source, "failed", message=problem)
        doubt = self.judge.doubt(db, entry, kept, person) if person else Doubt()
        if not person:
            name = entry.person or self._path_id(db, entry.source, entry.digest)
            person = changes.add_person(db, name, unnamed=not entry.person)
        if doubt.holds and not (sitting and people.describe_booking(db, sitting).held):
            booking = changes.add_booking(db, person, entry.booking, entry.details)
            changes.set_held(db, booking, doubt.said)
            self._bookings.setdefault(entry.sitting, booking)
        else:
            booking = self._booking_for(db, entry, person, joins=not doubt.said)
        twins = stored(db, "file_mark", mark(db, entry.digest))
        kind = FACE if kept.vector else entry.view
        photo = changes.add_photo(
            db, booking, kind, entry.source, entry.digest, kept, claim=entry.person
        )
        said = [doubt.said] if doubt.said else []
        if other := next((twin.person for twin in twins if twin.person != person), None):
            ids = (people.id_of(db, one) for one in (person, other))
            said.append("that is one photo under two people, {} and {}".format(*ids))
        outcome = self._outcome(db, entry, "enrolled" if kept.vector else "attached", photo)
        self._record(db, outcome.status, booking, photo)
        if said and outcome.status != "held":
            note = f"{entry.source}: enrolled under {outcome.id}, but {'; '.join(said)}"
            outcome = replace(outcome, message=note)
        return outcome

    def _booking_for(self, db: Connection, entry: Entry, person: int, *, joins: bool) -> int:
        """The booking of the entry's sitting; or one of its name, if it `joins`; or a new one."""
        booking = self.booking_of(db, entry)
        if booking and people.owner_of(db, booking) != person:
            booking = None
        if not booking and entry.booking and joins:
            select = (
                "SELECT max(number) FROM bookings WHERE name_mark = ? AND person = ? AND NOT held"
            )
            (booking,) = db.execute(
                select, (people.name_mark(db, entry.booking), person)
            ).fetchone()
        booking = booking or changes.add_booking(db, person, entry.booking, entry.details)
        self._amend(db, booking, entry, add=True)
        self._bookings.setdefault(entry.sitting, booking)
        return booking

    def _record(self, db: Connection, action: str, booking: int, photo: int) -> None:
        self.touched.add(person := people.owner_of(db, booking))
        self.author.record(db, action, person, booking=booking, photo=photo)

    def _outcome(
        self, db: Connection, entry: Entry, status: str, photo: int, said: str = ""
    ) -> Outcome:
        booking = people.booking_of(db, photo)
        person = people.id_of(db, people.owner_of(db, booking))
        if why := BOOKING_RECORDS.record(db, booking).get("held"):
            status, said = "held", f"held as photo {photo} for the ID {person}, since {why}"
        return Outcome(entry.source, status, person, said and f"{entry.source}: {said}", photo)
