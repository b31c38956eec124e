"""People's details, arranged by column so that filters are fast.

Each distinct value of a column is stored once, as an entry of a vault. An array then gives the
entry of each person's value. So a filter judges a value only once, however many people share it.
"""

from collections.abc import Iterator, Mapping
from sqlite3 import Connection

import numpy as np

from facesketch.gallery.arrays import StoredArray, values_at
from facesketch.gallery.vault import COLUMN_VALUES, salted_hash


def names(db: Connection) -> list[str]:
    """The columns in which somebody has a value."""
    return [name for (name,) in db.execute("SELECT name FROM columns WHERE uses ORDER BY name")]


def values(db: Connection, name: str, after: int = 0) -> Iterator[tuple[int, str]]:
    """A column's distinct values, each with the number of its entry, from `after` that entry on."""
    select = f"SELECT entry, content FROM {COLUMN_VALUES.table} WHERE owner = ? AND entry > ?"
    for entry, content in db.execute(select, (_number(db, name), after)):
        if content and content[0]:
            yield entry, content.decode(errors="replace")


def entries_by_person(db: Connection, name: str) -> np.ndarray:
    """An array that gives, for each person's number, the entry of their value or else 0."""
    return _array(_number(db, name)).read(db, "people")


def of_person(db: Connection, person: int) -> dict[str, str]:
    entries = values_at(db, person)
    return {
        name: COLUMN_VALUES.content_at(db, entry).decode(errors="replace")
        for column, name in db.execute("SELECT number, name FROM columns").fetchall()
        if (entry := entries.get(_array(column).name))
    }


def set_values(db: Connection, person: int, new: Mapping[str, str]) -> None:
    """Give a person these values and no others. A value that nobody has any more is erased."""
    old = of_person(db, person)
    for name in sorted(old.keys() | new.keys()):
        before, after = old.get(name), new.get(name)
        if before == after:
            continue
        db.execute("INSERT OR IGNORE INTO columns (name) VALUES (?)", [name])
        column, change_in_uses = _number(db, name), bool(after) - bool(before)
        if before:
            _release(db, column, before)
        _array(column).set(db, person, _acquire(db, column, after) if after else 0)
        db.execute("UPDATE columns SET uses = uses + ? WHERE number = ?", (change_in_uses, column))


def somebody_has(db: Connection, name: str, value: str) -> bool:
    term = _term(db, _number(db, name), value)
    return bool(db.execute("SELECT 1 FROM terms WHERE mark = ?", [term]).fetchone())


def _number(db: Connection, name: str) -> int:
    row = db.execute("SELECT number FROM columns WHERE name = ?", [name]).fetchone()
    return row[0] if row else 0


def _array(column: int) -> StoredArray:
    return StoredArray(f"column {column}")


def _term(db: Connection, column: int, value: str) -> bytes:
    return salted_hash(db, value, f"column {column}")


def _acquire(db: Connection, column: int, value: str) -> int:
    """Count one more use of a value, store it if it is new, and return its entry."""
    term = _term(db, column, value)
    if row := db.execute("SELECT entry FROM terms WHERE mark = ?", [term]).fetchone():
        db.execute("UPDATE terms SET uses = uses + 1 WHERE mark = ?", [term])
        return int(row[0])
    entry = COLUMN_VALUES.add(db, column, value.encode())
    db.execute("INSERT INTO terms VALUES (?, ?, 1)", (term, entry))
    return entry


def _release(db: Connection, column: int, value: str) -> None:
    """Count one use fewer of a value, and erase it if that was the last."""
    term = _term(db, column, value)
    db.execute("UPDATE terms SET uses = uses - 1 WHERE mark = ?", [term])
    if row := db.execute("SELECT entry FROM terms WHERE mark = ? AND NOT uses", [term]).fetchone():
        COLUMN_VALUES.erase_entry(db, row[0])
        db.execute("DELETE FROM terms WHERE mark = ?", [term])
