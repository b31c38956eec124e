"""What examiners have recorded about candidates: shortlistings and reviews.

Findings are only ever added. Each is about a face, so it refers to the photo that the search put
forward, and follows that photo through every merge, move and renaming. When the photo is erased,
the finding is tied to the person who had it last.

A finding belongs to a search. A case has those of all its searches, and so does a sketch that is in
no case.
"""

from collections.abc import Callable
from dataclasses import dataclass
from sqlite3 import Connection

from facesketch.gallery.history import now
from facesketch.gallery.vault import NOTES, PERSON_RECORDS, decoded

LISTED, UNLISTED, REVIEWED, READ = "listed", "unlisted", "reviewed", "read"
# SQL for the searches that share a shortlist with the search :search, including itself.
SAME_CASE = (
    "SELECT other.number FROM searches own JOIN searches other "
    "ON other.case_number = own.case_number WHERE own.number = :search UNION "
    "SELECT other.number FROM searches own JOIN searches other ON other.sketch = own.sketch "
    "WHERE own.number = :search AND own.case_number IS NULL AND other.case_number IS NULL"
)


@dataclass(frozen=True)
class Lead:
    """The place in a search at which a photo was a candidate.

    search: the search's number.
    sketch, version: what it searched with.
    rank, score, chance, photo: as in `Candidate`.
    """

    search: int
    sketch: int
    version: int
    rank: int
    score: float
    chance: float
    photo: int


@dataclass(frozen=True)
class Finding:
    """One thing that an operator recorded about a candidate.

    person: the number of whom it is about now.
    person_entry: the entry of that person's record as it was at the time.
    action: LISTED or UNLISTED for the shortlist; REVIEWED; or READ if the operator asked to read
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
    """The findings that put somebody on the shortlist, and that have not been taken back."""
    standing: dict[int, Finding] = {}
    for finding in findings:
        if finding.action == LISTED:
            standing.setdefault(finding.lead.photo, finding)
        elif finding.action == UNLISTED:
            standing.pop(finding.lead.photo, None)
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
    """Put a person on the shortlist, or take them off it, unless that is so already."""
    standing = [
        finding for finding in listings(of_case(db, lead.search)) if finding.person == person
    ]
    if listed and not standing:
        add(db, person, lead, operator, LISTED)
    for finding in [] if listed else standing:
        add(db, person, finding.lead, operator, UNLISTED)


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
