"""Carrying out the plan for a picture: storing it under its person and booking, or holding it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from sqlite3 import Connection

from facesketch.gallery import changes, erasure, people
from facesketch.gallery.crops import StoredPicture
from facesketch.gallery.details import adds_nothing, combined
from facesketch.gallery.history import Author, version_of
from facesketch.gallery.intake import Entry
from facesketch.gallery.people import FACE
from facesketch.gallery.planning import EnrolledPhoto, Planner, photos_where
from facesketch.gallery.schema import bump
from facesketch.gallery.screening import Mismatch, Screener
from facesketch.gallery.vault import BOOKING_RECORDS, salted_hash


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
    """Writes one enrolment's pictures into the gallery, inside the caller's transactions."""

    def __init__(self, planner: Planner, screener: Screener, author: Author) -> None:
        self.planner, self.screener, self.author = planner, screener, author
        self.touched: set[int] = set()  # the people to refresh
        self._bookings: dict[Hashable, int] = {}  # by `Entry.booking_key`
        self._amended: set[int] = set()  # the bookings that have had a row in this run

    def place(self, db: Connection, entry: Entry, picture: StoredPicture | None) -> Outcome:
        """Do what the planner says for an entry. `picture` is None if its file was not needed."""
        plan, source = self.planner.plan(db, entry), entry.source
        if plan.action == "bar":
            return Outcome(source, "removed", message=plan.why)
        if plan.existing and plan.action == "keep":
            return self._keep(db, entry, plan.existing)
        if plan.existing and plan.action == "regroup":
            return self._regroup(db, entry, plan.existing)
        if not picture:
            return Outcome(source, "failed", message=f"{source}: changed meanwhile; enroll again")
        if plan.existing:
            before = StoredPicture.read(db, plan.existing.photo)
            if entry.person or not before or before.is_same_face_as(picture):
                return self._redo(db, entry, plan.existing, picture)
        db.executemany(
            "DELETE FROM removed WHERE mark = ?", zip(self.planner.removal_hashes(db, entry))
        )
        return self._add(db, entry, picture)

    def booking_of(self, db: Connection, entry: Entry) -> int | None:
        """The booking that an earlier entry with the same `booking_key` went into."""
        select = "SELECT number FROM bookings WHERE number = ?"
        row = db.execute(select, [self._bookings.get(entry.booking_key)]).fetchone()
        return row[0] if row else None

    def _keep(self, db: Connection, entry: Entry, existing: EnrolledPhoto) -> Outcome:
        """For a file that is enrolled already, take over any change to its row or its path."""
        status = "unchanged"
        # The row of a photo that a user gave to somebody else does not describe that person.
        is_own_row = not entry.person or people.resolve(db, entry.person) == existing.person
        if is_own_row or not existing.placed_by_hand:
            self._bookings.setdefault(entry.booking_key, existing.booking)
            # A copy in another delivery may tell of a later day, so its row only adds.
            if self._amend(db, existing.booking, entry, add=existing.source != entry.source):
                status = "updated"
                self._record(db, status, existing.booking, existing.photo)
        if existing.source != entry.source and self.planner.has_moved(existing, entry):
            status = "moved"
            changes.set_source(db, existing.photo, entry.source)
            self.touched.add(existing.person)
        if people.id_of(db, existing.person).startswith(existing.source) and status == "moved":
            self._follow_file(db, existing.person, entry.source, entry.digest)
        remark = ""
        if (
            entry.person
            and not is_own_row
            and existing.claim != (claim := salted_hash(db, entry.person))
        ):
            db.execute("UPDATE photos SET claim_mark = ? WHERE number = ?", (claim, existing.photo))
            remark = f"it stays under the ID that it has; if {entry.person} is right, rename that"
        return self._outcome(db, entry, status, existing.photo, remark)

    def _follow_file(self, db: Connection, person: int, path: str, digest: bytes) -> None:
        """If a person's ID is only their photo's path, rename them to the file's new path."""
        if people.is_unnamed(db, person):
            before = version_of(db, person)
            changes.rename(db, person, self._path_id(db, path, digest), unnamed=True)
            self.author.record(db, "renamed", person, other=before)

    def _path_id(self, db: Connection, path: str, digest: bytes) -> str:
        """An unused ID for a photo that has none: its path, with part of its hash if need be."""
        holder = people.resolve(db, path)
        if holder and people.is_unnamed(db, holder):
            # Two files that swapped names: the other is about to get its own new path.
            photos = (photo for photo in photos_where(db, "person", holder) if photo.source == path)
            if any(map(self.planner.other_path_of, photos)):
                changes.rename(db, holder, f"{path} ({holder})", unnamed=True)
                self.touched.add(holder)
        free = path
        while people.resolve(db, free):
            free = f"{free} ({digest.hex()[:8]})"
        return free

    def _amend(self, db: Connection, booking: int, entry: Entry, *, add: bool = False) -> bool:
        """Apply the entry's row to a booking, and return whether that changed anything.

        The row replaces differing values, as a corrected table should. It only adds to them with
        `add`, for the booking's second row in one run, and for details that came from format 1.
        """
        record = BOOKING_RECORDS.record(db, booking)
        add = add or booking in self._amended or record.get("inherited", False)
        self._amended.add(booking)
        if adds_nothing(entry.details, details := record["details"]):
            return False
        details = combined([details, entry.details]) if add else details | entry.details
        BOOKING_RECORDS.amend(db, booking, details=details)
        return True

    def _redo(
        self, db: Connection, entry: Entry, existing: EnrolledPhoto, picture: StoredPicture
    ) -> Outcome:
        """Replace an enrolled photo's face with the one that the user has now pointed out."""
        photo = changes.add_photo(db, existing.booking, FACE, entry.source, entry.digest, picture)
        same = "UPDATE photos SET claim_mark = ?, placed_by_hand = ? WHERE number = ?"
        db.execute(same, (existing.claim, existing.placed_by_hand, photo))
        erasure.erase_photo(db, existing.photo)
        bump(db, "erasures")
        self._amend(db, existing.booking, entry)
        self._record(db, "changed", existing.booking, photo)
        return self._outcome(
            db, entry, "changed", photo, "the face that you chose replaces the earlier"
        )

    def _regroup(self, db: Connection, entry: Entry, existing: EnrolledPhoto) -> Outcome:
        """Give a photo to the person, or the booking, that its row now names."""
        given = entry.person or ""
        person, picture = people.resolve(db, given), StoredPicture.read(db, existing.photo)
        joins_another = person and person != existing.person
        if (
            picture
            and person
            and joins_another
            and self.screener.mismatch(db, entry, picture, person).holds
        ):
            return self._add(db, entry, picture)  # hold a copy, and leave the original
        before, was = version_of(db, existing.person), people.id_of(db, existing.person)
        misfiled = person != existing.person and not people.is_unnamed(db, existing.person)
        person = person or changes.add_person(db, given)
        booking, photos = self._move_to(db, entry, existing, person, misfiled)
        claim = "UPDATE photos SET claim_mark = ? WHERE number = ?"
        db.executemany(claim, [(salted_hash(db, given), photo) for photo in photos])
        if existing.source != entry.source and self.planner.has_moved(existing, entry):
            changes.set_source(db, existing.photo, entry.source)
        self.touched |= {person, existing.person}
        self.author.record(
            db, "regrouped", person, other=before, booking=booking, photo=existing.photo
        )
        remark = f"moved from {was} to {given}" if misfiled else ""
        return self._outcome(db, entry, "regrouped", existing.photo, remark)

    def _move_to(
        self, db: Connection, entry: Entry, existing: EnrolledPhoto, person: int, misfiled: bool
    ) -> tuple[int, list[int]]:
        """Move the existing photo's whole booking if all its faces are going, or else it alone.

        Returns the new booking and the photos that moved. If the photo was `misfiled` under
        somebody else, its old row is dropped.
        """
        together = photos_where(db, "booking", existing.booking)
        faces = [photo for photo in together if photo.kind == FACE]
        all_move = all(entry.booking_key in self.planner.booking_keys_of(photo) for photo in faces)
        if all_move and not self.booking_of(db, entry):
            booking = self._bookings[entry.booking_key] = existing.booking
            changes.move_booking(db, booking, person)
            if misfiled and entry.details:
                BOOKING_RECORDS.amend(db, booking, details=entry.details, inherited=False)
            if entry.booking:
                changes.name_booking(db, booking, entry.booking)
            self._amend(db, booking, entry)
            return booking, [photo.photo for photo in together]
        booking = self._booking_for(db, entry, person, joins=True)
        if len(together) == 1:
            changes.absorb_booking(db, existing.booking, booking, keep_details=not misfiled)
        else:
            changes.move_photo(db, existing.photo, booking)
        return booking, [existing.photo]

    def _add(self, db: Connection, entry: Entry, picture: StoredPicture) -> Outcome:
        """Store a new picture. Its booking is held if it does not fit the person."""
        companions = self.booking_of(db, entry)  # the booking of the pictures that came with it
        if entry.person:
            person = people.resolve(db, entry.person)
        elif companions:
            person = people.owner_of(db, companions)
        else:
            person = self.screener.previous_person_at_path(db, entry, picture)
        if not (person or entry.person or picture.vector):
            problem = f"{entry.source}: a {entry.view} that is in no booking with a face"
            return Outcome(entry.source, "failed", message=problem)
        mismatch = self.screener.mismatch(db, entry, picture, person) if person else Mismatch()
        if not person:
            name = entry.person or self._path_id(db, entry.source, entry.digest)
            person = changes.add_person(db, name, unnamed=not entry.person)
        if mismatch.holds and not (companions and people.describe_booking(db, companions).held):
            booking = changes.add_booking(db, person, entry.booking, entry.details)
            changes.set_held(db, booking, mismatch.reason)
            self._bookings.setdefault(entry.booking_key, booking)
        else:
            booking = self._booking_for(db, entry, person, joins=not mismatch.reason)
        same_file = photos_where(db, "file_mark", salted_hash(db, entry.digest))
        kind = FACE if picture.vector else entry.view
        photo = changes.add_photo(
            db, booking, kind, entry.source, entry.digest, picture, claim=entry.person
        )
        remarks = [mismatch.reason] if mismatch.reason else []
        if other := next(
            (existing.person for existing in same_file if existing.person != person), None
        ):
            ids = (people.id_of(db, owner) for owner in (person, other))
            remarks.append("that is one photo under two people, {} and {}".format(*ids))
        outcome = self._outcome(db, entry, "enrolled" if picture.vector else "attached", photo)
        self._record(db, outcome.status, booking, photo)
        if remarks and outcome.status != "held":
            note = f"{entry.source}: enrolled under {outcome.id}, but {'; '.join(remarks)}"
            outcome = replace(outcome, message=note)
        return outcome

    def _booking_for(self, db: Connection, entry: Entry, person: int, *, joins: bool) -> int:
        """The booking for an entry, which is made if need be.

        It is that of the pictures that the entry came with. Failing that, if the entry `joins`, it
        is the person's booking of the same name.
        """
        booking = self.booking_of(db, entry)
        if booking and people.owner_of(db, booking) != person:
            booking = None
        if not booking and entry.booking and joins:
            select = (
                "SELECT max(number) FROM bookings WHERE name_mark = ? AND person = ? AND NOT held"
            )
            (booking,) = db.execute(
                select, (people.booking_name_hash(db, entry.booking), person)
            ).fetchone()
        booking = booking or changes.add_booking(db, person, entry.booking, entry.details)
        self._amend(db, booking, entry, add=True)
        self._bookings.setdefault(entry.booking_key, booking)
        return booking

    def _record(self, db: Connection, action: str, booking: int, photo: int) -> None:
        self.touched.add(person := people.owner_of(db, booking))
        self.author.record(db, action, person, booking=booking, photo=photo)

    def _outcome(
        self, db: Connection, entry: Entry, status: str, photo: int, remark: str = ""
    ) -> Outcome:
        booking = people.booking_of(db, photo)
        person = people.id_of(db, people.owner_of(db, booking))
        if why := BOOKING_RECORDS.record(db, booking).get("held"):
            status, remark = "held", f"held as photo {photo} for the ID {person}, since {why}"
        return Outcome(entry.source, status, person, remark and f"{entry.source}: {remark}", photo)
