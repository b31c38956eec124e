"""Reading CSV, and text with other delimiters, as rows of cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from facesketch.errors import TableError
from facesketch.inputs.limits import MAX_CELLS, MAX_ROWS
from facesketch.inputs.listing import SUFFIXES
from facesketch.inputs.text import decode_text

_DELIMITERS = ",;\t|"
_INCHES = re.compile(r"[\d' .-]*\d\"")


class Delimited:
    """A text, read with one of the delimiters that it might have. Iterating gives its rows."""

    def __init__(self, text: str, delimiter: str, name: str) -> None:
        self._text, self._delimiter, self._name = text, delimiter, name

    def __iter__(self) -> Iterator[list[str]]:
        # With the wrong delimiter, quotes fall in the wrong places, and that is no error.
        with suppress(csv.Error):
            yield from self._reader(self._lines())

    def below(self, header_row: int, columns: list[str]) -> Iterator[list[str]]:
        """The rows after the header. A stray quote would join rows, so it is refused."""
        lines: list[str] = []  # of the row that is being read

        def remembered() -> Iterator[str]:
            for line in self._lines():
                lines.append(line)
                yield line

        first_line = 1
        try:
            for number, row in enumerate(self._reader(remembered()), 1):
                if number > header_row:
                    if len(lines) > 1:
                        self._check_quotes(lines, len(columns))
                    yield row
                first_line += len(lines)
                lines.clear()
        except csv.Error as error:
            raise TableError(
                f"a quote on line {first_line} is never closed, or is closed only "
                "in a later row; remove it, or put quotes around the whole cell",
                self._name,
            ) from error

    def _lines(self) -> Iterator[str]:
        for line in re.finditer(r"[^\r\n]*(?:\r\r?\n|\r|\n|$)", self._text):
            yield line[0]
        yield "\n"  # so that a quote left open in the last row runs on, as any other would

    def _reader(self, lines: Iterator[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=strict)

    def _check_quotes(self, lines: list[str], width: int) -> None:
        """Raise csv.Error unless these lines are one row, with a cell of several lines."""
        list(self._reader(iter(lines), strict=True))
        # An inch mark, as in 5'10", closes a stray quote as neatly as a real closing quote does.
        first, *later = (line.strip().split(self._delimiter) for line in lines)
        for cells in later:
            if len(cells) >= max(width - 1, 2) and any(map(_are_alike, first, cells, strict=False)):
                raise csv.Error
            if len(first) == len(cells) == width and any(map(_INCHES.fullmatch, cells)):
                raise csv.Error


def _are_alike(first: str, second: str) -> bool:
    """Whether two cells look like two rows' values in a column of file names or of numbers."""
    first, second = (cell.strip('" ').lower() for cell in (first, second))
    if first.isdecimal() and second.isdecimal():
        return len(first) == len(second)
    return {PurePosixPath(cell).suffix for cell in (first, second)} <= SUFFIXES


def readings(content: bytes, name: str) -> list[Delimited]:
    """One way to read the file for each delimiter that occurs in it."""
    text = decode_text(content)
    if text is None:
        raise TableError(
            "not UTF-8, UTF-16 or Windows-1252 text; save it as CSV UTF-8 or as .xlsx", name
        )
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise TableError(f"over {MAX_ROWS:,} rows or lines; split the table", name)
    counts = {delimiter: text.count(delimiter) for delimiter in _DELIMITERS}
    if max(counts.values()) > MAX_CELLS:
        raise TableError(f"over {MAX_CELLS:,} cells; split the table", name)
    return [Delimited(text, delimiter, name) for delimiter, count in counts.items() if count]
