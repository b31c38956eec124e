"""The command line. Commands import the library when they run, so that `--help` is instant."""

import logging
import os
import sys
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

from facesketch.cli import (
    casework,
    drawing,
    enrolling,
    maintenance,
    people,
    research,
    searching,
    starting,
    training,
)
from facesketch.cli.console import MessageHandler, print_message, with_flags
from facesketch.errors import FacesketchError, SettingsError, describe_unexpected

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "Start here": [starting.demo, starting.serve],
    "Draw": [drawing.sketch, drawing.photo, training.train, drawing.align],
    "Search": [
        *(enrolling.enroll, searching.search, searching.log, searching.export),
        training.fit_matcher,
    ],
    "Work on a case": [
        *(casework.cases, casework.case, casework.shortlist, casework.review),
        *(casework.report, casework.save_sketch),
    ],
    "Look after a gallery": [
        *(people.list_, people.show_, people.held, people.accept),
        *(people.update, people.move, people.merge, people.remove),
        *(
            maintenance.history,
            maintenance.backup,
            maintenance.check,
            maintenance.reenroll,
            maintenance.reindex,
        ),
    ],
    "Research": [research.data, research.compare, research.evaluate],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(command.__name__.strip("_").replace("_", "-"), rich_help_panel=panel)(command)


def _version(wanted: bool) -> None:
    if wanted:
        import facesketch

        print(facesketch.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn face photos into sketches and sketches into photos, and search photos by sketch."""


def main(arguments: list[str] | None = None) -> None:
    logger = logging.getLogger("facesketch")
    logger.setLevel(logging.INFO)
    logger.handlers[:] = [MessageHandler()]
    # The readers warn of flaws that do no harm, and of those for which we have our own message.
    warnings.filterwarnings("ignore", module=r"(PIL|openpyxl|pillow_heif)\b")
    try:
        app(arguments, prog_name="facesketch")
    except FacesketchError as error:
        print_message(f"error: {with_flags(error)}")
        sys.exit(2 if isinstance(error, SettingsError) else 1)
    except OSError as error:
        print_message(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
        sys.exit(1)
    except UnicodeEncodeError as error:
        print_message(f"error: {describe_unexpected(error)}")
        sys.exit(2)
    except Exception as error:
        if os.environ.get("FACESKETCH_TRACEBACK"):
            raise
        print_message(
            f"error: {describe_unexpected(error)}; set FACESKETCH_TRACEBACK=1 to see where it arose"
        )
        sys.exit(1)
