"""Results go to standard output; progress and messages go to standard error."""

import json
import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facesketch.errors import format_message
from facesketch.execution.progress import watching
from facesketch.files import printable

if TYPE_CHECKING:
    from facesketch.inputs.listing import PassedOver

ListPassedOver = Annotated[
    bool, typer.Option("--list-passed-over", help="Name each file in a folder that isn't taken.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an output's file, whatever made it.")
]

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_FIRST_LINE_SECONDS = 2  # before the first line of progress, so that a short run prints none
_QUIET_SECONDS = 10  # between lines of progress in a log


def escape_controls(text: str) -> str:
    """Write control characters as escapes, so that a name or a cell cannot steer the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], printable(text))


def _as_flag(setting: str, value: str | bool) -> str:
    return f"--{setting.replace('_', '-')}" + ("" if value is True else f" {value}")


def with_flags(problem: object) -> str:
    """An error or a message, with its remedy in the command line's terms."""
    return format_message(problem, lambda remedy: remedy.format_advice(_as_flag))


def print_message(message: str) -> None:
    """Print an error, a warning or a status to standard error."""
    print(escape_controls(with_flags(message)), file=sys.stderr, flush=True)


def print_passed_over(passed_over: Sequence[PassedOver], named: bool) -> None:
    """Count the files that were not taken, and name them if the user asked."""
    from facesketch.inputs.listing import passed_over_summary

    for skipped in passed_over if named else ():
        print_message(str(skipped))
    if passed_over:
        print_message(
            passed_over_summary(passed_over) + ("" if named else " --list-passed-over names them.")
        )


def _for_stdout(text: str) -> str:
    """With control characters, and any that standard output cannot encode, written as escapes."""
    encoding = sys.stdout.encoding or "utf-8"
    return escape_controls(text).encode(encoding, "backslashreplace").decode(encoding)


def print_line(line: str) -> None:
    """Print a line of the result to standard output."""
    print(_for_stdout(line), flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Print a header row and the rows below it. Only a terminal makes long cells wrap."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    # Rich reads markup and emoji codes in a str, but never in a Text.
    header, *body = ([Text(_for_stdout(str(cell))) for cell in row] for row in rows)
    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in body:
        table.add_row(*row)
    console = Console(width=None if sys.stdout.isatty() else sys.maxsize)
    for line in console.render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip())
    sys.stdout.flush()


def format_details(details: dict[str, str]) -> str:
    return "; ".join(f"{name}={value}" for name, value in details.items())


class MessageHandler(logging.Handler):
    """Prints the library's log messages, with their remedies as flags."""

    def emit(self, record: logging.LogRecord) -> None:
        # The library logs a message as the one argument of "%s", which keeps its remedy.
        whole = record.msg == "%s" and isinstance(record.args, tuple) and record.args[0]
        print_message(with_flags(whole or record.getMessage()))


class Failures:
    """Prints and counts the inputs that fail, so that the others can go on."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, problem: object) -> None:
        print_message(f"error: {with_flags(problem)}")
        self.count += 1

    def extend(self, problems: Iterable[object]) -> None:
        for problem in problems:
            self.add(problem)


@contextmanager
def working() -> Iterator[Failures]:
    """Show progress while the block runs, and end with status 1 if any input failed."""
    failures = Failures()
    with _progress_bars() if sys.stderr.isatty() else _progress_lines():
        yield failures
    if failures.count:
        raise typer.Exit(1)


@contextmanager
def _progress_bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bars = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    tasks = {}

    def advance(label: str, done: int, total: int) -> None:
        if label not in tasks and total > 1:
            tasks[label] = bars.add_task(label.replace("[", r"\["), total=total)
        if label in tasks:
            bars.update(tasks[label], completed=done)
            if done == total:
                bars.remove_task(tasks.pop(label))

    with bars, watching(advance):
        yield


@contextmanager
def _progress_lines() -> Iterator[None]:
    due = time.monotonic() + _FIRST_LINE_SECONDS

    def advance(label: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() > due and done < total:
            print_message(f"{label}: {done} of {total}")
            due = time.monotonic() + _QUIET_SECONDS

    with watching(advance):
        yield
