"""Looking after a gallery as a whole: `history`, `backup`, `check`, `reenroll` and `reindex`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facesketch.cli import options
from facesketch.cli.console import format_details, print_json, print_line, print_message, working
from facesketch.cli.people import Operator, Reason

if TYPE_CHECKING:
    from facesketch.gallery.history import Event


def history(
    gallery: options.GalleryFolder,
    person: Annotated[str | None, Argument(metavar="[ID]", help="Only this person's.")] = None,
    last: Annotated[int, Option(min=1, help="How many events to list.")] = 50,
    as_json: options.Json = False,
) -> None:
    """List enrolments, corrections, merges and removals, the newest first."""
    with working(), options.existing(gallery) as opened:
        for event in opened.history(person, limit=last):
            print_json(asdict(event)) if as_json else print_line(_event_line(event))


def _event_line(event: Event) -> str:
    parts = [
        *(str(event.number), event.time, event.operator, event.action, event.id),
        event.other_id and f"from {event.other_id}",
        event.booking and f"booking {event.booking}",
        event.photo and f"photo {event.photo}",
        format_details(event.changes),
        format_details({name: str(count) for name, count in event.counts.items()}),
        event.reason and f"({event.reason})",
    ]
    return "  ".join(part for part in parts if part)


def backup(
    gallery: options.GalleryFolder,
    folder: Annotated[Path, Argument(help="A new folder for the copy.")],
    operator: Operator = None,
    reason: Reason = "",
) -> None:
    """Copy a gallery, which others may go on using meanwhile."""
    with working(), options.existing(gallery) as opened:
        opened.backup(folder, operator=operator, reason=reason)
    print_message(f"Wrote {folder}. It is a gallery itself; later removals do not reach it.")


def check(gallery: options.GalleryFolder) -> None:
    """Verify a gallery or a backup: its database, pictures, vectors and index."""
    with working() as failures, options.existing(gallery) as opened:
        failures.extend(opened.check())
    print_message(f"{gallery} is sound.")


def reenroll(
    gallery: options.GalleryFolder,
    style: options.SearchStyle = None,
    strategy: options.Strategy = None,
    matcher: options.MatcherFile = None,
    recogniser: options.RecogniserFile = None,
    cluster: options.ClusterAddress = None,
    operator: Operator = None,
    reason: Reason = "",
) -> None:
    """Change a gallery to another matcher, by default the built-in one."""
    with working(), options.existing(gallery) as opened:
        chosen = options.matcher_from(style, strategy, matcher, recogniser)
        opened.reenroll(chosen, options.cluster_at(cluster), operator=operator, reason=reason)
        print_message(f"{gallery} now uses {opened.matcher.description}.")


def reindex(gallery: options.GalleryFolder) -> None:
    """Make a large gallery's index afresh from its database."""
    with working(), options.existing(gallery) as opened:
        opened.reindex()
