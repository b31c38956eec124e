"""Reading CSV and xlsx tables. Every cell comes out as text."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Protocol

from facesketch.errors import FacesketchError, TableError
from facesketch.files import PathLike
from facesketch.inputs.delimited import readings
from facesketch.inputs.images import Encoded, name_of
from facesketch.inputs.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_TABLE_BYTES
from facesketch.inputs.listing import SUFFIXES

_HEADER_WITHIN = 50  # rows
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how such files begin


class _Grid(Protocol):
    """A workbook's sheet, or a text as one delimiter divides it."""

    def __iter__(self) -> Iterator[list[str]]: ...

    def below(self, header_row: int, columns: list[str]) -> Iterator[list[str]]: ...


@dataclass(frozen=True)
class _Header:
    grid: _Grid
    row: int
    columns: list[str]
    score: tuple[int, int]  # how much it looks like a header, and not like a title or data


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]  # as `column_name` gives them
    rows: dict[int, dict[str, str]]  # by row number in the file; blank cells are left out
    refused: list[str]  # why each row that is not in `rows` was left out

    def find(self, names: Collection[str]) -> str | None:
        """The first of `names` that is a column."""
        return next((name for name in map(column_name, names) if name in self.columns), None)


def column_name(header: str) -> str:
    """A header in its usual form, in which `Birth_Date` and ` birth date` are the same."""
    return " ".join(re.split(r"[\s_-]+", header.casefold())).strip()


def read_table(source: PathLike | Encoded, keys: Collection[str]) -> Table:
    """Read a CSV or xlsx file, whose header must name one of `keys`. Earlier keys rank higher."""
    if not isinstance(source, Encoded | str | os.PathLike):
        raise TableError(f"a table is given by its path, and not as {type(source).__name__}")
    name, wanted = name_of(source), [column_name(key) for key in keys]
    try:
        for grids in _sheets(source, name):
            headers = [header for grid in grids for header in _possible_headers(grid, wanted)]
            if headers:
                return _table(name, max(headers, key=lambda header: header.score))
    except FacesketchError:
        raise
    except OSError as error:
        raise TableError(error.strerror or str(error), name) from error
    except Exception as error:  # the zip and XML readers raise every kind on a damaged file
        raise TableError(f"damaged table ({error})", name) from error
    raise TableError(
        f"found no header row with two or more columns, one named {' or '.join(keys)} "
        f"(the first {_HEADER_WITHIN} rows are searched, and hidden sheets are not)",
        name,
    )


def _sheets(source: PathLike | Encoded, name: str) -> Sequence[Sequence[_Grid]]:
    """For each sheet, the ways in which it might be divided into cells."""
    if isinstance(source, Encoded):
        content = source.content
    else:
        with Path(source).open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    if not content:
        raise TableError("the file is empty", name)
    if len(content) > MAX_TABLE_BYTES:
        raise TableError(f"over {MAX_TABLE_BYTES // 10**6} MB; split the table", name)
    if content.startswith(_OLD_OFFICE):
        raise TableError(
            "an old .xls workbook, or one with a password; save it as a plain .xlsx", name
        )
    if content.startswith(_ZIP):
        from facesketch.inputs.workbook import visible_sheets

        return [[sheet] for sheet in visible_sheets(content, name)]
    return [readings(content, name)]


def _possible_headers(grid: _Grid, wanted: list[str]) -> Iterable[_Header]:
    """The rows above the data that name a wanted column. One may be a title, such as "Mugshot"."""
    found = False
    for number, row in enumerate(islice(grid, _HEADER_WITHIN), 1):
        cells = _trimmed(row)[: MAX_COLUMNS + 1]
        columns = [column_name(cell) for cell in cells]
        if sum(map(bool, cells)) < 2:
            continue
        ranks = [rank for rank, key in enumerate(wanted) if key in columns]
        if found and any(PurePosixPath(cell.lower()).suffix in SUFFIXES for cell in cells):
            return
        if ranks:
            found = True
            words = sum(bool(re.fullmatch(r"\D+\d?", column)) for column in columns)
            words += not columns[0]  # a column of row numbers often has no name
            yield _Header(
                grid, number, columns + [""] * _trailing_blanks(row, cells), (words, -ranks[0])
            )


def _trailing_blanks(row: list[str], cells: list[str]) -> int:
    """How many blank cells end a header. What is under them is ignored, as a margin's notes."""
    return max(min(len(row), MAX_COLUMNS) - len(cells), 0)


def _trimmed(row: list[str]) -> list[str]:
    """The cells without their padding, up to the last that holds anything."""
    cells = [cell and cell.replace("\0", "").replace("\xa0", " ").strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _table(name: str, header: _Header) -> Table:
    columns = header.columns
    if len(columns) > MAX_COLUMNS:
        raise TableError(f"over {MAX_COLUMNS:,} columns; delete those that aren't needed", name)
    if twice := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise TableError(f"two columns are named {twice[0]!r}; rename one", name)
    table, cells_read = Table(name, [column for column in columns if column], {}, []), 0
    first = columns.index(table.columns[0])
    for number, row in enumerate(header.grid.below(header.row, columns), header.row + 1):
        cells, cells_read = _trimmed(row), cells_read + len(row)
        if (cells and number > MAX_ROWS) or number > 2 * MAX_ROWS or cells_read > MAX_CELLS:
            raise TableError(
                f"over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split the table", name
            )
        # Joined exports repeat their header. One cell is tried first, since that is cheap.
        repeats_header = (
            len(cells) > first
            and column_name(cells[first]) == columns[first]
            and [column_name(cell) for cell in cells if cell] == table.columns
        )
        if len(cells) > len(columns):
            table.refused.append(f"{name}, row {number}: it has more cells than the header")
        elif cells and not repeats_header:
            table.rows[number] = {k: v for k, v in zip(columns, cells, strict=False) if k and v}
    return table
