"""Matching a table's rows to files, which gives each file its person, booking and details."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from facesketch.errors import Message, Remedy, TableError
from facesketch.faces.pairing import FileFinder
from facesketch.files import PathLike
from facesketch.gallery import folders
from facesketch.gallery.dates import birth_date, day_comes_first, readings
from facesketch.gallery.details import (
    BIRTH,
    SEVERAL,
    Details,
    combined,
    detail_name,
    is_unknown,
    words,
)
from facesketch.inputs.images import Encoded
from facesketch.inputs.listing import fold
from facesketch.inputs.tables import Table, read_table

FILE_COLUMNS = ("file", "filename", "file name", "path", "photo", "image", "mugshot", "source")
# In order of preference. They are matched against a header's words, with # read as "no".
_NUMBER = "( ?(id|no|nr|num|number))"
_PERSON_COLUMNS = (
    "person",
    "person id",
    "id",
    "subject id",
    rf"(person|subject|offender|inmate|state|fbi|id){_NUMBER}|(sid|mni|ucn){_NUMBER}?",
)
_BOOKING_COLUMNS = (rf"booking{_NUMBER}?|(book|bkg|arrest|custody){_NUMBER}",)
_VIEW_COLUMNS = (r"view|pose|(photo|image) type",)
# What a spreadsheet leaves of a long number, or of a formula that failed.
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+|\d[.,]\d+E\d+", re.IGNORECASE)
_SPREADSHEET_DIGITS = 15
_NO_ID = re.compile(r"0+|9{4,}|-1|#[a-z/0]+[!?]", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    """What a table says of one file. `view` is "face", or what an attachment shows."""

    person: str | None
    booking: str | None
    details: Details
    view: str | None = None


@dataclass
class Matched:
    """The result of matching a table to some files.

    claims: each file's rows, one for each person and booking that the table gives it.
    unmatched: notes on rows that have no file, and on files that have no row.
    refused: messages about rows and values that could not be used.
    withheld: the files that must not be enrolled, since their row cannot be trusted, and why.
    numbered: the IDs are 1, 2, 3 and so on, so they may be row numbers that every table reuses.
    """

    claims: dict[Path, list[Row]] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    withheld: dict[Path, str] = field(default_factory=dict)
    numbered: bool = False


@dataclass(frozen=True)
class Metadata:
    """A CSV or xlsx table with a row for each photo, and how to read it.

    Give one to `Gallery.enroll` when the table's columns or dates need explaining.

    table: the table's path.
    file_column, person_column, booking_column: the headers of the columns that hold the file's
    name, the person's ID and the booking's name. By default the usual headers are looked for.
    dates: "dmy" or "mdy", which says how to read a birth date such as 01/02/1990.
    """

    table: PathLike | Encoded
    file_column: str | None = None
    person_column: str | None = None
    dates: str | None = None
    booking_column: str | None = None

    def match(self, files: Sequence[Path]) -> Matched:
        """Read the table, and find the rows that belong to each of `files`."""
        names = [self.file_column] if self.file_column else FILE_COLUMNS
        table = read_table(self.table, names)
        file_column, matched = table.find(names) or "", Matched(refused=list(table.refused))
        rows = self._rows(table, file_column, matched)
        written = {number: row.get(file_column, "") for number, row in table.rows.items()}
        long_ids = _rounded_ids(rows.values())
        for number, file in self._files(table.name, written, files, matched).items():
            row = rows[number]
            ids = (person_id for person_id in (row.person, row.booking) if person_id)
            if bad := next(
                (
                    person_id
                    for person_id in ids
                    if _ROUNDED.fullmatch(person_id) or person_id in long_ids
                ),
                "",
            ):
                matched.withheld[file] = (
                    f"{table.name}, row {number}: a spreadsheet rounded the ID to {bad}, which "
                    "other people may share; export the table again with that column as text"
                )
            else:
                _claim(matched.claims.setdefault(file, []), row)
        matched.unmatched += [
            f"{file}: in no row of {table.name}, so it has no details"
            for file in files
            if file not in matched.claims and file not in matched.withheld
        ]
        return matched

    def _rows(self, table: Table, file_column: str, matched: Matched) -> dict[int, Row]:
        booking_column = _column(table, self.booking_column, _BOOKING_COLUMNS)
        person_column = _column(table, self.person_column, _PERSON_COLUMNS)
        person_column = person_column or _subject_column(table, matched)
        if not _values_unlike_ids(table, booking_column):
            person_column = person_column or booking_column
        elif not (person_column or self.booking_column):
            booking_column = ""  # with no IDs, rows that share a booking would be one person
        view_column = _column(table, None, _VIEW_COLUMNS)
        views = {
            number: folders.view_named(row.get(view_column, ""), in_table=True)
            for number, row in table.rows.items()
        }
        used = {file_column, person_column, any(views.values()) and view_column}
        details = self._details(
            table, [column for column in table.columns if column not in used], matched
        )
        ids = [row[person_column] for row in table.rows.values() if person_column in row]
        matched.numbered = _look_like_row_numbers(ids)
        return {
            number: Row(
                _id(row.get(person_column, "")),
                _id(row.get(booking_column, "")),
                details[number],
                views[number],
            )
            for number, row in table.rows.items()
        }

    def _details(self, table: Table, columns: list[str], matched: Matched) -> dict[int, Details]:
        names: dict[str, str] = {}
        for column in columns:
            names[column] = detail_name(column, [*table.columns, *names.values()])
        rows = {
            number: {names[column]: value for column, value in row.items() if column in names}
            for number, row in table.rows.items()
        }
        dates = (row.get(BIRTH, "") for row in rows.values())
        day_first = day_comes_first(dates, self.dates, table.name)
        for number, row in rows.items():
            store_birth_date(row, day_first, f"{table.name}, row {number}", matched.refused)
        return rows

    def _files(
        self, name: str, written: dict[int, str], files: Sequence[Path], matched: Matched
    ) -> dict[int, Path]:
        """The file of each row that clearly names one."""
        find, found = FileFinder(files), {}
        beside = None if isinstance(self.table, Encoded) else Path(self.table).parent
        claimants: dict[Path, dict[int, int]] = defaultdict(dict)
        for number, text in written.items():
            where, candidates = f"{name}, row {number}", find(text)
            if not candidates:
                matched.unmatched.append(f"{where}: no file matches {text!r}")
            elif len(candidates) > 1:
                listed = ", ".join(map(str, candidates[:3]))
                matched.refused.append(f"{where}: {text!r} could be {listed}; add its folder")
            elif (shared := _folders_shared(text, candidates[0], beside)) is None:
                matched.unmatched.append(
                    f"{where}: no file matches {text!r}. {candidates[0]} is in another folder; "
                    "if it is the same photo, leave the folders out of the table"
                )
            else:
                claimants[candidates[0]][number] = shared
        for file, shares in claimants.items():
            most = max(shares.values())
            best = [number for number, shared in shares.items() if shared == most]
            places = {PurePosixPath(fold(written[number])).parent for number in best}
            for number in shares:
                if number in best and len(places) == 1:
                    found[number] = file
                else:
                    problem = f"{name}, row {number}: no file clearly matches {written[number]!r}"
                    matched.unmatched.append(problem)
        return dict(sorted(found.items()))


def store_birth_date(details: Details, day_first: bool, where: str, refused: list[str]) -> None:
    """Put the birth date into its stored form, or leave it out and add the reason to `refused`."""
    dates = []
    for written in details.pop(BIRTH, "").split(SEVERAL):
        try:
            dates += [] if is_unknown(written) else [birth_date(written, day_first)]
        except ValueError:
            refused.append(
                f"{where}: the birth date {written!r} is unclear, impossible or in the future, "
                "and was left blank; write it as YYYY-MM-DD"
            )
    if dates:
        details[BIRTH] = SEVERAL.join(dates)


def _column(table: Table, named: str | None, usual: Sequence[str]) -> str:
    """The column that the user `named`, or the first with a `usual` name, or else blank."""
    if named:
        if found := table.find([named]):
            return found
        raise TableError(f"no column {named!r}; it has {', '.join(table.columns)}", table.name)
    headers = {column: " ".join(words(column.replace("#", " no"))) for column in table.columns}
    return next(
        (c for pattern in usual for c, name in headers.items() if re.fullmatch(pattern, name)), ""
    )


def _values_unlike_ids(table: Table, column: str) -> list[str]:
    """A column's values that are words or dates, which strangers would share."""
    values = (row[column] for row in table.rows.values() if _id(row.get(column, "")))
    dated = re.compile(r"\d+([./-])\d+\1\d+")
    return [
        value
        for value in values
        if not re.fullmatch(r"\S*\d\S*", value) or (dated.fullmatch(value) and readings(value))
    ]


def _subject_column(table: Table, matched: Matched) -> str:
    """The column called subject if it holds IDs, and blank if it holds anything else."""
    if not (others := _values_unlike_ids(table, "subject")):
        return table.find(["subject"]) or ""
    cause = f"its subject column holds {others[0]!r}, so it was taken as a detail"
    matched.unmatched.append(Message(cause, table.name, Remedy.SUBJECT_IS_ID))
    return ""


def _id(cell: str) -> str | None:
    """The ID in a cell, or None for a placeholder such as "unknown", 0 or #N/A."""
    return None if is_unknown(cell) or _NO_ID.fullmatch(cell) else cell


def _look_like_row_numbers(ids: list[str]) -> bool:
    """Whether IDs run 1, 2, 3 down the rows. They may also start from 0 or from 2."""
    return any(ids == list(map(str, range(first, first + len(ids)))) for first in (0, 1, 2))


def _rounded_ids(rows: Iterable[Row]) -> set[str]:
    """The long IDs, if they all end as a spreadsheet leaves them: with zeros after 15 digits."""
    long = [row.person for row in rows if row.person and re.fullmatch(r"[1-9]\d{15,}", row.person)]
    rounded = not any(person_id[_SPREADSHEET_DIGITS:].strip("0") for person_id in long)
    return set(long) if rounded and len(long) > 1 else set()


def _claim(claims: list[Row], row: Row) -> None:
    """Add a row to a file's rows. Those of one person and booking, as for several charges, join."""
    for place, earlier in enumerate(claims):
        if (earlier.person, earlier.booking) == (row.person, row.booking):
            claims[place] = replace(earlier, details=combined([earlier.details, row.details]))
            return
    claims.append(row)


def _folders_shared(written: str, file: Path, table_folder: Path | None) -> int | None:
    """How many folders a row's path shares with the file of that name, or None if it is another.

    A full path may be from another machine, so only its end can match. But it must not have a
    2019 where the file's has a 2020, or an `anna` where that has a `bob`.
    """
    theirs = [part for part in PurePosixPath(fold(written)).parent.parts if part not in ("/", "..")]
    # The name of an upload is all that is known of its path.
    on_disk = file.is_file()
    ours = [fold(part) for part in (file.absolute() if on_disk else file).parent.parts]
    pairs = list(zip(reversed(theirs), reversed(ours), strict=False))
    shared = next((place for place, (a, b) in enumerate(pairs) if a != b), len(pairs))
    local = table_folder and on_disk and table_folder / written
    if local and local.is_file():
        return shared if local.samefile(file) or filecmp.cmp(local, file, shallow=False) else None
    if shared == len(pairs):
        return shared
    differing = pairs[shared]
    if all(map(folders.is_batch, differing)) and not any(map(folders.is_uninformative, differing)):
        return None
    if any(not folders.is_generic(name) for name, _ in pairs[:shared]):
        return None if all(map(str.isdigit, differing)) else shared
    # Nothing telling is shared, so the row's own path must not tell of another delivery or person.
    telling = next((name for name in reversed(theirs) if not folders.is_uninformative(name)), "")
    numbered = folders.is_batch(telling) or bool(re.search(r"\d", telling))
    return (
        shared
        if folders.is_uninformative(theirs[-1]) and (telling in ours or not numbered)
        else None
    )
