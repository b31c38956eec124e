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
    """One operator's conclusion about a candidate.

    conclusion: "possible", "inconclusive" or "unlikely".
    note: the reviewer's text. It reads "(removed)" once the photo that they compared is erased.
    blind: whether it was written before any other operator's review was open to its author.
    lead: the search, version and photo that were compared.
    """

    time: str
    operator: str
    conclusion: str
    note: str
    blind: bool
    lead: Lead


@dataclass(frozen=True)
class Listing:
    """Who put a person on the shortlist and when, and the ID that the person had then."""

    time: str
    operator: str
    id: str | None


@dataclass(frozen=True)
class Subject:
    """A candidate as the gallery has them now, with what the case has recorded about them.

    number, id, details: as in `Person`.
    photos: all their faces and attachments, starting with the photo that was matched.
    photo_removed: whether that photo has been removed since.
    lead: how a search of the case found them.
    listing: how they came to be on the shortlist, or None if they are not on it.
    reviews: the reviews that this operator may read.
    withheld: how many reviews by others are hidden from this operator.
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
        for finding in (every := findings.of_case(db, search)):
            self._about[finding.person].append(finding)
        self._listed: dict[int, Finding] = {}
        for finding in findings.listings(every):
            self._listed.setdefault(finding.person, finding)

    def _is_own(self, finding: Finding) -> bool:
        return log.name_key(finding.operator) == log.name_key(self.operator)

    def _reviews(self, person: int) -> list[Finding]:
        return [finding for finding in self._about[person] if finding.action == REVIEWED]

    def _by_others(self, person: int) -> list[Finding]:
        return [finding for finding in self._reviews(person) if not self._is_own(finding)]

    def _is_open(self, person: int) -> bool:
        """Whether this operator may read others' reviews of a person."""
        own = (finding.action for finding in self._about[person] if self._is_own(finding))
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
            [self._review(finding) for finding in readable],
            len(self._reviews(person)) - len(readable),
        )

    def _review(self, finding: Finding) -> Review:
        note = NOTES.record(self.db, finding.number).get("note", log.REMOVED)
        return Review(
            finding.time,
            finding.operator,
            finding.conclusion or "",
            note,
            bool(finding.blind),
            finding.lead,
        )

    def shortlist(self) -> list[Subject]:
        """The people on the shortlist, in the order in which they were added."""
        return [self.subject(person, finding.lead) for person, finding in self._listed.items()]

    def reviewed_only(self) -> list[Subject]:
        """Those who have a review, but are not on the shortlist."""
        return [
            self.subject(person, reviews[-1].lead)
            for person in list(self._about)
            if (reviews := self._reviews(person)) and person not in self._listed
        ]

    def candidates(self, search: int) -> dict[int, Lead]:
        """A search's leads by person, without removed people. There are none until it is shown."""
        shown = "SELECT 1 FROM searches WHERE number = ? AND shown NOT NULL"
        found: dict[int, Lead] = {}
        for lead in (
            log.leads(self.db, search) if self.db.execute(shown, [search]).fetchone() else []
        ):
            if person := findings.owner_of_photo(self.db, lead.photo):
                found.setdefault(person, lead)
        return found

    def lead_for(self, person: int, *, listed_first: bool) -> Lead:
        """The lead by which this case found a person: this search's, or else the latest.

        With `listed_first`, the lead that put them on the shortlist comes before those.
        """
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
        """Record a review, unless it repeats this operator's last one of that person."""
        if conclusion not in CONCLUSIONS:
            raise SettingsError(f"a conclusion is {', '.join(CONCLUSIONS)}, not {conclusion!r}")
        if len(note := clean_text(note)) > LONGEST_NOTE:
            raise SettingsError(f"a note may have at most {LONGEST_NOTE:,} characters")
        own = [self._review(finding) for finding in self._reviews(person) if self._is_own(finding)]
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
