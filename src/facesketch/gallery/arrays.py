"""Long arrays of whole numbers, stored in the database as blocks that are changed in place.

A search needs one number for every photo or person. A million of them take most of a second to read
as rows, but only a few milliseconds as blocks. A number is erased by writing a zero over it.
"""

from dataclasses import dataclass
from sqlite3 import Connection, DatabaseError

import numpy as np

_NUMBER = np.dtype("<u4")
_BLOCK = 1000  # numbers, so that a block fills one page of the database


@dataclass(frozen=True)
class StoredArray:
    """A named array of 32-bit unsigned integers. A position that was never set holds 0."""

    name: str

    def set(self, db: Connection, place: int, value: int) -> None:
        block, offset = divmod(place, _BLOCK)
        select = "SELECT number FROM array_blocks WHERE name = ? AND block = ?"
        if found := db.execute(select, (self.name, block)).fetchone():
            row = found[0]
        else:
            insert = "INSERT INTO array_blocks VALUES (NULL, ?, ?, zeroblob(?))"
            row = db.execute(insert, (self.name, block, _BLOCK * _NUMBER.itemsize)).lastrowid
        with db.blobopen("array_blocks", "content", row) as blob:
            blob.seek(offset * _NUMBER.itemsize)
            blob.write(value.to_bytes(_NUMBER.itemsize, "little"))

    def read(self, db: Connection, table: str) -> np.ndarray:
        """The whole array, indexed by the row numbers of `table`, with one more 0 at its end.

        That last 0 is what `take(..., mode="clip")` gives for a row that is newer than the array.
        """
        length = last_number(db, table) + 2
        values = np.zeros((length // _BLOCK + 1, _BLOCK), _NUMBER)
        select = "SELECT block, content FROM array_blocks WHERE name = ?"
        try:
            for block, content in db.execute(select, [self.name]):
                values[block] = np.frombuffer(content, _NUMBER)
        except (IndexError, TypeError, ValueError) as error:
            raise DatabaseError(f"its array of {self.name} is garbled") from error
        return values.ravel()[:length]


def values_at(db: Connection, place: int) -> dict[str, int]:
    """What each array holds at one place, by the array's name."""
    block, offset = divmod(place, _BLOCK)
    select = "SELECT name, substr(content, ?, ?) FROM array_blocks WHERE block = ?"
    rows = db.execute(select, (1 + offset * _NUMBER.itemsize, _NUMBER.itemsize, block))
    return {name: int.from_bytes(value, "little") for name, value in rows}


def last_number(db: Connection, table: str) -> int:
    """The highest number that a row of `table` has ever had."""
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", [table]).fetchone()
    return int(row[0]) if row else 0


# For each photo, the person whom a search should find by it: 0 if held, attached or gone.
OWNERS = StoredArray("owners")
