"""`cases`, `case`, `shortlist`, `review`, `report` and `save-sketch`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facesketch.cli import options
from facesketch.cli.console import (
    Overwrite,
    format_details,
    print_json,
    print_line,
    print_message,
    print_table,
    working,
)
from facesketch.cli.people import Operator, PersonId
from facesketch.errors import NotFoundError

if TYPE_CHECKING:
    from facesketch.cases.cases import Cases
    from facesketch.cases.catalogue import LogEntry
    from facesketch.cases.reviews import Subject

CaseName = Annotated[str, Argument(metavar="CASE", help="Its name, or its number as '#12'.")]
Find = Annotated[str, Option(help="A number, or words of a case, an operator or a file name.")]
ByOperator = Annotated[str, Option("--operator", help="Only this operator's.")]
Since = Annotated[str | None, Option(metavar="DATE", help="From this day, month or year.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Up to this day, month or year.")]
ReportFile = Annotated[Path, Option("--out", "-o", help="A .pdf, .html or .csv file.")]
Detail = Annotated[
    list[str] | None, Option(help="A detail to print; repeat it. By default all are printed.")
]
NoDetails = Annotated[bool, Option("--no-details", help="Print nobody's details.")]
Others = Annotated[
    str | None,
    Option(help="What to print of candidates not on the shortlist: none, faces or details."),
]
Paper = Annotated[str, Option(help="A4 or letter.")]


@contextmanager
def casework(gallery: Path, operator: str | None = None) -> Iterator[Cases]:
    from facesketch.cases.cases import Cases

    with working(), options.existing(gallery) as opened:
        yield Cases(opened, operator)


def entry_line(entry: LogEntry) -> str:
    names = ", ".join(entry.names)
    if entry.sitting:
        what = f"Sitting {entry.number}: {names}, {entry.edits} edits"
    else:
        what = f"Search {entry.number}: {names}, among {entry.searched} photos"
    flag = "(edited after candidates were shown)" * entry.after_showing
    parts = entry.time, entry.operator, entry.case, " ".join(entry.filters), what, flag
    return "  ".join(filter(None, parts))


def _print_subject(subject: Subject) -> None:
    lead = subject.lead
    found = f"search {lead.search}, rank {lead.rank}"
    print_line("  ".join(["", subject.id, found, format_details(subject.details)]).rstrip())
    for review in subject.reviews:
        conclusion = review.conclusion + ("" if review.blind else " (not blind)")
        print_line(f"      {review.time}  {review.operator}  {conclusion}  {review.note}".rstrip())
    if subject.withheld:
        print_line(
            f"      Reviews withheld until you add yours or give --read-reviews: {subject.withheld}"
        )


def cases(
    gallery: options.GalleryFolder,
    find: Find = "",
    operator: ByOperator = "",
    since: Since = None,
    until: Until = None,
    last: Annotated[int, Option(min=1, help="How many cases to list.")] = 50,
    as_json: options.Json = False,
) -> None:
    """List the cases, the most recently searched first."""
    with casework(gallery) as work:
        found = work.find(find, operator=operator, since=since, until=until, limit=last)
    if as_json:
        for summary in found:
            print_json(asdict(summary))
        return
    header = "number", "name", "latest", "searches", "shortlisted", "operators"
    rows = [
        (f"#{c.number}", c.name, c.latest, c.searches, c.shortlisted, ", ".join(c.operators))
        for c in found
    ]
    print_table([header, *rows])


def case(
    gallery: options.GalleryFolder,
    name: CaseName,
    add: Annotated[
        list[int] | None,
        Option(min=1, metavar="SEARCH", help="File this search's sketch in the case; repeat it."),
    ] = None,
    rename: Annotated[str | None, Option(help="Give the case another name.")] = None,
    read_reviews: Annotated[
        bool, Option("--read-reviews", help="Read others' reviews without adding yours.")
    ] = False,
    operator: Operator = None,
    as_json: options.Json = False,
) -> None:
    """Show a case: its sketches, its searches, and its shortlist with the reviews."""
    with casework(gallery, operator) as work:
        with suppress(NotFoundError):  # or filing in '#12' would open a new case of that name
            name = work.case(name).name
        for search in [work.case_of(number) for number in add or []]:
            search.file_in(name)
        opened = work.case(name)
        if rename is not None:
            opened.rename(rename)
        if read_reviews:
            opened.read_reviews()
        sketches, searches = opened.sketches(), opened.searches()
        people = {"shortlist": opened.shortlist(), "reviewed_only": opened.reviewed_only()}
    if as_json:
        lists = {"sketches": sketches, "searches": searches, **people}
        listed = {key: [asdict(item) for item in own] for key, own in lists.items()}  # type: ignore[attr-defined]
        print_json({"number": opened.number, "name": opened.name, **listed})
        return
    print_line(f"Case #{opened.number}: {opened.name}")
    for sketch in sketches:
        flag = ", edited after candidates were shown" * sketch.versions[-1].after_showing
        names = ", ".join(sketch.names)
        print_line(
            f"Sketch {sketch.number}: {names}, at version {sketch.versions[-1].number}{flag}"
        )
    for entry in searches:
        print_line(entry_line(entry))
    for title, subjects in zip(("Shortlist:", "Also reviewed:"), people.values(), strict=True):
        if subjects:
            print_line(title)
        for subject in subjects:
            _print_subject(subject)


def shortlist(
    gallery: options.GalleryFolder,
    name: CaseName,
    ids: Annotated[list[str], Argument(metavar="ID...", help="Candidates of its searches.")],
    drop: Annotated[bool, Option("--drop", help="Take them off it instead.")] = False,
    operator: Operator = None,
) -> None:
    """Put people on a case's shortlist."""
    with casework(gallery, operator) as work:
        opened = work.case(name)
        (opened.drop if drop else opened.add)(*ids)
        listed = ", ".join(subject.id for subject in opened.shortlist())
        print_message(f"The shortlist has {listed or 'nobody'}.")


def review(
    gallery: options.GalleryFolder,
    name: CaseName,
    person: PersonId,
    conclusion: Annotated[str, Argument(help="possible, inconclusive or unlikely.")],
    note: Annotated[str, Option(help="What you compared, and what you found.")] = "",
    operator: Operator = None,
) -> None:
    """Record your conclusion about a candidate, and then see those of other reviewers."""
    with casework(gallery, operator) as work:
        _print_subject(work.case(name).review(person, conclusion, note))


def report(
    gallery: options.GalleryFolder,
    name: CaseName,
    out: ReportFile,
    detail: Detail = None,
    no_details: NoDetails = False,
    others: Others = None,
    paper: Paper = "A4",
    operator: Operator = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a case's report, for its file."""
    details = [] if no_details else detail
    with casework(gallery, operator) as work:
        work.report(name, out, details=details, others=others, paper=paper, overwrite=overwrite)
    print_message(f"Wrote {out}")


def save_sketch(
    gallery: options.GalleryFolder,
    sketch: Annotated[int, Argument(min=1, help="Its number, which its case shows.")],
    out: Annotated[Path, Option("--out", "-o", help="A .png file.")],
    version: Annotated[int | None, Option(min=0, help="By default the latest.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a version of a sketch, with the record of whether candidates were seen."""
    with casework(gallery) as work:
        work.save_sketch(sketch, out, version, overwrite=overwrite)
    print_message(f"Wrote {out}")
