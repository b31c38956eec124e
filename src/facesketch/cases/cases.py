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


class Cases:
    """The casework in `gallery`, done by `operator`, who is by default the login.

    A case is opened by the first search that names it. It lies in the gallery's own database, so
    it is backed up with the gallery, and a removal reaches it.
    """

    def __init__(self, gallery: Gallery, operator: str | None = None) -> None:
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
        """The case that a logged search is in, or what stands for one until it is filed."""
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
        """Cases by their number, or by words of their names and operators; the latest first."""
        with self._database.reading() as db:
            found = catalogue.cases(db, Criteria(text, operator, since, until))
            return [catalogue.summary(db, one) for one in _page(found, skip, limit)]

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
        """Searches by their number, or by words of their cases, operators and file names.

        The first release logged each stroke as a search. Only the last of such a run is listed,
        unless `every_edit` is set.
        """
        number = None if case is None else self.case(case).number
        with self._database.reading() as db:
            found = catalogue.searches(
                db, Criteria(text, operator, since, until), number, every_edit
            )
            return [catalogue.entry(db, one) for one in _page(found, skip, limit)]

    def entry(self, search: int) -> LogEntry:
        with self._database.reading() as db:
            return catalogue.entry(db, search)

    def sketch(self, number: int) -> Sketch:
        with self._database.reading() as db:
            return sketches.describe(db, number)

    def picture(
        self, sketch: int, version: int | None = None, hide: Sequence[str] = ()
    ) -> np.ndarray:
        """A version, by default the latest, as 750×600 grey levels; in RGB with `hide` tinted."""
        with self._database.reading() as db:
            return sketches.tinted(db, sketches.history_of(db, sketch, version), hide)

    def sketch_file(self, sketch: int, version: int | None = None) -> bytes:
        """A version as PNG, which says whether it was edited after candidates were shown."""
        with self._database.reading() as db:
            history = sketches.history_of(db, sketch, version)
            canvas = sketches.picture(db, history)
            return lineage.labelled_png(db, sketch, canvas, history[-1].after_showing)

    def save_sketch(
        self, sketch: int, path: PathLike, version: int | None = None, *, overwrite: bool = False
    ) -> None:
        """Write `sketch_file`. It may replace only an unedited file of the same picture."""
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

        It is logged in the case that the sketch was last searched in, unless `case` names one.
        A sketch that was in no case is then filed in that.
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
        """Start to edit a picture, or the stored sketch with this number, with a witness.

        The settings are those of `Gallery.search`, and hold for each ranking that is shown.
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
        """Some logged searches by their cases, for a report of those alone."""
        with self._database.reading() as db:
            headers = [log.read_header(db, number) for number in dict.fromkeys(searches)]
        found: dict[Hashable, ReportPart] = {}
        for result in headers:
            key = log.case_key(result)
            found.setdefault(key, ReportPart(self.case_of(result.number), [])).asked.append(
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
        """Write a case, or a list of searches, as .pdf, .html or .csv.

        details: the names of those to print for a person; by default all.
        others: how much to print of candidates who are not on the shortlist: "none", "faces" or
            "details". The default is "none" for a case, and "faces" for a list of searches.

        It holds every review, so it counts as reading them. Naming a search counts as showing it.
        """
        whole = self.case(of) if isinstance(of, str | int) else of
        parts = [ReportPart(whole, [])] if isinstance(whole, Case) else self.parts(whole)
        write_export(parts, path, ReportOptions(details, others, paper), overwrite=overwrite)


def _page(found: Generator[int, None, None], skip: int, limit: int) -> list[int]:
    if not (0 <= skip < 2**31 and 0 <= limit < 2**31):
        raise SettingsError("that number is too large for anything in a gallery")
    with closing(found):  # an unfinished query would keep the write-ahead log from being emptied
        return list(islice(found, skip, skip + limit))
