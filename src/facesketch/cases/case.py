"""One case: its searches and sketches, its shortlist and its reviews."""

from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from facesketch.cases import catalogue, sketches
from facesketch.cases.catalogue import SUPERSEDED, LogEntry
from facesketch.cases.reviews import CaseFindings, Subject
from facesketch.cases.sketches import Sketch
from facesketch.errors import GalleryError, SettingsError
from facesketch.gallery import findings, log, people
from facesketch.gallery.details import clean_text
from facesketch.gallery.gallery import Gallery
from facesketch.gallery.history import Author


class Case:
    """One case, with its searches, sketches, shortlist and reviews. Get one from `Cases.case`.

    A sketch that is in no case has a shortlist and reviews of its own, and takes them along when it
    is filed.

    number, name: the case's. They are None and blank for a sketch that is not yet filed.
    search: the number of the search through which it was opened. `Cases.case` takes the latest.
    """

    def __init__(self, gallery: Gallery, search: int, operator: str, *, whole: bool) -> None:
        """With `whole`, a shortlisted person's review is tied to the search that listed them."""
        self.gallery, self.search, self.operator, self._whole = gallery, search, operator, whole
        with gallery.database.reading() as db:
            self._read_name(db)

    def _read_name(self, db: Connection) -> None:
        self.number = log.read_header(db, self.search).case_number
        row = db.execute("SELECT name FROM cases WHERE number = ?", [self.number]).fetchone()
        self.name: str = row[0] if row else ""

    @contextmanager
    def _findings(self, *, writing: bool = False) -> Iterator[CaseFindings]:
        database = self.gallery.database
        with database.writing() if writing else database.reading() as db:
            yield CaseFindings(db, self.search, self.operator)

    def searches(self) -> list[LogEntry]:
        """Its searches and sittings, the oldest first."""
        select = f"SELECT number FROM searches s WHERE number IN ({findings.SAME_CASE})"
        with self.gallery.database.reading() as db:
            rows = db.execute(f"{select} AND NOT {SUPERSEDED} ORDER BY 1", {"search": self.search})
            return [catalogue.entry(db, number) for (number,) in rows.fetchall()]

    def sketches(self) -> list[Sketch]:
        """The sketches that its searches used, the oldest first."""
        select = f"SELECT DISTINCT sketch FROM searches WHERE number IN ({findings.SAME_CASE})"
        with self.gallery.database.reading() as db:
            rows = db.execute(f"{select} ORDER BY 1", {"search": self.search})
            return [sketches.describe(db, number) for (number,) in rows.fetchall()]

    def shortlist(self) -> list[Subject]:
        """The people on its shortlist, in the order in which they were added."""
        with self._findings() as case_findings:
            return case_findings.shortlist()

    def reviewed_only(self) -> list[Subject]:
        """The people who have a review, but are not on the shortlist."""
        with self._findings() as case_findings:
            return case_findings.reviewed_only()

    def candidates(self) -> list[Subject]:
        """The candidates of `search` who are still in the gallery, or none until they are shown."""
        with self._findings() as case_findings:
            return [
                case_findings.subject(*candidate)
                for candidate in case_findings.candidates(self.search).items()
            ]

    def add(self, *ids: str) -> None:
        """Put the people with these IDs on the shortlist.

        Raises `NotFoundError` for somebody whom no search of the case has shown.
        """
        self._set_listed(ids, listed=True)

    def drop(self, *ids: str) -> None:
        """Take the people with these IDs off the shortlist. Their reviews stay."""
        self._set_listed(ids, listed=False)

    def _set_listed(self, ids: tuple[str, ...], *, listed: bool) -> None:
        with self._findings(writing=True) as case_findings:
            for person in (people.number_of(case_findings.db, person_id) for person_id in ids):
                lead = case_findings.lead_for(person, listed_first=True)
                findings.set_listed(case_findings.db, person, lead, self.operator, listed)

    def review(self, person: str, conclusion: str, note: str = "") -> Subject:
        """Record a review of the candidate with the ID `person`.

        Returns that person with everybody's reviews, which are now open to this operator. Raises
        `NotFoundError` if no search of the case has shown them.

        conclusion: "possible", "inconclusive" or "unlikely".
        note: what was compared and found, in up to 10,000 characters.
        """
        with self._findings(writing=True) as case_findings:
            number = people.number_of(case_findings.db, person)
            lead = case_findings.lead_for(number, listed_first=self._whole)
            case_findings.add_review(number, lead, conclusion, note)
            return CaseFindings(case_findings.db, self.search, self.operator).subject(number, lead)

    def read_reviews(self, *ids: str) -> None:
        """Let this operator read others' reviews of these people, or of all, without adding one.

        Any review of them that this operator adds afterwards is marked as not blind.
        """
        with self._findings(writing=True) as case_findings:
            case_findings.open_reviews(
                [people.number_of(case_findings.db, person_id) for person_id in ids] or None
            )

    def rename(self, name: str) -> None:
        """Give the case a new name. Raises `GalleryError` if another case has it."""
        with self.gallery.database.writing() as db:
            self._read_name(db)
            if self.number is None:
                raise GalleryError(f"search {self.search} is in no case yet; file it in one")
            taken = db.execute(
                "SELECT 1 FROM cases WHERE key = ? AND number != ?",
                (log.name_key(_checked(name)), self.number),
            )
            if taken.fetchone():
                raise GalleryError(f"there is a case {name!r} already; file the searches in that")
            update = "UPDATE cases SET name = ?, key = ? WHERE number = ?"
            db.execute(update, (clean_text(name), log.name_key(name), self.number))
            update = "UPDATE searches SET case_name = ? WHERE case_number = ?"
            db.execute(update, (clean_text(name), self.number))
            Author(self.operator, f"from {self.name} to {name}").record(db, "renamed a case")
            self._read_name(db)

    def file_in(self, name: str) -> None:
        """Move the sketch of `search` to the case `name`, which is opened if need be.

        Its searches here go with it, and so do the shortlistings and reviews that came of them.
        """
        with self.gallery.database.writing() as db:
            self._read_name(db)
            before, sketch = self.number, log.read_header(db, self.search).sketch
            if (target := log.open_case(db, _checked(name))) == before:
                return
            db.execute(
                "UPDATE searches SET case_number = ?, case_name = ? "
                "WHERE sketch = ? AND case_number IS ?",
                (target, clean_text(name), sketch, before),
            )
            unused = "NOT EXISTS (SELECT 1 FROM searches WHERE case_number = ?1)"
            db.execute(f"DELETE FROM cases WHERE number = ?1 AND {unused}", [before])
            reason = f"sketch {sketch}, from {self.name or 'no case'} to {name}"
            Author(self.operator, reason).record(db, "filed")
            self._read_name(db)


def _checked(name: str) -> str:
    if not log.name_key(name):
        raise SettingsError("a case's name cannot be blank")
    return name
