"""Seeing and correcting the people in a gallery, and removing them."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facesketch.cli import options
from facesketch.cli.console import format_details, print_json, print_line, print_message, working
from facesketch.errors import SettingsError
from facesketch.reports import counted

if TYPE_CHECKING:
    from facesketch.gallery.people import Booking, Person
    from facesketch.gallery.removal import Removal

Operator = Annotated[str | None, Option(help="Who is doing this; by default your login.")]
Reason = Annotated[str, Option(help="Why, for the history.")]
PersonId = Annotated[str, Argument(metavar="ID")]


def _print_person(person: Person) -> None:
    print_line(
        "\t".join([person.id, counted(len(person.photos), "photo"), format_details(person.details)])
    )


def _print_booking(booking: Booking) -> None:
    details = {k: v for k, v in booking.details.items() if not ("book" in k and v == booking.name)}
    print_line(f"Booking {booking.name}\t{format_details(details)}")
    if booking.held:
        print_line(f"  Held, since {booking.held}")
    for photo in booking.photos + booking.attachments:
        print_line(f"  Photo {photo.number}\t{photo.kind}\t{photo.source}")


def list_(
    gallery: options.GalleryFolder,
    find: Annotated[
        str, Option(help="Only people with all these words in their IDs, details or file names.")
    ] = "",
    as_json: options.Json = False,
) -> None:
    """List the people in a gallery."""
    with working(), options.existing(gallery) as opened:
        for person in opened.people(find):
            print_json(asdict(person)) if as_json else _print_person(person)


def show_(gallery: options.GalleryFolder, person: PersonId, as_json: options.Json = False) -> None:
    """Show one person's bookings, photos and corrections."""
    with working(), options.existing(gallery) as opened:
        found = opened.person(person)
    if as_json:
        return print_json(asdict(found))
    _print_person(found)
    if found.earlier_ids:
        print_line(f"Earlier IDs\t{', '.join(found.earlier_ids)}")
    if found.corrections:
        print_line(f"Corrections\t{format_details(found.corrections)}")
    for booking in found.bookings:
        _print_booking(booking)


def held(gallery: options.GalleryFolder, as_json: options.Json = False) -> None:
    """List the photos that wait for a decision, each below the person whom it came for."""
    with working(), options.existing(gallery) as opened:
        people = opened.held()
    for person in people:
        if as_json:
            print_json(asdict(person))
            continue
        _print_person(person)
        for booking in person.bookings:
            if booking.held:
                _print_booking(booking)
    print_message(
        "Settle each with `accept GALLERY PHOTO`, with `--to ID` added if it is somebody else, or "
        "with `remove GALLERY --photo PHOTO`."
        if people
        else "No photo is held."
    )


def accept(
    gallery: options.GalleryFolder,
    photo: Annotated[int, Argument(metavar="PHOTO", help="The number of a held photo.")],
    to: Annotated[str | None, Option(metavar="ID", help="Another person, who may be new.")] = None,
    operator: Operator = None,
    reason: Reason = "",
) -> None:
    """Let a held photo, with its booking, join the person whom it came for."""
    with working(), options.existing(gallery) as opened:
        _print_person(opened.accept(photo, to=to, operator=operator, reason=reason))


def update(
    gallery: options.GalleryFolder,
    person: PersonId,
    details: Annotated[
        list[str] | None, Argument(metavar="[NAME=VALUE]...", help="A blank value clears it.")
    ] = None,
    rename: Annotated[str | None, Option(help="A new ID.")] = None,
    operator: Operator = None,
    reason: Reason = "",
) -> None:
    """Correct a person's details or ID. No enrolment undoes it."""
    if not (details or rename) or not all("=" in detail for detail in details or []):
        raise SettingsError("give details as NAME=VALUE, or --rename")
    values = dict(detail.split("=", 1) for detail in details or [])
    with working(), options.existing(gallery) as opened:
        changed = opened.update(person, values, rename=rename, operator=operator, reason=reason)
    print_line(f"{changed.id}\t{format_details(changed.details)}")


def move(
    gallery: options.GalleryFolder,
    to: Annotated[str, Option(metavar="ID", help="Whose it is; this may be a new ID.")],
    photo: Annotated[int | None, Option(metavar="NUMBER", help="A photo, by itself.")] = None,
    booking: Annotated[
        str | None, Option(metavar="NAME", help="A booking, with its photos and details.")
    ] = None,
    operator: Operator = None,
    reason: Reason = "",
) -> None:
    """Give a photo or a booking to another person."""
    with working(), options.existing(gallery) as opened:
        _print_person(
            opened.move(to=to, photo=photo, booking=booking, operator=operator, reason=reason)
        )


def merge(
    gallery: options.GalleryFolder,
    people: Annotated[list[str], Argument(metavar="ID...")],
    into: Annotated[str, Option(metavar="ID", help="The person who stays.")],
    operator: Operator = None,
    reason: Reason = "",
) -> None:
    """Make one person of several."""
    with working(), options.existing(gallery) as opened:
        _print_person(opened.merge(*people, into=into, operator=operator, reason=reason))


def remove(
    gallery: options.GalleryFolder,
    people: Annotated[
        list[str] | None,
        Argument(metavar="[ID]...", help="With --photo or --booking, only whose those must be."),
    ] = None,
    photo: Annotated[list[int] | None, Option(metavar="NUMBER", help="Only this photo.")] = None,
    booking: Annotated[list[str] | None, Option(metavar="NAME", help="Only this booking.")] = None,
    query: Annotated[
        list[int] | None, Option(metavar="NUMBER", help="The query of this search in the log.")
    ] = None,
    related_too: Annotated[
        bool, Option("--related-too", help="Also erase all that --dry-run lists as maybe theirs.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List what else may be theirs, and erase nothing.")
    ] = False,
    operator: Operator = None,
    reason: Reason = "",
    as_json: options.Json = False,
) -> None:
    """Erase people, bookings or photos from a gallery and its log, for good."""
    with working(), options.existing(gallery) as opened:
        removal = opened.remove(
            *people or (),
            bookings=booking or None,
            photos=photo or None,
            queries=query,
            related_too=related_too,
            dry_run=dry_run,
            operator=operator,
            reason=reason,
        )
    _print_removal(removal, as_json)


def _print_removal(removal: Removal, as_json: bool) -> None:
    """Print the receipt to standard output, and anything that names people to standard error."""
    if as_json:
        print_json(asdict(removal))
    counts = removal.counts
    erased = (
        f"{counted(counts['people'], 'person', 'people')}, "
        f"{counted(counts['bookings'], 'booking')}, {counted(counts['photos'], 'photo')} and "
        f"{counted(counts['queries'], 'logged query', 'logged queries')}"
    )
    if receipt := removal.receipt:
        if not as_json:
            proof = f"{receipt.operator} erased {erased} at {receipt.time}."
            print_line(f"Receipt {receipt.number}: {proof}")
        print_message("Erased. Source files, earlier exports and backups are untouched.")
    else:
        print_message(f"Dry run, so nothing was erased. It would erase {erased}.")
    for item in removal.related:
        what = f"photo {item.photo} of {item.id}" if item.photo else f"search {item.search}'s query"
        option = f"--photo {item.photo}" if item.photo else f"--query {item.search}"
        print_message(
            f"May be theirs too: {what}, which has {item.why}. To erase it, remove {option}."
        )
