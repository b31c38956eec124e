"""What examiners recorded of candidates: shortlistings and reviews, which are only added to.

A finding is about a face, so it refers to the photo that the search put forward. It then follows
that photo through every merge, move and renaming. Only when the photo is erased is the finding tied
to the person who had it last.

Findings belong to searches. A case has those of all its searches, and a sketch that is in no case
has those of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from sqlite3 import Connection

from facesketch.gallery.history import now
from facesketch.gallery.vault import NOTES, PERSON_RECORDS, decoded

LISTED, UNLISTED, REVIEWED, READ = "listed", "unlisted", "reviewed", "read"
# The searches that share a shortlist with the search :search.
SAME_CASE = (
    "SELECT other.number FROM searches own JOIN searches other "
    "ON other.case_number = own.case_number WHERE own.number = :search UNION "
    "SELECT other.number FROM searches own JOIN searches other ON other.sketch = own.sketch "
    "WHERE own.number = :search AND own.case_number IS NULL AND other.case_number IS NULL"
)


@dataclass(frozen=True)
class Lead:
    """How a search put a photo forward. `sketch` and `version` are what it searched with."""

    search: int
    sketch: int
    version: int
    rank: int
    score: float
    chance: float
    photo: int


@dataclass(frozen=True)
class Finding:
    """`person` is whom it is about now. `person_entry` is their record when it was made.

    action: LISTED or UNLISTED for the shortlist, REVIEWED, or READ if the operator asked to read
        the reviews of others.
    """

    number: int
    person: int
    person_entry: int
    time: str
    operator: str
    action: str
    conclusion: str | None
    blind: bool
    lead: Lead


def owner_of_photo(db: Connection, photo: int | None) -> int | None:
    """The person who has a photo now, if it still exists."""
    select = (
        "SELECT person FROM photos JOIN bookings b ON b.number = booking WHERE photos.number = ?"
    )
    row = db.execute(select, [photo]).fetchone()
    return row[0] if row else None


def of_case(db: Connection, search: int) -> list[Finding]:
    """The findings of a search's case, the oldest first, without those about erased people."""
    rows = db.execute(
        "SELECT f.number, coalesce(b.person, former.successor, people.number), person_entry, "
        "f.time, f.operator, action, conclusion, blind, "
        "search, sketch, f.version, rank, score, chance, photo "
        "FROM findings f JOIN searches s ON s.number = search "
        "LEFT JOIN photos p ON p.number = photo "
        "LEFT JOIN bookings b ON b.number = p.booking "
        "LEFT JOIN former_people former ON former.number = last_holder "
        f"LEFT JOIN people ON people.number = last_holder WHERE search IN ({SAME_CASE}) "
        "ORDER BY f.number",
        {"search": search},
    )
    return [Finding(*row[:8], Lead(*row[8:])) for row in rows if row[1]]  # type: ignore[call-arg]


def listings(findings: list[Finding]) -> list[Finding]:
    """Those that put somebody on the shortlist, and that have not been taken back."""
    standing: dict[int, Finding] = {}
    for one in findings:
        if one.action == LISTED:
            standing.setdefault(one.lead.photo, one)
        elif one.action == UNLISTED:
            standing.pop(one.lead.photo, None)
    return list(standing.values())


def shortlisted_people(db: Connection, search: int) -> set[int]:
    """The numbers of the people on the shortlist of a search's case."""
    return {finding.person for finding in listings(of_case(db, search))}


def add(
    db: Connection,
    person: int,
    lead: Lead,
    operator: str,
    action: str,
    conclusion: str | None = None,
    blind: bool = False,
) -> int:
    last_holder = None if owner_of_photo(db, lead.photo) else person
    about = last_holder, PERSON_RECORDS.latest_entry(db, person), now(), operator, action
    found = lead.search, lead.version, lead.rank, lead.score, lead.chance, lead.photo
    insert = f"INSERT INTO findings VALUES (NULL{', ?' * 13})"
    return int(db.execute(insert, (*about, conclusion, blind, *found)).lastrowid or 0)


def set_listed(db: Connection, person: int, lead: Lead, operator: str, listed: bool) -> None:
    """Doing this twice records it once."""
    standing = [one for one in listings(of_case(db, lead.search)) if one.person == person]
    if listed and not standing:
        add(db, person, lead, operator, LISTED)
    for one in [] if listed else standing:
        add(db, person, one.lead, operator, UNLISTED)


def detach_from_photo(db: Connection, photo: int) -> None:
    """Tie the findings about a photo, which is about to be erased, to the person who has it."""
    db.execute(
        "UPDATE findings SET last_holder = ? WHERE photo = ?", (owner_of_photo(db, photo), photo)
    )


def erase_notes(db: Connection, column: str, number: int) -> None:
    """Erase the notes of the findings that have `number` as their photo or last holder."""
    rows = db.execute(f"SELECT number FROM findings WHERE {column} = ?", [number])
    for (finding,) in rows.fetchall():
        NOTES.erase(db, finding)


def scrub_notes(db: Connection, scrubbed: Callable[[str], str]) -> None:
    """Rewrite every note that `scrubbed` changes, since a note may name somebody else."""
    for finding, content in db.execute(f"SELECT owner, content FROM {NOTES.table}").fetchall():
        if (note := decoded(content).get("note")) and (after := scrubbed(note)) != note:
            NOTES.replace(db, finding, {"note": after})
