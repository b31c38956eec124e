"""The cases of a gallery: finding them, searching their sketches again, and sittings."""

import re
from collections.abc import Generator, Hashable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from facesketch.cases import catalogue, sittings, sketches
from facesketch.cases.case import Case
from facesketch.cases.catalogue import CaseSummary, Criteria, Day, LogEntry
from facesketch.cases.export import write_export
from facesketch.cases.report import ReportOptions, ReportPart
from facesketch.cases.sittings import Sitting
from facesketch.cases.sketches import Sketch
from facesketch.errors import NotFoundError, SettingsError
from facesketch.faces.face import Choice, FaceLike
from facesketch.files import PathLike
from facesketch.gallery import lineage, log
from facesketch.gallery.filters import Where
from facesketch.gallery.gallery import Gallery
from facesketch.gallery.history import operator_name
from facesketch.gallery.results import SearchResult
from facesketch.gallery.searching import SearchOptions, log_search, probes_of
from facesketch.outputs import origin_of, write_output

_MOST_ROWS = 2**31


class Cases:
    """The casework in a gallery: cases, sketches, sittings and reports.

    The first search that names a case opens it. Cases are stored in the gallery's own database, so
    a backup includes them and a removal reaches them. A call raises `NotFoundError` for an unknown
    case, search, sketch or version.
    """

    def __init__(self, gallery: Gallery, operator: str | None = None) -> None:
        """Work on the cases of `gallery` as `operator`, who is by default the login."""
        self.gallery, self.operator = gallery, operator_name(operator)
        self._database = gallery.database

    def case(self, name: str | int) -> Case:
        """The case with this name, or with this number, which may be written as "#12"."""
        key = None if isinstance(name, int) else log.name_key(name)
        number = int(name[1:]) if isinstance(name, str) and re.fullmatch(r"#\d+", name) else name
        with self._database.reading() as db:
            row = db.execute(
                "SELECT max(s.number) FROM cases c JOIN searches s ON case_number = c.number "
                "WHERE key = :key OR c.number = :number GROUP BY c.number ORDER BY key = :key DESC",
                {"key": key, "number": number if isinstance(number, int) else None},
            ).fetchone()
        if not row:
            raise NotFoundError(f"there is no case {name!r}; list the cases to see their names")
        return Case(self.gallery, row[0], self.operator, whole=True)

    def case_of(self, search: int, *, whole: bool = False) -> Case:
        """The case that the search with this number is filed in.

        A search that is in no case gives a `Case` too, whose `number` is None.

        whole: tie a review of a shortlisted person to the search that shortlisted them, and not to
            this one.
        """
        return Case(self.gallery, search, self.operator, whole=whole)

    def find(
        self,
        text: str = "",
        *,
        operator: str = "",
        since: Day = None,
        until: Day = None,
        skip: int = 0,
        limit: int = 50,
    ) -> list[CaseSummary]:
        """List cases, the most recently searched first.

        text: a case's number, or words of its name or of its operators' names.
        operator: words of the name of somebody who searched or reviewed in it.
        since, until: a `date`, or a day, month or year such as "2026-01". Both ends count.
        skip, limit: how many cases to pass over, and the most to return.
        """
        with self._database.reading() as db:
            found = catalogue.cases(db, Criteria(text, operator, since, until))
            return [catalogue.summary(db, number) for number in _page(found, skip, limit)]

    def find_searches(
        self,
        text: str = "",
        *,
        operator: str = "",
        since: Day = None,
        until: Day = None,
        case: str | int | None = None,
        every_edit: bool = False,
        skip: int = 0,
        limit: int = 50,
    ) -> list[LogEntry]:
        """List searches and sittings without their candidates, the newest first.

        text: a search's number, or words of its case's name, its operator's or its files' names.
        operator, since, until, skip, limit: as for `find`.
        case: a case's name or number, for its searches alone.
        every_edit: also list each stroke that the first release logged as a search of its own. By
            default only the last of such a run is listed.
        """
        number = None if case is None else self.case(case).number
        with self._database.reading() as db:
            found = catalogue.searches(
                db, Criteria(text, operator, since, until), number, every_edit
            )
            return [catalogue.entry(db, search) for search in _page(found, skip, limit)]

    def entry(self, search: int) -> LogEntry:
        """The search or sitting with this number, without its candidates."""
        with self._database.reading() as db:
            return catalogue.entry(db, search)

    def sketch(self, number: int) -> Sketch:
        """The sketch with this number, and all its versions."""
        with self._database.reading() as db:
            return sketches.describe(db, number)

    def picture(
        self, sketch: int, version: int | None = None, hide: Sequence[str] = ()
    ) -> np.ndarray:
        """A version of a sketch, by default the latest, as a 750×600 array of uint8 grey levels.

        With regions to `hide`, it is 750×600×3 in RGB, and they are tinted.
        """
        with self._database.reading() as db:
            return sketches.tinted(db, sketches.history_of(db, sketch, version), hide)

    def sketch_file(self, sketch: int, version: int | None = None) -> bytes:
        """A version of a sketch as PNG, which records whether candidates had been seen."""
        with self._database.reading() as db:
            history = sketches.history_of(db, sketch, version)
            canvas = sketches.picture(db, history)
            return lineage.labelled_png(db, sketch, canvas, history[-1].after_showing)

    def save_sketch(
        self, sketch: int, path: PathLike, version: int | None = None, *, overwrite: bool = False
    ) -> None:
        """Write `sketch_file` to `path`, which must end in .png.

        Raises `OutputError` if another file is there already, unless `overwrite` is set.
        """
        if Path(path).suffix.lower() != ".png":
            raise SettingsError("a sketch is saved as .png, which keeps its history", path)
        origin = origin_of("sketch", self.picture(sketch, version).tobytes())
        content = self.sketch_file(sketch, version)
        write_output(path, content, origin, overwrite=overwrite, private=True)

    def search(
        self,
        sketch: int,
        top: int = 10,
        *,
        version: int | None = None,
        where: Where | None = None,
        hide: str | Sequence[str] = (),
        case: str = "",
        show: bool = True,
    ) -> SearchResult:
        """Search again with a version of a stored sketch, by default the latest.

        The search is filed in the case that the sketch was last searched in, unless `case` names
        one. A sketch that was in no case then moves to that one. The other settings are those of
        `Gallery.search`.
        """
        options = SearchOptions.of(top, where, hide)
        return self.gallery.result(self._search_stored(sketch, version, options, case, show=show))

    def _search_stored(
        self,
        sketch: int,
        version: int | None,
        options: SearchOptions,
        case: str,
        *,
        show: bool = False,
        sitting: bool = False,
    ) -> int:
        with self._database.reading() as db:
            history = sketches.history_of(db, sketch, version)
            probes = sketches.probes(db, history)
        ranking = self.gallery.rank(probes, options)
        with self._database.writing() as db:
            select = "SELECT number, case_name FROM searches WHERE sketch = ? ORDER BY number DESC"
            last, last_case = db.execute(select, [sketch]).fetchone()
            number = log.record(db, ranking, case.strip() or last_case, self.operator)
            log.set_version(db, number, sketch, history[-1].number)
            if show:
                log.mark_shown(db, number, self.operator)
            if sitting:
                sittings.begin(db, number, sketch)
        if case.strip() and not last_case:
            self.case_of(last).file_in(case)
        return number

    def begin_sitting(
        self,
        sketch: int | FaceLike,
        top: int = 10,
        *,
        where: Where | None = None,
        hide: str | Sequence[str] = (),
        case: str = "",
        kind: str | None = None,
        aligned: bool = False,
        eyes: ArrayLike | None = None,
        face: int | None = None,
    ) -> Sitting:
        """Start to edit a sketch with a witness. No candidate is shown yet.

        The settings are those of `Gallery.search`, and apply to each ranking that `Sitting.show`
        makes.

        sketch: a picture, or the number of a stored sketch.
        """
        options = SearchOptions.of(top, where, hide)
        if isinstance(sketch, int):
            return self.sitting(self._search_stored(sketch, None, options, case, sitting=True))
        probes = probes_of(sketch, Choice(aligned, eyes, face), kind)
        ranking = self.gallery.rank(probes, options)
        with self._database.writing() as db:
            number = log_search(db, probes, ranking, case, self.operator, afresh=True)
            sittings.begin(db, number, number)
        return self.sitting(number)

    def sitting(self, number: int) -> Sitting:
        """Go on with the sitting that has this number in the log."""
        return Sitting(self.gallery, number, self.operator)

    def parts(self, searches: Sequence[int]) -> list[ReportPart]:
        """Group some logged searches by their cases, for a report of those searches alone."""
        with self._database.reading() as db:
            headers = [log.read_header(db, number) for number in dict.fromkeys(searches)]
        found: dict[Hashable, ReportPart] = {}
        for result in headers:
            key = log.case_key(result)
            found.setdefault(key, ReportPart(self.case_of(result.number), [])).named.append(
                result.number
            )
        return list(found.values())

    def report(
        self,
        of: str | int | Case | Sequence[int],
        path: PathLike,
        *,
        details: Sequence[str] | None = None,
        others: str | None = None,
        paper: str = "A4",
        overwrite: bool = False,
    ) -> None:
        """Write a report to `path`, which ends in .pdf, .html or .csv.

        A report holds every review, so writing one counts as reading them. Naming a search counts
        as showing its candidates. Raises `OutputError` if another file is at `path` already, unless
        `overwrite` is set.

        of: a case, its name or its number; or a list of searches' numbers.
        details: the names of the details to print for each person. By default all are printed.
        others: how much to print of candidates who are not on the shortlist: "none", "faces" or
            "details". The default is "none" for a case, and "faces" for a list of searches.
        paper: "A4" or "letter".
        """
        whole = self.case(of) if isinstance(of, str | int) else of
        parts = [ReportPart(whole, [])] if isinstance(whole, Case) else self.parts(whole)
        write_export(parts, path, ReportOptions(details, others, paper), overwrite=overwrite)


def _page(found: Generator[int], skip: int, limit: int) -> list[int]:
    if not (0 <= skip < _MOST_ROWS and 0 <= limit < _MOST_ROWS):
        raise SettingsError("that number is negative, or too large for anything in a gallery")
    with closing(found):  # an unfinished query would keep the write-ahead log from being emptied
        return list(islice(found, skip, skip + limit))
