"""A folder of enrolled photos that can be searched by sketch."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike

from facesketch.errors import GalleryError, NotFoundError, SettingsError
from facesketch.execution.executor import Executor, Threads
from facesketch.faces.face import Choice, FaceLike
from facesketch.files import PathLike
from facesketch.gallery import (
    columns,
    corrections,
    erasure,
    findings,
    history,
    log,
    maintenance,
    people,
)
from facesketch.gallery.crops import StoredPicture
from facesketch.gallery.database import Database
from facesketch.gallery.enrolment import Enroller, Enrolment
from facesketch.gallery.erasure import Targets
from facesketch.gallery.filters import Where
from facesketch.gallery.history import Author, Event, operator_name
from facesketch.gallery.intake import Inputs, read_inputs
from facesketch.gallery.lookup import Lookup
from facesketch.gallery.matchers import GalleryMatcher
from facesketch.gallery.metadata import Metadata
from facesketch.gallery.people import Person
from facesketch.gallery.placement import Outcome
from facesketch.gallery.removal import Removal, remove
from facesketch.gallery.results import Ranking, SearchResult
from facesketch.gallery.searching import Probe, SearchOptions, log_search, probes_of, rank
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.matchers import builtin_matcher

if TYPE_CHECKING:
    from facesketch.style.style import Style

logger = logging.getLogger("facesketch")
_PEOPLE_AT_ONCE = 1000


class Gallery:
    """Open the gallery in `folder`, or make one there unless `create` is false.

    A gallery keeps the matcher that it was first enrolled with: the built-in one, a `matcher` of
    your own, or a `style`'s, which searches as Wang and Tang do. Threads may share a gallery.

    Whatever changes it takes an `operator`, by default the login, and a `reason`, for its history.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        style: "Style | None" = None,
        matcher: Matcher | None = None,
        create: bool = True,
    ) -> None:
        if style and matcher:
            raise SettingsError("give a style or a matcher, not both")
        self.folder = Path(folder)
        wanted = style.matcher() if style else matcher
        self.database = Database(self.folder, create)
        self._matchers = GalleryMatcher(self.database, wanted)
        self._lookup = Lookup(self.database)
        try:
            erasure.finish(self.database, patient=False)
        except (GalleryError, OSError) as error:
            logger.warning("A removed person's data is not yet erased from disk: %s", error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def __len__(self) -> int:
        """The number of people."""
        with self.database.reading() as db:
            return int(db.execute("SELECT count(*) FROM people").fetchone()[0])

    @property
    def matcher(self) -> Matcher:
        """If a newer release has changed it, the stored photos are first described again."""
        return self._matchers.ready()

    def prepare(self) -> None:
        """Do now what the first search after an upgrade would have to do."""
        self._matchers.ready()
        self._lookup.ensure_index()

    def enroll(
        self,
        inputs: Inputs,
        *,
        metadata: PathLike | Metadata | None = None,
        person: str | None = None,
        by_folder: bool = False,
        aligned: bool = False,
        eyes: ArrayLike | None = None,
        face: int | None = None,
        kind: str | None = None,
        dry_run: bool = False,
        readmit: bool = False,
        operator: str | None = None,
        reason: str = "",
        executor: Executor | None = None,
        report: Callable[[Outcome], None] | None = None,
    ) -> Enrolment:
        """Enrol files and folders. What is already there is skipped, and a bad file stops nothing.

        A photo's person is `person`, or its row's ID in `metadata`, or with `by_folder` its
        folder's name, or else the file's path. Sketches are refused, unless `kind` is "photo".
        `report` hears of each file once it is on disk.
        """
        if kind not in (None, "photo"):
            raise SettingsError(f"only photos are enrolled, so kind cannot be {kind!r}")
        intake = read_inputs(inputs, metadata, person, by_folder)
        choice = Choice(aligned, eyes, face).for_images(len(intake.entries))
        summary = Enrolment(
            notes=intake.notes, failures=intake.failures, passed_over=intake.passed_over
        )

        def record_outcome(outcome: Outcome) -> None:
            summary.add(outcome)
            if report:
                report(outcome)

        matcher, author = self._matchers.ready(executor), Author(operator, reason)
        run = Enroller(
            self.database, matcher, choice, author, bool(kind), readmit, dry_run, record_outcome
        )
        run.run(intake, executor or Threads())
        if not dry_run:
            erasure.finish(self.database)
            self._lookup.refresh_index()
        return summary

    def reenroll(
        self,
        matcher: Matcher | None = None,
        executor: Executor | None = None,
        *,
        operator: str | None = None,
        reason: str = "",
    ) -> None:
        """Change to `matcher`, or to the built-in one. The source files are not needed."""
        author = Author(operator, reason)
        self._matchers.change(matcher or builtin_matcher(), executor or Threads(), author)
        self.reindex()

    def reindex(self) -> None:
        """Make the index file afresh from the database."""
        self._lookup.make_index(afresh=True)

    def search(
        self,
        query: FaceLike | Sequence[FaceLike],
        top: int = 10,
        *,
        where: Where | None = None,
        hide: str | Sequence[str] = (),
        kind: str | None = None,
        aligned: bool = False,
        eyes: ArrayLike | None = None,
        face: int | None = None,
        case: str = "",
        operator: str | None = None,
        edit_of: int | None = None,
        show: bool = True,
    ) -> SearchResult:
        """The `top` people for a sketch or a photo, or for a list of them of one suspect.

        where: filters, as `"sex=female"`, a list of such, or `{"age": (25, 35)}`.
        hide: regions that the witness didn't see, by name or as `"X1,Y1,X2,Y2"` in the query,
            or as `"frame:X1,Y1,X2,Y2"` in the 200×250 frame.
        kind: "sketch" or "photo"; by default the landmark model tells.
        case: the name of the case to file it in; see `Cases`.
        edit_of: a search whose sketch was edited into this one, which becomes its next version.
        show: whether the candidates are being shown to anybody; see `reveal`.
        """
        options, operator = SearchOptions.of(top, where, hide), operator_name(operator)
        probes = probes_of(query, Choice(aligned, eyes, face), kind)
        ranking = self.rank(probes, options)
        with self.database.writing() as db:
            number = log_search(db, probes, ranking, case, operator, edit_of=edit_of)
            if show:
                log.mark_shown(db, number, operator)
            return log.read(db, number)

    def rank(self, probes: Sequence[Probe], options: SearchOptions) -> Ranking:
        """The first half of a search. The caller must log it before anybody sees it."""
        return rank(self.database, self._lookup, self.matcher, probes, options)

    def result(self, number: int) -> SearchResult:
        """A logged search. Call `reveal` instead to show its candidates to anybody."""
        with self.database.reading() as db:
            return log.read(db, number)

    def reveal(self, number: int, *, operator: str | None = None) -> SearchResult:
        """A logged search, noting that its candidates are being shown."""
        with self.database.writing() as db:
            log.mark_shown(db, number, operator_name(operator))
            return log.read(db, number)

    def searches(self, before: int | None = None, limit: int = 50) -> list[SearchResult]:
        """The log, the newest first."""
        with self.database.reading() as db:
            return log.latest(db, before, limit)

    def shortlist(
        self, number: int, rank: int, listed: bool = True, *, operator: str | None = None
    ) -> None:
        """Put a search's candidate on the shortlist of its case, or take them off it."""
        with self.database.writing() as db:
            lead = next((one for one in log.leads(db, number) if one.rank == rank), None)
            if not (lead and (person := findings.owner_of_photo(db, lead.photo))):
                raise NotFoundError(f"search {number} has nobody at rank {rank}")
            # A shortlist shows faces, so whoever fills it has seen the candidates.
            log.mark_shown(db, number, operator_name(operator))
            findings.set_listed(db, person, lead, operator_name(operator), listed)

    def portrait(self, photo: int | None, scale: int = 1) -> bytes | None:
        """A photo's face at `scale` times the frame, or an attachment, as JPEG; None if removed."""
        with self.database.reading() as db:
            picture = StoredPicture.read(db, photo or 0)
        return picture.portrait(scale) if picture else None

    def query_image(self, number: int, place: int = 0, *, original: bool = False) -> bytes | None:
        """A logged query before any sitting, as PNG in the frame, or as the `original` file."""
        with self.database.reading() as db:
            queries = log.queries_of(db, number)
            return log.query_file(db, queries[place], original) if place < len(queries) else None

    def columns(self) -> list[str]:
        """The details that somebody has, which searches can filter on."""
        with self.database.reading() as db:
            return columns.names(db)

    def person(self, person: str) -> Person:
        """The person who has this ID."""
        with self.database.reading() as db:
            return people.describe(db, people.number_of(db, person))

    def person_numbered(self, number: int) -> Person:
        """The person whose `Person.number` this is."""
        with self.database.reading() as db:
            return people.describe(db, people.current_number(db, number))

    def person_with(self, photo: int) -> Person:
        """Whoever has this photo now."""
        with self.database.reading() as db:
            return people.describe(db, people.owner_of(db, people.booking_of(db, photo)))

    def page(self, find: str = "", after: str = "", limit: int = 50) -> list[Person]:
        """Some of `people`, from after the ID `after`."""
        with self.database.reading() as db:
            return [people.describe(db, one) for one in people.matching(db, find, after, limit)]

    def people(self, find: str = "") -> Iterator[Person]:
        """In order of ID, those with every word of `find` in their IDs, details or file names."""
        with self.database.reading() as db:
            numbers = people.matching(db, find)
        for start in range(0, len(numbers), _PEOPLE_AT_ONCE):
            with self.database.reading() as db:
                some = [people.describe(db, n) for n in numbers[start : start + _PEOPLE_AT_ONCE]]
            yield from (person for person in some if person.id)

    def held(self) -> list[Person]:
        """The people who have a booking that waits for a decision."""
        with self.database.reading() as db:
            return [people.describe(db, one) for one in people.with_held_bookings(db)]

    def update(
        self,
        person: str,
        details: Mapping[str, object] | None = None,
        *,
        rename: str | None = None,
        operator: str | None = None,
        reason: str = "",
    ) -> Person:
        """Correct some of a person's details, where a blank clears one, or give them another ID."""
        with self.database.writing() as db:
            return corrections.update(db, Author(operator, reason), person, details or {}, rename)

    def merge(self, *ids: str, into: str, operator: str | None = None, reason: str = "") -> Person:
        """Give these people's bookings to the person `into`, to whom their IDs then lead."""
        with self.database.writing() as db:
            return corrections.merge(db, Author(operator, reason), ids, into)

    def move(
        self,
        *,
        to: str,
        photo: int | None = None,
        booking: str | None = None,
        operator: str | None = None,
        reason: str = "",
    ) -> Person:
        """Give one photo, or one booking with its details, to the ID `to`, which may be new."""
        with self.database.writing() as db:
            return corrections.move(db, Author(operator, reason), to, photo, booking)

    def accept(
        self, photo: int, *, to: str | None = None, operator: str | None = None, reason: str = ""
    ) -> Person:
        """Let a held photo and its booking join the person they came for, or the ID `to`."""
        with self.database.writing() as db:
            return corrections.accept(db, Author(operator, reason), photo, to)

    def remove(
        self,
        *ids: str,
        bookings: str | Iterable[str] | None = None,
        photos: int | Iterable[int] | None = None,
        queries: int | Iterable[int] | None = None,
        related_too: bool = False,
        dry_run: bool = False,
        operator: str | None = None,
        reason: str = "",
    ) -> Removal:
        """Erase people, bookings, photos, or logged searches' `queries`, from disk and for good.

        Beside `bookings` or `photos`, the IDs only say whose those must be. What else may be theirs
        is returned, or with `related_too` erased as well.
        """
        with self.database.reading() as db:
            targets = Targets.named(db, ids, bookings, photos, queries)
        tools, author = (self.database, self._lookup, self._matchers), Author(operator, reason)
        return remove(*tools, targets, author, related_too=related_too, dry_run=dry_run)

    def history(
        self, person: str | None = None, before: int | None = None, limit: int = 50
    ) -> list[Event]:
        """What was done to the gallery, or to one person, the newest first."""
        with self.database.reading() as db:
            number = None if person is None else people.number_of(db, person)
            return history.latest(db, number, before, limit)

    def backup(self, folder: PathLike, *, operator: str | None = None, reason: str = "") -> None:
        """Copy the gallery to a new folder. Others may go on using it meanwhile."""
        maintenance.back_up(self.database, Path(folder))
        with self.database.writing() as db:
            Author(operator, reason).record(db, "backed up")

    def check(self) -> list[str]:
        """Read the whole gallery, and list what is wrong with it."""
        with self.database.reading() as db:
            return list(maintenance.problems(db, self.folder, self._matchers.expected(db)))
