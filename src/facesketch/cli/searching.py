"""`search`, `log` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facesketch.cli import casework, options
from facesketch.cli.console import (
    ListPassedOver,
    Overwrite,
    format_details,
    print_json,
    print_line,
    print_message,
    print_passed_over,
    print_table,
    working,
)
from facesketch.cli.people import Operator
from facesketch.errors import FaceError, ImageError, SettingsError

if TYPE_CHECKING:
    from facesketch.gallery.results import SearchResult


def search(
    gallery: options.GalleryFolder,
    inputs: options.Inputs,
    top: Annotated[int, Option(min=1, help="How many people to list.")] = 10,
    where: Annotated[
        list[str] | None, Option(help="A filter such as eyes=blue or height>=170; repeat it.")
    ] = None,
    sex: Annotated[str | None, Option(help="Short for --where sex=...")] = None,
    age: Annotated[
        str | None, Option(metavar="LOW-HIGH", help="Today, from the birth date.")
    ] = None,
    combine: Annotated[bool, Option("--combine", help="The inputs show one suspect.")] = False,
    hide: Annotated[
        list[str] | None,
        Option(help="A region to leave out: cap, sunglasses, mask, nose, mouth or X1,Y1,X2,Y2."),
    ] = None,
    kind: Annotated[
        str | None, Option(help="sketch or photo; by default it is recognised.")
    ] = None,
    case: Annotated[str, Option(help="The case to file it in.")] = "",
    edit_of: Annotated[
        int | None, Option(min=1, metavar="SEARCH", help="The input is an edit of that sketch.")
    ] = None,
    operator: Annotated[str | None, Option(help="For the log; by default your login.")] = None,
    export: Annotated[Path | None, Option(help="Write the results as .pdf, .html or .csv.")] = None,
    overwrite: Overwrite = False,
    list_passed_over: ListPassedOver = False,
    aligned: options.Aligned = False,
    eyes: options.Eyes = None,
    face: options.FaceNumber = None,
    as_json: options.Json = False,
) -> None:
    """List the enrolled people who best match each sketch."""
    from facesketch.cases.cases import Cases
    from facesketch.cases.export import check_export
    from facesketch.faces.face import Choice
    from facesketch.gallery.results import NOTICE
    from facesketch.inputs.listing import list_files

    listing = list_files(inputs)
    files = listing.files
    choice = Choice.typed(aligned, eyes, face).for_images(len(files))
    filters = [*(where or []), *(f"{k}={v}" for k, v in (("sex", sex), ("age", age)) if v)]
    if export:
        check_export(export, files, case, overwrite=overwrite)
    with working() as failures, options.existing(gallery) as opened:
        kept = []
        for query in [files] if combine else [[file] for file in files]:
            try:
                result = opened.search(
                    query,
                    top,
                    where=filters,
                    hide=hide or (),
                    kind=kind,
                    aligned=aligned,
                    eyes=choice.eyes,
                    face=face,
                    case=case,
                    operator=operator,
                    edit_of=edit_of,
                )
            except (ImageError, FaceError) as error:
                failures.add(error)
                continue
            kept += [result.number] if export else []
            if as_json:
                print_json({"input": str(query[0]), **result.to_json()})
            else:
                names = ", ".join(query.name for query in result.queries)
                print_line(f"Search {result.number}: {names}, among {result.searched} photos")
                _show_candidates(result)
        print_passed_over(listing.passed_over, list_passed_over)
        if as_json:
            print_message(NOTICE)
        if export and kept:
            Cases(opened, operator).report(kept, export, overwrite=overwrite)
            print_message(f"Wrote {export}")


def _show_candidates(result: SearchResult) -> None:
    from facesketch.gallery.results import format_chance

    rows = [
        (
            str(c.rank),
            f"{c.score:.3f}",
            format_chance(c.chance),
            c.id or "(removed)",
            format_details(c.details),
        )
        for c in result
    ]
    print_table([("rank", "score", "by chance", "id", "details"), *rows])
    for line in [*result.cautions, ""]:
        print_line(line)


def log(
    gallery: options.GalleryFolder,
    number: Annotated[int | None, Argument(min=1, help="Show this search in full.")] = None,
    last: Annotated[int, Option(min=1, help="How many searches to list.")] = 50,
    find: casework.Find = "",
    case: Annotated[str | None, Option(help="Only this case's.")] = None,
    operator: casework.ByOperator = "",
    since: casework.Since = None,
    until: casework.Until = None,
    reveal: Annotated[
        bool, Option("--reveal", help="Show candidates that nobody has seen, and record that.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Read the log of searches, the newest first."""
    if reveal and not number:
        raise SettingsError("--reveal needs a search's number")
    with casework.casework(gallery) as work:
        if number:
            if reveal:
                work.gallery.reveal(number, operator=operator)
            result = work.gallery.result(number)
            entries = [work.entry(number)]
        else:
            wanted = {"operator": operator, "since": since, "until": until, "case": case}
            entries = work.find_searches(find, **wanted, every_edit=True, limit=last)  # type: ignore[arg-type]
        for entry in entries:
            if as_json:
                print_json(work.gallery.result(entry.number).to_json())
            else:
                print_line(casework.entry_line(entry))
    if number and not result.shown:
        print_message(
            "Nobody has seen its candidates. --reveal shows them, which flags later edits."
        )
    elif number and not as_json:
        _show_candidates(result)


def export(
    gallery: options.GalleryFolder,
    numbers: Annotated[list[int], Argument(metavar="NUMBER...", help="Searches in the log.")],
    out: casework.ReportFile,
    detail: casework.Detail = None,
    no_details: casework.NoDetails = False,
    others: casework.Others = None,
    paper: casework.Paper = "A4",
    operator: Operator = None,
    overwrite: Overwrite = False,
) -> None:
    """Write logged searches as a printable report, or as CSV."""
    details = [] if no_details else detail
    with casework.casework(gallery, operator) as work:
        work.report(numbers, out, details=details, others=others, paper=paper, overwrite=overwrite)
    print_message(f"Wrote {out}")
