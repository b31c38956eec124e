"""The visible sheets of an .xlsx workbook, as rows of text."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.utils import range_boundaries

from facesketch.errors import TableError
from facesketch.inputs.limits import MAX_ROWS, MAX_TABLE_BYTES

_FORMULA_OR_MERGE = re.compile(rb"<(\w+:)?(f|mergeCell)[ />]")
_RECALCULATE = re.compile(rb"fullCalcOnLoad=.(1|true)")


class Sheet:
    """One sheet. Iterating gives each row's cells from the first row on, with no row left out."""

    def __init__(self, sheet: Any, name: str, stale: bool) -> None:
        self._sheet, self._name, self._stale = sheet, name, stale
        sheet.reset_dimensions()  # some writers record a wrong size

    def __iter__(self) -> Iterator[list[str]]:
        return ([_text(cell) for cell in row] for row in self._sheet.iter_rows())

    def below(self, header_row: int, columns: list[str]) -> Iterator[list[str]]:
        """The rows after the header. A cell that is merged down a column is in each of its rows."""
        merged_down = self._merged_down(header_row, columns)
        running: dict[int, tuple[int, str]] = {}  # by column: the last row, and the text
        for number, row in enumerate(self, 1):
            for column, last_row in merged_down.get(number, []):
                running[column] = last_row, row[column] if column < len(row) else ""
            running = {column: run for column, run in running.items() if run[0] >= number}
            if running and any(row):
                row += [""] * (len(columns) - len(row))
                for column, (_, text) in running.items():
                    row[column] = text
            if number > header_row:
                yield row

    def _merged_down(self, header_row: int, columns: list[str]) -> dict[int, list[tuple[int, int]]]:
        """For each row at which merged ranges start, their columns and last rows.

        It also raises TableError for a formula that was never calculated. openpyxl reports neither
        unless it holds the whole sheet in memory, so the XML is read directly.
        """
        with self._sheet._get_source() as source:
            xml = source.read()
        if xml.count(b"row>") > MAX_ROWS:
            raise TableError(f"over {MAX_ROWS:,} rows; split the table", self._name)
        merged = defaultdict(list)
        parts = ElementTree.iterparse(io.BytesIO(xml)) if _FORMULA_OR_MERGE.search(xml) else ()
        for _, element in parts:
            tag = element.tag.rpartition("}")[2]
            if tag == "row":
                element.clear()
            elif tag == "mergeCell" or (tag == "c" and self._is_uncomputed(element)):
                place = element.get("ref") or element.get("r") or f"A{header_row + 1}"
                column, row, _, last_row = range_boundaries(place)
                if row <= header_row or column > len(columns) or not columns[column - 1]:
                    continue
                if tag == "c":
                    raise TableError(
                        f"cell {place} holds a formula that was never calculated; "
                        "open the file in a spreadsheet program, and save it again",
                        self._name,
                    )
                merged[row].append((column - 1, last_row))
        return merged

    def _is_uncomputed(self, cell: ElementTree.Element) -> bool:
        """Programs that write formulas without calculating them store no value, or else a 0."""
        if len(cell) == 0 or cell.find("{*}f") is None:
            return False
        value = cell.findtext("{*}v")
        return (not value and cell.get("t") != "str") or (value == "0" and self._stale)


def visible_sheets(content: bytes, name: str) -> list[Sheet]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise TableError("not an .xlsx workbook; save it as .xlsx or as CSV", name)
        # Pictures in the workbook are never unzipped.
        read = (
            member for member in archive.infolist() if not member.filename.startswith("xl/media/")
        )
        if sum(member.file_size for member in read) > MAX_TABLE_BYTES:
            raise TableError(
                f"over {MAX_TABLE_BYTES // 10**6} MB when unzipped; split the table", name
            )
        stale = bool(_RECALCULATE.search(archive.read("xl/workbook.xml")))
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    return [
        Sheet(sheet, name, stale) for sheet in book.worksheets if sheet.sheet_state == "visible"
    ]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":  # an error such as #REF! is nobody's ID
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        # The format 000 is how a sheet shows the number 7 as the ID 007.
        padded = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return str(value)
