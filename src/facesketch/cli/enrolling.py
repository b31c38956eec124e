"""`enroll`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from facesketch.cli import options
from facesketch.cli.console import (
    ListPassedOver,
    print_json,
    print_message,
    print_passed_over,
    with_flags,
    working,
)
from facesketch.cli.people import Operator, Reason
from facesketch.errors import SettingsError

if TYPE_CHECKING:
    from facesketch.gallery.placement import Outcome


def enroll(
    gallery: options.GalleryFolder,
    inputs: options.Inputs,
    metadata: Annotated[Path | None, Option(help="A CSV or xlsx table, a row a photo.")] = None,
    file_column: Annotated[str | None, Option(help="The table's column of file names.")] = None,
    person_column: Annotated[str | None, Option(help="The table's column of IDs.")] = None,
    booking_column: Annotated[str | None, Option(help="The table's column of bookings.")] = None,
    dates: Annotated[str | None, Option(help="dmy or mdy, for dates like 01/02/1990.")] = None,
    person: Annotated[str | None, Option(help="One ID for all these photos.")] = None,
    by_folder: Annotated[bool, Option("--by-folder", help="Each folder's name is an ID.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Report, and change nothing.")] = False,
    readmit: Annotated[bool, Option("--readmit", help="Take people who were removed.")] = False,
    kind: Annotated[
        str | None, Option(help="photo: take pictures that look like sketches too.")
    ] = None,
    operator: Operator = None,
    reason: Reason = "",
    list_passed_over: ListPassedOver = False,
    style: options.SearchStyle = None,
    strategy: options.Strategy = None,
    matcher: options.MatcherFile = None,
    recogniser: options.RecogniserFile = None,
    aligned: options.Aligned = False,
    eyes: options.Eyes = None,
    face: options.FaceNumber = None,
    cluster: options.ClusterAddress = None,
    as_json: options.Json = False,
) -> None:
    """Add photos to a gallery, making it if need be."""
    from contextlib import ExitStack
    from tempfile import TemporaryDirectory

    from facesketch.faces.face import Choice
    from facesketch.gallery.database import holds_gallery
    from facesketch.gallery.gallery import Gallery
    from facesketch.gallery.metadata import Metadata

    if not metadata and (file_column or person_column or booking_column or dates):
        raise SettingsError("--dates, and the options that name columns, go with --metadata")
    table = metadata and Metadata(metadata, file_column, person_column, dates, booking_column)
    printed: set[str] = set()

    def report(outcome: Outcome) -> None:
        if outcome.message:
            (failures.add if outcome.status == "failed" else print_message)(outcome.message)
            printed.add(outcome.message)
        if as_json:
            message = with_flags(outcome.message)
            print_json({"input": outcome.source, **asdict(outcome), "message": message})

    with working() as failures, ExitStack() as stack:
        if dry_run and not holds_gallery(gallery):
            # It stays empty, since a dry run writes nothing.
            gallery = Path(stack.enter_context(TemporaryDirectory()))
        chosen = options.matcher_from(style, strategy, matcher, recogniser)
        summary = stack.enter_context(Gallery(gallery, matcher=chosen)).enroll(
            inputs,
            metadata=table,
            person=person,
            by_folder=by_folder,
            aligned=aligned,
            eyes=Choice.typed(aligned, eyes, face).eyes,
            face=face,
            kind=kind,
            dry_run=dry_run,
            readmit=readmit,
            operator=operator,
            reason=reason,
            executor=options.cluster_at(cluster),
            report=report,
        )
        for note in summary.notes:
            if note not in printed:
                print_message(note)
        failures.extend(failure for failure in summary.failures if failure not in printed)
        print_passed_over(summary.passed_over, list_passed_over)
        counts = ", ".join(f"{count} {status}" for status, count in summary.counts.items())
        print_message(f"Dry run, so nothing was changed: {counts}." if dry_run else f"{counts}.")
        if summary.held:
            failures.count += 1
            print_message(
                "The held photos are not searched until you decide; `facesketch held` lists them."
            )
