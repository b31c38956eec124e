"""The record of every enrolment, correction, merge and removal: who did it, when and why.

An event refers to people, bookings and photos by number. So when those are erased the event stays,
and no longer says whom it was about.
"""

import getpass
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from sqlite3 import Connection

from facesketch.gallery.details import Details, clean_text
from facesketch.gallery.vault import BOOKING_RECORDS, EVENT_RECORDS, PERSON_RECORDS


@dataclass(frozen=True)
class Event:
    """One entry in a gallery's history.

    time: in ISO 8601 and UTC.
    action: what was done, such as "enrolled", "corrected", "merged" or "removed".
    id: the person's ID at the time. It is None once they have been removed.
    other_id: their ID before a renaming, or that of the person who was merged in or moved from.
    booking, photo: the name of the booking and the number of the photo, if it concerns one.
    changes: the details that a correction set.
    counts: how many people, bookings, photos and queries a removal erased.
    """

    number: int
    time: str
    operator: str
    action: str
    id: str | None
    other_id: str | None
    booking: str | None
    photo: int | None
    changes: Details
    counts: dict[str, int]
    reason: str


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def operator_name(given: str | None) -> str:
    """The name that was given, or else the login."""
    try:
        return clean_text(given) or clean_text(getpass.getuser())
    except KeyError, OSError:
        return "unknown"


# A person's number, and the entry of their record at some moment.
type PersonVersion = tuple[int, int]


def version_of(db: Connection, person: int) -> PersonVersion:
    """A person's number, and the entry of their record as it is now."""
    return person, PERSON_RECORDS.latest_entry(db, person)


@dataclass(frozen=True)
class Author:
    """Who is making a change, and why."""

    operator: str | None = None
    reason: str = ""

    def record(
        self,
        db: Connection,
        action: str,
        person: int | None = None,
        *,
        other: PersonVersion | None = None,
        booking: int | None = None,
        photo: int | None = None,
        changes: Details | None = None,
        counts: Mapping[str, int] | None = None,
    ) -> int:
        """Add an event to the history, and return its number."""
        whom = *(version_of(db, person) if person else (None, None)), *(other or (None, None))
        what = booking, photo, counts and json.dumps(counts)
        row = now(), operator_name(self.operator), action, *whom, *what
        event = int(db.execute(f"INSERT INTO events VALUES (NULL{', ?' * 10})", row).lastrowid or 0)
        if self.reason or changes:
            EVENT_RECORDS.add(db, event, {"reason": clean_text(self.reason), "changes": changes})
        return event


def latest(db: Connection, person: int | None, before: int | None, limit: int) -> list[Event]:
    """Events, the newest first: all, or those of `person` and of the people merged into them."""
    condition = "number < :before"
    if person:
        same = "(SELECT :person UNION SELECT number FROM former_people WHERE successor = :person)"
        condition += f" AND (person IN {same} OR other IN {same})"
    rows = db.execute(
        "SELECT number, time, operator, action, person_entry, other_entry, booking, photo, counts "
        f"FROM events WHERE {condition} ORDER BY number DESC LIMIT :limit",
        {"person": person, "before": before or 2**62, "limit": limit},
    )
    events = []
    for number, time, operator, action, *entries, booking, photo, counts in rows.fetchall():
        ids = [PERSON_RECORDS.record_at(db, entry).get("id") for entry in entries]
        name = booking and (BOOKING_RECORDS.record(db, booking).get("name") or f"#{booking}")
        record = EVENT_RECORDS.record(db, number)
        rest = record.get("changes") or {}, json.loads(counts or "{}"), record.get("reason", "")
        events.append(Event(number, time, operator, action, ids[0], ids[1], name, photo, *rest))
    return events


def forget(db: Connection, column: str, numbers: Iterable[int]) -> None:
    """Erase the reasons and changes of the events whose `column` holds one of `numbers`."""
    for number in numbers:
        events = db.execute(f"SELECT number FROM events WHERE {column} = ?", [number])
        for (event,) in events.fetchall():
            EVENT_RECORDS.erase(db, event)
