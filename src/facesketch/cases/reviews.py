"""The people of a case, and what its reviewers concluded of each.

A review is blind: somebody else's reviews of a person are withheld from an operator until they have
recorded their own, or have asked to read them, which is recorded too.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from sqlite3 import Connection

from facesketch.errors import NotFoundError, SettingsError
from facesketch.gallery import findings, log, people
from facesketch.gallery.details import Details, clean_text
from facesketch.gallery.findings import READ, REVIEWED, Finding, Lead
from facesketch.gallery.people import Photo
from facesketch.gallery.vault import NOTES, PERSON_RECORDS

CONCLUSIONS = {
    "possible": "Possible match",
    "inconclusive": "Inconclusive",
    "unlikely": "Unlikely match",
}
LONGEST_NOTE = 10_000  # characters


@dataclass(frozen=True)
class Review:
    """`blind` says that no other operator's review of this person had been open to its author.

    lead: the search, version and photo that were compared.
    note: it reads "(removed)" once that photo has been erased.
    """

    time: str
    operator: str
    conclusion: str
    note: str
    blind: bool
    lead: Lead


@dataclass(frozen=True)
class Listing:
    """Who put a person on the shortlist, and the ID that the person had then."""

    time: str
    operator: str
    id: str | None


@dataclass(frozen=True)
class Subject:
    """A candidate as the gallery has them now, with what the case has recorded of them.

    photos: all that they have, starting with the one that was matched, unless `photo_removed`.
    listing: None if they are not on the shortlist.
    withheld: how many reviews by others are kept from this operator.
    """

    number: int
    id: str
    details: Details
    photos: list[Photo]
    photo_removed: bool
    lead: Lead
    listing: Listing | None
    reviews: list[Review]
    withheld: int


class CaseFindings:
    """The findings in the case of the search `search`, as `operator` may see them."""

    def __init__(self, db: Connection, search: int, operator: str) -> None:
        self.db, self.search, self.operator = db, search, operator
        self._about: dict[int, list[Finding]] = defaultdict(list)
        for one in (every := findings.of_case(db, search)):
            self._about[one.person].append(one)
        self._listed: dict[int, Finding] = {}
        for one in findings.listings(every):
            self._listed.setdefault(one.person, one)

    def _is_own(self, finding: Finding) -> bool:
        return log.name_key(finding.operator) == log.name_key(self.operator)

    def _reviews(self, person: int) -> list[Finding]:
        return [one for one in self._about[person] if one.action == REVIEWED]

    def _by_others(self, person: int) -> list[Finding]:
        return [one for one in self._reviews(person) if not self._is_own(one)]

    def _is_open(self, person: int) -> bool:
        own = (one.action for one in self._about[person] if self._is_own(one))
        return bool({REVIEWED, READ} & set(own))

    def subject(self, person: int, lead: Lead) -> Subject:
        now = people.describe(self.db, person)
        settled = [booking for booking in now.bookings if not booking.held]
        photos = now.photos + [photo for booking in settled for photo in booking.attachments]
        photos.sort(key=lambda photo: photo.number != lead.photo)
        listing = None
        if listed := self._listed.get(person):
            then = PERSON_RECORDS.record_at(self.db, listed.person_entry).get("id")
            listing = Listing(listed.time, listed.operator, then)
        readable = self._reviews(person) if self._is_open(person) else []
        return Subject(
            person,
            now.id,
            now.details,
            photos,
            not photos or photos[0].number != lead.photo,
            lead,
            listing,
            [self._review(one) for one in readable],
            len(self._reviews(person)) - len(readable),
        )

    def _review(self, one: Finding) -> Review:
        note = NOTES.record(self.db, one.number).get("note", log.REMOVED)
        return Review(one.time, one.operator, one.conclusion or "", note, bool(one.blind), one.lead)

    def shortlist(self) -> list[Subject]:
        """In the order in which they were put on it."""
        return [self.subject(person, one.lead) for person, one in self._listed.items()]

    def reviewed_only(self) -> list[Subject]:
        """Those who have a review, but are not on the shortlist."""
        return [
            self.subject(person, reviews[-1].lead)
            for person in list(self._about)
            if (reviews := self._reviews(person)) and person not in self._listed
        ]

    def candidates(self, search: int) -> dict[int, Lead]:
        """By person. There are none until they have been shown, and none who was removed."""
        shown = "SELECT 1 FROM searches WHERE number = ? AND shown NOT NULL"
        found: dict[int, Lead] = {}
        for lead in (
            log.leads(self.db, search) if self.db.execute(shown, [search]).fetchone() else []
        ):
            if person := findings.owner_of_photo(self.db, lead.photo):
                found.setdefault(person, lead)
        return found

    def lead_for(self, person: int, *, listed_first: bool) -> Lead:
        """How this case came upon a person: by this search if it did, or else most recently."""
        if listed_first and person in self._listed:
            return self._listed[person].lead
        others = self.db.execute(f"{findings.SAME_CASE} ORDER BY 1 DESC", {"search": self.search})
        for search in [self.search, *(number for (number,) in others.fetchall())]:
            if lead := self.candidates(search).get(person):
                return lead
        if self._about[person]:
            return self._about[person][-1].lead
        name = people.id_of(self.db, person)
        raise NotFoundError(f"{name!r} is not among the candidates that this case has shown")

    def add_review(self, person: int, lead: Lead, conclusion: str, note: str) -> None:
        """The same review, sent twice in a row, is recorded once."""
        if conclusion not in CONCLUSIONS:
            raise SettingsError(f"a conclusion is {', '.join(CONCLUSIONS)}, not {conclusion!r}")
        if len(note := clean_text(note)) > LONGEST_NOTE:
            raise SettingsError(f"a note may have at most {LONGEST_NOTE:,} characters")
        own = [self._review(one) for one in self._reviews(person) if self._is_own(one)]
        if own and (own[-1].conclusion, own[-1].note, own[-1].lead) == (conclusion, note, lead):
            return
        blind = not (self._is_open(person) and self._by_others(person))
        finding = findings.add(self.db, person, lead, self.operator, REVIEWED, conclusion, blind)
        NOTES.add(self.db, finding, {"note": note})

    def open_reviews(self, among: Iterable[int] | None = None) -> None:
        """Record that this operator reads what was withheld about some people, or about all."""
        for person in list(self._about if among is None else among):
            if (others := self._by_others(person)) and not self._is_open(person):
                findings.add(self.db, person, others[-1].lead, self.operator, READ)
