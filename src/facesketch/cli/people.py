"""Looking after a gallery: `list`, `update`, `remove`, `reenroll` and `reindex`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from facesketch.cli import options
from facesketch.cli.console import described, say, show, show_json, working
from facesketch.errors import SettingsError


def list_(
    gallery: options.GalleryFolder,
    find: Annotated[str, Option(help="Only people with this in their ID or details.")] = "",
    as_json: options.Json = False,
) -> None:
    """List the people in a gallery."""
    with options.existing(gallery) as opened:
        for person in opened.people(find):
            if as_json:
                show_json(asdict(person))
            else:
                photos = f"{len(person.photos)} photo{'s' * (len(person.photos) != 1)}"
                show("\t".join([person.id, photos, described(person.details)]))


def update(
    gallery: options.GalleryFolder,
    person: Annotated[str, Argument(metavar="ID")],
    details: Annotated[
        list[str] | None, Argument(metavar="[NAME=VALUE]...", help="A blank value clears it.")
    ] = None,
    rename: Annotated[str | None, Option(help="A new ID.")] = None,
) -> None:
    """Change a person's details or ID."""
    if not (details or rename) or not all("=" in detail for detail in details or []):
        raise SettingsError("give details as NAME=VALUE, or --rename")
    with options.existing(gallery) as opened:
        changed = opened.update(person, dict(d.split("=", 1) for d in details or []), rename=rename)
    show(f"{changed.id}\t{described(changed.details)}")


def remove(
    gallery: options.GalleryFolder, people: Annotated[list[str], Argument(metavar="ID...")]
) -> None:
    """Erase people from a gallery and its log, for good."""
    with options.existing(gallery) as opened:
        opened.remove(*people)
    say(f"Erased {len(set(people))}. Their source files and earlier exports are untouched.")


def reenroll(
    gallery: options.GalleryFolder,
    style: options.SearchStyle = None,
    strategy: options.Strategy = None,
    matcher: options.MatcherFile = None,
    cluster: options.ClusterAddress = None,
) -> None:
    """Change a gallery to another matcher, by default the built-in one."""
    with working(), options.existing(gallery) as opened:
        opened.reenroll(options.matcher_from(style, strategy, matcher), options.cluster_at(cluster))
        say(f"{gallery} now uses {opened.matcher.description}.")


def reindex(gallery: options.GalleryFolder) -> None:
    """Make a large gallery's index afresh from its database."""
    with working(), options.existing(gallery) as opened:
        opened.reindex()
