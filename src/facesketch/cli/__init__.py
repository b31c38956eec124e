"""The command line. Commands import the library when they run, so that `--help` is instant."""

import atexit
import gc
import logging
import os
import sys
import threading
import warnings
from importlib import import_module
from typing import Annotated

import typer

from facesketch.cli.console import MessageHandler, print_message, with_flags
from facesketch.errors import FacesketchError, SettingsError, describe_unexpected

# The panels of `--help`, with the module and the function of each command.
_PANELS = {
    "Start here": "starting.demo starting.serve",
    "Draw": "drawing.sketch drawing.photo training.train drawing.align",
    "Search": "enrolling.enroll searching.search searching.log searching.export "
    "training.fit_matcher",
    "Work on a case": "casework.cases casework.case casework.shortlist casework.review "
    "casework.report casework.save_sketch",
    "Look after a gallery": "people.list_ people.show_ people.held people.accept people.update "
    "people.move people.merge people.remove maintenance.history maintenance.backup "
    "maintenance.check maintenance.reenroll maintenance.reindex",
    "Research": "research.data research.compare research.evaluate",
}
_STARTING_SECONDS = 1.5


def build_app(wanted: str | None = None) -> typer.Typer:
    """The command line. If `wanted` names a command it holds only that one, and starts sooner."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    commands = {
        function.strip("_").replace("_", "-"): (panel, module, function)
        for panel, places in _PANELS.items()
        for module, function in (place.split(".") for place in places.split())
    }
    for name in [wanted] if wanted in commands else commands:
        panel, module, function = commands[name]
        command = getattr(import_module(f"{__name__}.{module}"), function)
        app.command(name, rich_help_panel=panel)(command)
    return app


def _version(wanted: bool) -> None:
    if wanted:
        import facesketch

        print(facesketch.__version__)
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn face photos into sketches and sketches into photos, and search photos by sketch."""


def _spare_the_collector() -> None:
    """Keep the garbage collector from walking the libraries' objects at the start and the exit.

    It would find nothing to free, and take over a tenth of a short command's time.
    """
    gc.disable()
    timer = threading.Timer(_STARTING_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Without `arguments` this is the whole program, and takes the process's own."""
    if arguments is None:
        _spare_the_collector()
    logger = logging.getLogger("facesketch")
    logger.setLevel(logging.INFO)
    logger.handlers[:] = [MessageHandler()]
    # The readers warn of flaws that do no harm, and of those for which we have our own message.
    warnings.filterwarnings("ignore", module=r"(PIL|openpyxl|pillow_heif)\b")
    app = build_app(*(sys.argv[1:] if arguments is None else arguments)[:1])
    try:
        # Given no arguments, Typer reads them itself, and on Windows expands their wildcards.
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
