"""A folder of enrolled photos that can be searched by sketch."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import batched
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
    """A folder of enrolled photos that can be searched by sketch.

    A gallery holds people. Each person has bookings, and each booking has photos and details. Use
    it in a `with` block, or call `close`. Threads may share one, and several processes may open the
    same folder.

    Every call that changes it takes an `operator`, who is by default the login, and a `reason`.
    Both go into its history. Any call raises `GalleryError` if the gallery is damaged, and
    `NotFoundError` for an unknown ID or number.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        style: Style | None = None,
        matcher: Matcher | None = None,
        create: bool = True,
    ) -> None:
        """Open the gallery in `folder`, or make one there.

        A gallery keeps the matcher that it was first enrolled with, which is by default the
        built-in one. Raises `GalleryError` if the folder holds something else, or a gallery from a
        newer release.

        style: a `Style`, to search with it as Wang and Tang do.
        matcher: a matcher of your own, such as one from `fs.fit_matcher`.
        create: with False, a missing gallery is an error.
        """
        if style and matcher:
            raise SettingsError("give a style or a matcher, not both")
        self.folder = Path(folder)
        wanted = style.matcher() if style else matcher
        self.database = Database(self.folder, create)
        self._matchers = GalleryMatcher(self.database, wanted)
        self._lookup = Lookup(self.database)
        try:
            erasure.finish(self.database, wait=False)
        except (GalleryError, OSError) as error:
            logger.warning("A removed person's data is not yet erased from disk: %s", error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the gallery's database connections."""
        self.database.close()

    def __len__(self) -> int:
        """The number of people."""
        with self.database.reading() as db:
            return int(db.execute("SELECT count(*) FROM people").fetchone()[0])

    @property
    def matcher(self) -> Matcher:
        """The matcher in use. If a new release has changed it, the vectors are first made again."""
        return self._matchers.ready()

    def prepare(self) -> None:
        """Bring the vectors and the index up to date now, and not during the next search."""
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
        """Enrol photos, folders and ANSI/NIST-ITL transactions, and return a summary.

        A file that is already enrolled is skipped, and one that fails is listed in the summary and
        stops nothing. A photo's ID is the first of these that it has: `person`, the ID in its row
        of the table, the ID in its transaction, its folder's name with `by_folder`, and its own
        path. Raises `TableError` if the table cannot be read.

        metadata: the path of a CSV or xlsx table with a row for each photo, or a `Metadata`.
        person: one ID for all these photos.
        by_folder: take each folder's name as the ID of the photos in it.
        aligned: the photos are already in the 200×250 frame.
        eyes: the eyes of a single photo, as X1, Y1, X2, Y2 in pixels.
        face: which of several faces to take, where 1 is the largest.
        kind: "photo" accepts pictures that look like sketches, which otherwise fail.
        dry_run: report what would happen, and change nothing.
        readmit: accept people who were removed earlier.
        executor: where to find and describe the faces, such as an `fs.Cluster`.
        report: a function that is given each picture's outcome, once that is safely on disk.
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
        """Change to `matcher`, or to the built-in one, and make every vector again.

        The source files are not needed. If it is interrupted, the same call carries on from there.
        """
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
        """Find the `top` people who best match a query, log the search, and return it.

        Raises `ImageError` or `FaceError` for a query that cannot be used, and `SettingsError` for
        a filter or a region that is not understood.

        query: a sketch or a photo, or a list of them that all show one suspect.
        where: filters, as `"sex=female"`, a list of such texts, or a mapping such as `{"age": (25,
            35)}`.
        hide: regions that the witness didn't see. Each is a name such as `"cap"`, a box
            `"X1,Y1,X2,Y2"` in the query's pixels, or a box `"frame:X1,Y1,X2,Y2"` in the 200×250
            frame.
        kind: "sketch" or "photo". By default it is recognised from the picture.
        aligned, eyes, face: where the face is, as for `enroll`.
        case: the name of the case to file the search in. See `fs.Cases`.
        edit_of: the number of an earlier search. The query becomes the next version of its sketch.
        show: with False, the log does not record the candidates as seen until `reveal` is called.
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
        """Rank the gallery for a query, without logging it. The caller must log it before use."""
        return rank(self.database, self._lookup, self.matcher, probes, options)

    def result(self, number: int) -> SearchResult:
        """The logged search with this number. To show anybody its candidates, use `reveal`."""
        with self.database.reading() as db:
            return log.read(db, number)

    def reveal(self, number: int, *, operator: str | None = None) -> SearchResult:
        """Return a logged search, and record that its candidates are being shown.

        Every later edit of its sketch is then flagged as made after candidates were shown.
        """
        with self.database.writing() as db:
            log.mark_shown(db, number, operator_name(operator))
            return log.read(db, number)

    def searches(self, before: int | None = None, limit: int = 50) -> list[SearchResult]:
        """The latest `limit` logged searches whose numbers are below `before`, the newest first."""
        with self.database.reading() as db:
            return log.latest(db, before, limit)

    def shortlist(
        self, number: int, rank: int, listed: bool = True, *, operator: str | None = None
    ) -> None:
        """Put the candidate at `rank` of search `number` on the shortlist of its case.

        With `listed=False`, take them off it. Either counts as showing the search's candidates.
        """
        with self.database.writing() as db:
            lead = next(
                (candidate for candidate in log.leads(db, number) if candidate.rank == rank), None
            )
            if not (lead and (person := findings.owner_of_photo(db, lead.photo))):
                raise NotFoundError(f"search {number} has nobody at rank {rank}")
            # A shortlist shows faces, so whoever fills it has seen the candidates.
            log.mark_shown(db, number, operator_name(operator))
            findings.set_listed(db, person, lead, operator_name(operator), listed)

    def portrait(self, photo: int | None, scale: int = 1) -> bytes | None:
        """The photo with this number as JPEG, or None if it has been removed.

        A face comes aligned, at `scale` times 200×250 pixels. An attachment comes whole.
        """
        with self.database.reading() as db:
            picture = StoredPicture.read(db, photo or 0)
        return picture.portrait(scale) if picture else None

    def query_image(self, number: int, place: int = 0, *, original: bool = False) -> bytes | None:
        """The query of search `number` as PNG in the frame, or None if it has been removed.

        It is the picture as it arrived, without the edits of any sitting.

        place: which of several combined queries, from 0.
        original: return the bytes of the file that was searched with instead.
        """
        with self.database.reading() as db:
            queries = log.queries_of(db, number)
            return log.query_file(db, queries[place], original) if place < len(queries) else None

    def columns(self) -> list[str]:
        """The names of the details that at least one person has, which searches can filter on."""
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
        """The person who now has the photo with this number."""
        with self.database.reading() as db:
            return people.describe(db, people.owner_of(db, people.booking_of(db, photo)))

    def page(self, find: str = "", after: str = "", limit: int = 50) -> list[Person]:
        """One page of `people`: up to `limit` of them, starting after the ID `after`."""
        with self.database.reading() as db:
            return [
                people.describe(db, number) for number in people.matching(db, find, after, limit)
            ]

    def people(self, find: str = "") -> Iterator[Person]:
        """Iterate over the people in order of ID.

        find: keep only those who have each of these words in their IDs, details or file names.
        """
        with self.database.reading() as db:
            numbers = people.matching(db, find)
        for batch in batched(numbers, _PEOPLE_AT_ONCE, strict=False):
            with self.database.reading() as db:
                some = [people.describe(db, number) for number in batch]
            yield from (person for person in some if person.id)

    def held(self) -> list[Person]:
        """The people who have a held booking. Settle each with `accept` or `remove`."""
        with self.database.reading() as db:
            return [people.describe(db, number) for number in people.with_held_bookings(db)]

    def update(
        self,
        person: str,
        details: Mapping[str, object] | None = None,
        *,
        rename: str | None = None,
        operator: str | None = None,
        reason: str = "",
    ) -> Person:
        """Correct the details or the ID of the person with the ID `person`, and return them.

        No later enrolment undoes a correction. Raises `TableError` for an unclear birth date, and
        `GalleryError` if the new ID is taken.

        details: the new values by name. A blank value clears a detail.
        rename: their new ID. Tables that still have the old one lead to the same person.
        """
        with self.database.writing() as db:
            return corrections.update(db, Author(operator, reason), person, details or {}, rename)

    def merge(self, *ids: str, into: str, operator: str | None = None, reason: str = "") -> Person:
        """Give these people's bookings to the person with the ID `into`, and return that person.

        Tables that still have the merged IDs lead to that person from then on.
        """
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
        """Give a photo or a booking to the ID `to`, which may be new, and return that person.

        photo: a photo's number. It goes without its booking's details.
        booking: a booking's name, or its number as "#12". It goes with its photos and details.
        """
        with self.database.writing() as db:
            return corrections.move(db, Author(operator, reason), to, photo, booking)

    def accept(
        self, photo: int, *, to: str | None = None, operator: str | None = None, reason: str = ""
    ) -> Person:
        """Release the held booking that has this photo, and return the person whom it joins.

        That is the person whom it came for, or else the one with the ID `to`, who may be new.
        Raises `GalleryError` if the photo is not held.
        """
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
        """Erase people, bookings, photos or logged queries from the disk, for good.

        With `ids` alone, those people are erased. With `bookings` or `photos`, only those are, and
        any `ids` say whose they must be. Raises `SettingsError` if nothing is named, as with an
        empty list of photos, and erases nothing if any name or number is unknown.

        bookings: names of bookings, or their numbers as "#12".
        photos: numbers of photos.
        queries: numbers of searches. Their queries are erased, with all later edits.
        related_too: also erase everything that `Removal.related` would list.
        dry_run: erase nothing, and only count and list.
        """
        with self.database.reading() as db:
            targets = Targets.named(db, ids, bookings, photos, queries)
        tools, author = (self.database, self._lookup, self._matchers), Author(operator, reason)
        return remove(*tools, targets, author, related_too=related_too, dry_run=dry_run)

    def history(
        self, person: str | None = None, before: int | None = None, limit: int = 50
    ) -> list[Event]:
        """Enrolments, corrections, merges, removals and backups, the newest first.

        person: an ID, for that person's events alone.
        before: give only the events whose numbers are lower than this.
        """
        with self.database.reading() as db:
            number = None if person is None else people.number_of(db, person)
            return history.latest(db, number, before, limit)

    def backup(self, folder: PathLike, *, operator: str | None = None, reason: str = "") -> None:
        """Copy the gallery to a new folder, while others go on using it.

        The copy is a gallery itself. Raises `GalleryError` if the folder is not empty.
        """
        maintenance.back_up(self.database, Path(folder))
        with self.database.writing() as db:
            Author(operator, reason).record(db, "backed up")

    def check(self) -> list[str]:
        """Read the whole gallery, and return a line for each fault. A sound one gives none."""
        with self.database.reading() as db:
            return list(maintenance.problems(db, self.folder, self._matchers.expected(db)))
