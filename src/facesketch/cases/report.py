"""The report for a case file: the shortlist with its reviews, then how the searches came to it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np
from PIL import Image

from facesketch.cases import catalogue, sketches
from facesketch.cases.case import Case
from facesketch.cases.document import PAPERS, Block, Document, Figure, Figures, Table, Text
from facesketch.cases.reviews import CONCLUSIONS, CaseFindings, Subject
from facesketch.cases.sketches import Version
from facesketch.errors import NotFoundError, SettingsError
from facesketch.gallery import log
from facesketch.gallery.crops import StoredPicture
from facesketch.gallery.details import Details, detail_name
from facesketch.gallery.history import now
from facesketch.gallery.results import (
    AFTER_SHOWING,
    NOTICE,
    STANDS_OUT,
    SearchResult,
    format_chance,
)
from facesketch.gallery.searching import IN_FRAME
from facesketch.inputs.images import read_image
from facesketch.reports import counted

OTHERS = ("none", "faces", "details")
LEAD_ONLY = "Investigative lead only. This is not an identification, and not grounds for an arrest."
_PHOTO_SCALE = 2  # times the frame, which is about what a gallery keeps of a face
_LONGEST_SIDE = 1000  # pixels, of a picture in the report
_LONGEST_FOOTER = 100  # characters of the title
_LARGE_COLUMNS, _SMALL_COLUMNS = 4, 5  # pictures in a row, for the shortlist and for candidates
_UNRECORDED = "Not recorded"


@dataclass(frozen=True)
class ReportOptions:
    """What the user chose to print. `Cases.report` explains each."""

    details: Sequence[str] | None = None
    others: str | None = None
    paper: str = "A4"

    def check(self, columns: Sequence[str]) -> None:
        if self.others not in (None, *OTHERS):
            raise SettingsError(f"others must be {', '.join(OTHERS)}, not {self.others!r}")
        if self.paper.lower() not in PAPERS:
            raise SettingsError(f"a report's paper is A4 or letter, not {self.paper!r}")
        for name in self.details or ():
            if detail_name(name, columns) not in columns and name not in columns:
                known = ", ".join(columns) or "none"
                raise SettingsError(f"nobody has the detail {name!r}; the gallery has {known}")

    def of(self, details: Details) -> Details:
        """Those of a person's details that were chosen."""
        if self.details is None:
            return details
        chosen = {*self.details, *map(detail_name, self.details)}
        return {name: value for name, value in details.items() if name in chosen}


@dataclass(frozen=True)
class ReportPart:
    """One case in a report. It has the searches that were `named`, or all if none was."""

    case: Case
    named: list[int]

    def numbers(self) -> list[int]:
        return self.named or [entry.number for entry in self.case.searches()]

    def results(self) -> list[SearchResult]:
        numbers = self.numbers()
        with self.case.gallery.database.reading() as db:
            return log.read_many(db, numbers)

    def headers(self) -> list[SearchResult]:
        """As `results`, without the candidates."""
        numbers = self.numbers()
        with self.case.gallery.database.reading() as db:
            return [log.read_header(db, number) for number in numbers]


def report(parts: Sequence[ReportPart], options: ReportOptions) -> Document:
    blocks: list[Block] = []
    for part in parts:
        part.case.read_reviews()
        numbers = part.numbers()
        with part.case.gallery.database.reading() as db:
            blocks += _Writer(db, part, numbers, options).blocks()
    title = _title(parts[0]) if len(parts) == 1 else "Sketch search report"
    return Document(title, f"{LEAD_ONLY}\n{title[:_LONGEST_FOOTER]}", options.paper.lower(), blocks)


def _title(part: ReportPart) -> str:
    subject = f"case {part.case.name}" if part.case.name else f"search {part.case.search}"
    return f"Sketch search report, {subject}"


def _format_time(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def _region(region: str) -> str:
    return f"a box at {region.removeprefix(IN_FRAME)}" if "," in region else region


class _Writer:
    """Makes the blocks of one case's pages, from one read transaction."""

    def __init__(
        self, db: Connection, part: ReportPart, numbers: list[int], options: ReportOptions
    ) -> None:
        self.db, self.part, self.options = db, part, options
        self.others = options.others or ("faces" if part.named else "none")
        self.results = log.read_many(db, numbers)
        self.record = CaseFindings(db, part.case.search, part.case.operator)

    def blocks(self) -> Iterator[Block]:
        shortlist, reviewed = self.record.shortlist(), self.record.reviewed_only()
        sketch_numbers = [result.sketch for result in self.results]
        sketch_numbers += [subject.lead.sketch for subject in shortlist + reviewed]
        histories = [
            sketches.versions_of(self.db, sketch) for sketch in sorted(set(sketch_numbers))
        ]
        yield Text("title", _title(self.part))
        yield Text("caution", f"{LEAD_ONLY}\n{NOTICE}")
        for versions in histories:
            if any(version.after_showing for version in versions):
                text = f"Sketch {versions[0].sketch} was edited after candidates had been shown"
                yield Text("caution", f"{text}, so their faces may have influenced it.")
        yield Table(self._summary(len(shortlist)))
        yield Text("heading", "Shortlist")
        if not shortlist:
            yield Text("paragraph", "Nobody is on the shortlist.")
        for subject in shortlist:
            yield from self._subject(subject, faces=True, details=True)
        if reviewed:
            yield Text("heading", "Reviewed, and not on the shortlist")
        for subject in reviewed:
            yield from self._subject(subject, self.others != "none", self.others == "details")
        yield Text("heading", "Sketches")
        for versions in histories:
            yield from self._sketch(versions)
        yield Text("heading", "Searches")
        yield Text(
            "small",
            "A score is a cosine. “By chance” is how often the best of the unrelated faces would "
            "score as high, in a search of as many photos. The miss rates were measured with "
            "artists' sketches, by looking among strangers for a photo of the sitter from "
            "another day.",
        )
        for result in self.results:
            yield from self._search(result)

    def _summary(self, listed: int) -> list[list[str]]:
        case = self.part.case
        searches = ", ".join(str(result.number) for result in self.results)
        return [
            ["Case", f"#{case.number}, {case.name}" if case.number else "Not filed in a case"],
            ["Searches in this report", searches],
            ["People on the shortlist", str(listed)],
            ["Printed", f"{_format_time(now())}, with facesketch {log.software_version()}"],
            ["Printed by", case.operator],
        ]

    def _picture(self, sketch: int, version: int, hide: Sequence[str] = ()) -> np.ndarray | None:
        try:
            return sketches.tinted(self.db, sketches.history_of(self.db, sketch, version), hide)
        except NotFoundError:
            return None

    def _photo(self, photo: int | None, scale: int) -> np.ndarray | None:
        picture = StoredPicture.read(self.db, photo or 0)
        return _reduced(read_image(picture.portrait(scale))) if picture else None

    def _subject(self, subject: Subject, faces: bool, details: bool) -> Iterator[Block]:
        lead, sketch = subject.lead, subject.lead.sketch
        yield Text("subheading", subject.id)
        if faces:
            caption = f"Sketch {sketch}, version {lead.version}"
            figures = [Figure.of(self._picture(sketch, lead.version), caption)]
            figures += [Figure.of(None, "The photo that was matched")] * subject.photo_removed
            for photo in subject.photos:
                role = "the one matched" if photo.number == lead.photo else photo.kind
                pixels = self._photo(photo.number, _PHOTO_SCALE)
                figures.append(Figure.of(pixels, f"Photo {photo.number}, {role}"))
            yield Figures(figures, _LARGE_COLUMNS)
        scored = f"score {lead.score:.3f}; by chance {format_chance(lead.chance)}"
        rows = [["Found", f"Search {lead.search}, rank {lead.rank}; {scored}"]]
        if listing := subject.listing:
            text = (
                f"{_format_time(listing.time)}, by {listing.operator}" if listing.operator else ""
            )
            rows.append(["Shortlisted", text or _UNRECORDED])
            if listing.id not in (None, subject.id):
                rows.append(["Their ID was then", listing.id or ""])
        rows += map(list, self.options.of(subject.details).items() if details else [])
        yield Table(rows)
        reviews = [
            [
                f"{review.operator}\n{_format_time(review.time)}",
                f"{CONCLUSIONS[review.conclusion]}\n"
                + ("Blind" if review.blind else "Knowing another's review"),
                review.note,
            ]
            for review in subject.reviews
        ]
        if reviews:
            yield Table(reviews, ["Reviewer", "Conclusion", "Note"])
        else:
            yield Text("paragraph", "Nobody has reviewed this candidate.")

    def _sketch(self, versions: list[Version]) -> Iterator[Block]:
        """A sketch's pictures and facts.

        It shows the original, the latest version, the last one from before candidates were shown,
        and each that was searched or ended a sitting.
        """
        first, sketch = versions[0], versions[0].sketch
        stored = log.stored_queries(self.db, first.source)
        queries = [log.describe_query(self.db, query) for query in stored]
        yield Text("subheading", f"Sketch {sketch}")
        originals = (sketches.original_image(self.db, query) for query in stored)
        figures = [Figure.of(_reduced(original), "The original query") for original in originals]
        ends = {version.sitting: version.number for version in versions if version.sitting}
        flagged = next((version.number for version in versions if version.after_showing), None)
        searched = {result.version for result in self.results if result.sketch == sketch}
        last_unflagged = (flagged or 1) - 1
        for number in sorted({*ends.values(), *searched, last_unflagged, len(versions) - 1} - {0}):
            version = versions[number]
            caption = [f"Version {number}", _format_time(version.time)]
            caption += ["Edited after candidates were shown"] * version.after_showing
            figures.append(Figure.of(self._picture(sketch, number), *caption))
        yield Figures(figures, _LARGE_COLUMNS)
        rows = []
        for query in queries:
            rows.append(["File", query.name])
            rows += (
                [["Taken as", f"A {query.kind}"], ["SHA-256", query.sha256]] if query.kind else []
            )
        rows.append(["Received", f"{_format_time(first.time)}, by {first.operator}"])
        rows.append(["Versions kept", f"The original and {counted(len(versions) - 1, 'edit')}"])
        if flagged is None:
            text = "No"
        else:
            text = f"Yes, from version {flagged}" if flagged else "Yes, before it was received"
        yield Table([*rows, ["Edited after candidates were shown", text]])

    def _search(self, result: SearchResult) -> Iterator[Block]:
        yield Text("subheading", f"{'Sitting' if result.sitting else 'Search'} {result.number}")
        if result.shown:
            for line in result.cautions:
                if line not in (NOTICE, *map(str, result.filtered), result.miss_caution):
                    yield Text("caution", line)
        elif result.after_showing:
            yield Text("caution", AFTER_SHOWING)
        yield Table(
            [
                ["Run", f"{_format_time(result.time)}, by {result.operator}"],
                ["Query", f"Sketch {result.sketch}, version {result.version}"],
                *([["Edits", _edits(catalogue.entry(self.db, result.number))]] * result.sitting),
                ["Photos searched", f"{result.searched:,}"],
                ["Filters", "\n".join(map(str, result.filtered or result.filters)) or "None"],
                ["Regions left out", "; ".join(map(_region, result.hidden)) or "None"],
                ["Software", f"facesketch {result.software}" if result.software else _UNRECORDED],
                ["Matcher", result.matcher],
                ["Candidates shown", self._showings(result)],
                *(_error_rates(result) if result.shown else []),
            ]
        )
        if figures := list(self._left_out(result)):
            yield Figures(figures, _SMALL_COLUMNS)
        if result.shown and result.candidates:
            yield from self._candidates(result)

    def _showings(self, result: SearchResult) -> str:
        rows = self.db.execute(
            "SELECT operator, photos FROM showings WHERE search = ? ORDER BY time", [result.number]
        ).fetchall()
        if not (rows and result.shown):
            return "Never, so they are not in this report"
        photos = {photo for _, shown in rows for photo in json.loads(shown)}
        text = f"{counted(len(photos), 'photo')}, first at {_format_time(result.shown)}"
        operators = ", ".join(dict.fromkeys(operator for operator, _ in rows if operator))
        return f"{text}, to {operators}" if operators else text

    def _left_out(self, result: SearchResult) -> Iterator[Figure]:
        """The query as it was searched, with what was left out of it tinted."""
        if not (result.hidden and result.software and len(result.queries) == 1):
            return
        if (canvas := self._picture(result.sketch, result.version, result.hidden)) is not None:
            yield Figure.of(canvas, "Tinted: left out")

    def _candidates(self, result: SearchResult) -> Iterator[Block]:
        if self.others == "none":
            rows = [
                [
                    *(
                        str(candidate.rank),
                        f"{candidate.score:.3f}",
                        format_chance(candidate.chance),
                    ),
                    (candidate.id or "") if candidate.shortlisted else "Not on the shortlist",
                ]
                for candidate in result
                if candidate.shortlisted or candidate.rank == 1
            ]
            yield Table(rows, ["Rank", "Score", "By chance", "Candidate"])
            text = f"It listed {counted(len(result), 'candidate')}"
            yield Text("small", f"{text}. Those who are not on the shortlist are left out.")
            return
        figures = []
        for candidate in result:
            caption = [
                f"Rank {candidate.rank}{', shortlisted' * candidate.shortlisted}",
                candidate.id or log.REMOVED,
            ]
            caption += [
                f"Score {candidate.score:.3f}",
                f"By chance {format_chance(candidate.chance)}",
            ]
            if candidate.shortlisted or self.others == "details":
                caption += [f"{k}: {v}" for k, v in self.options.of(candidate.details).items()]
            figures.append(Figure.of(self._photo(candidate.photo, 1), *caption))
        yield Figures(figures, _SMALL_COLUMNS)


def _edits(sitting: catalogue.LogEntry) -> str:
    return f"{sitting.edits:,}; the figures below are for the last version that was ranked"


def _error_rates(result: SearchResult) -> list[list[str]]:
    if not (rates := result.miss_rates):
        text = "Not measured for this matcher, kind of query and number of photos"
        return [["Error rates", text if result.software else _UNRECORDED]]
    lines = [
        f"Not {'first' if length == 1 else f'in the first {length}'}: "
        + (f"{share:.0%} of trials" if share >= 0.01 else "under 1% of trials")
        for length, share in rates.missed
    ]
    if rates.photos < result.searched:
        lines.append(
            "That is the largest gallery measured. Among more photos it misses more often."
        )
    if result.hidden or len(result.queries) > 1:
        lines.append("The trials each used one whole face.")
    return [
        [f"The right person, among {rates.photos:,} photos", "\n".join(lines)],
        [
            "False leads",
            f"A candidate stands out only with a score that the best stranger reaches in under "
            f"{STANDS_OUT:.0%} of searches this large. "
            + ("The first one here does." if result.stands_out else "None here does."),
        ],
    ]


def _reduced(pixels: np.ndarray | None) -> np.ndarray | None:
    if pixels is None:
        return None
    picture = Image.fromarray(pixels)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return np.asarray(picture)
