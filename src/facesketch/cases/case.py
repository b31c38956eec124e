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
    """The case that the logged search `search` is in, as `operator` works on it.

    A sketch that is in no case has its own shortlist and reviews, and takes them along when it is
    filed. Until then `number` is None and `name` is blank. A person is named by their ID or number.
    """

    def __init__(self, gallery: Gallery, search: int, operator: str, *, whole: bool) -> None:
        """A case that is opened `whole` compares a shortlisted person as they were shortlisted."""
        self.gallery, self.search, self.operator, self._whole = gallery, search, operator, whole
        with gallery.database.reading() as db:
            self._read_name(db)

    def _read_name(self, db: Connection) -> None:
        self.number = log.read_header(db, self.search).case_number
        row = db.execute("SELECT name FROM cases WHERE number = ?", [self.number]).fetchone()
        self.name: str = row[0] if row else ""

    @contextmanager
    def _record(self, *, writing: bool = False) -> Iterator[CaseFindings]:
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
        select = f"SELECT DISTINCT sketch FROM searches WHERE number IN ({findings.SAME_CASE})"
        with self.gallery.database.reading() as db:
            rows = db.execute(f"{select} ORDER BY 1", {"search": self.search})
            return [sketches.describe(db, number) for (number,) in rows.fetchall()]

    def shortlist(self) -> list[Subject]:
        with self._record() as record:
            return record.shortlist()

    def reviewed_only(self) -> list[Subject]:
        """The people who have a review, but are not on the shortlist."""
        with self._record() as record:
            return record.reviewed_only()

    def candidates(self) -> list[Subject]:
        """Those of `search` who are still in the gallery, once they have been shown."""
        with self._record() as record:
            return [record.subject(*one) for one in record.candidates(self.search).items()]

    def add(self, *ids: str) -> None:
        """Put people on the shortlist. A search of the case must have shown them."""
        self._list(ids, listed=True)

    def drop(self, *ids: str) -> None:
        """Take people off the shortlist. Their reviews stay."""
        self._list(ids, listed=False)

    def _list(self, ids: tuple[str, ...], *, listed: bool) -> None:
        with self._record(writing=True) as record:
            for person in (people.number_of(record.db, one) for one in ids):
                lead = record.lead_for(person, listed_first=True)
                findings.set_listed(record.db, person, lead, self.operator, listed)

    def review(self, person: str, conclusion: str, note: str = "") -> Subject:
        """Add a review, which concludes "possible", "inconclusive" or "unlikely".

        Returns the person with everybody's reviews, which are now open to this operator.
        """
        with self._record(writing=True) as record:
            number = people.number_of(record.db, person)
            lead = record.lead_for(number, listed_first=self._whole)
            record.add_review(number, lead, conclusion, note)
            return CaseFindings(record.db, self.search, self.operator).subject(number, lead)

    def read_reviews(self, *ids: str) -> None:
        """Open the withheld reviews of these people, or of all, without adding one.

        Any review of them that this operator adds afterwards is marked as not blind.
        """
        with self._record(writing=True) as record:
            record.open_reviews([people.number_of(record.db, one) for one in ids] or None)

    def rename(self, name: str) -> None:
        """Give the case a name that no other has."""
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
            said = f"sketch {sketch}, from {self.name or 'no case'} to {name}"
            Author(self.operator, said).record(db, "filed")
            self._read_name(db)


def _checked(name: str) -> str:
    if not log.name_key(name):
        raise SettingsError("a case's name cannot be blank")
    return name
