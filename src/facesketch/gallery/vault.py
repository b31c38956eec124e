"""Vaults, the append-only tables that hold all personal data, and are erased by overwriting.

When SQLite moves a row between pages it can leave a copy behind, which `secure_delete` does not
reach and which only rewriting the whole file removes. Rows that are appended in order, and that
never change size, are never moved. So a vault's row has one copy, and zeros written over it erase
it, however large the gallery is.

Nothing may update or delete a vault's row, or build an index on its content.
"""

import hashlib
import json
from dataclasses import dataclass
from sqlite3 import Connection, DatabaseError
from typing import Any

from facesketch.files import printable


def overwrite(db: Connection, table: str, column: str, row: int) -> None:
    """Put zeros in place of one blob."""
    with db.blobopen(table, column, row) as blob:
        blob.write(bytes(len(blob)))


def salted_hash(db: Connection, thing: str | bytes, kind: str = "id") -> bytes:
    """What an ordinary table holds in place of some text, or of a file's hash.

    The same text has a different hash for each `kind`, and in each gallery.
    """
    (salt,) = db.execute("SELECT value FROM state WHERE name = 'salt'").fetchone()
    content = f"{kind} {printable(thing)}".encode() if isinstance(thing, str) else thing
    return hashlib.blake2b(content, digest_size=16, key=salt).digest()


def decoded(content: bytes | None) -> dict[str, Any]:
    """The JSON record in an entry's content, which is empty if that is missing or was erased."""
    try:
        return dict(json.loads(content.decode())) if content and content[0] else {}
    except (ValueError, TypeError) as error:
        raise DatabaseError("a record is garbled") from error


@dataclass(frozen=True)
class Vault:
    """A table of numbered entries, each of which belongs to an owner, such as a person or a photo.

    An entry's content is bytes. A record is content that is a JSON object. An owner's latest entry
    is the current one, and earlier ones stay for the searches that showed them. Content never
    begins with a zero byte, so that an erased entry can be recognised.
    """

    table: str

    def definition(self) -> list[str]:
        return [
            f"CREATE TABLE {self.table} "
            "(entry INTEGER PRIMARY KEY, owner INTEGER NOT NULL, content BLOB NOT NULL)",
            f"CREATE INDEX {self.table}_by_owner ON {self.table} (owner)",
        ]

    def add(self, db: Connection, owner: int, content: bytes | dict[str, Any]) -> int:
        if isinstance(content, dict):
            text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
            content = text.encode(errors="replace")
        insert = f"INSERT INTO {self.table} VALUES (NULL, ?, ?)"
        return int(db.execute(insert, (owner, content)).lastrowid or 0)

    def replace(self, db: Connection, owner: int, content: bytes | dict[str, Any]) -> None:
        """Add an entry and erase the owner's last one, for content whose history nobody needs."""
        if content != self.content(db, owner):
            if entry := self.latest_entry(db, owner):
                self.erase_entry(db, entry)
            self.add(db, owner, content)

    def latest_entry(self, db: Connection, owner: int) -> int:
        select = f"SELECT max(entry) FROM {self.table} WHERE owner = ?"
        return db.execute(select, [owner]).fetchone()[0] or 0

    def content(self, db: Connection, owner: int) -> bytes | None:
        select = f"SELECT content FROM {self.table} WHERE owner = ? ORDER BY entry DESC LIMIT 1"
        row = db.execute(select, [owner]).fetchone()
        return row[0] if row and row[0] and row[0][0] else None

    def record(self, db: Connection, owner: int) -> dict[str, Any]:
        return decoded(self.content(db, owner))

    def content_at(self, db: Connection, entry: int | None) -> bytes:
        row = db.execute(f"SELECT content FROM {self.table} WHERE entry = ?", [entry]).fetchone()
        return row[0] if row else b""

    def record_at(self, db: Connection, entry: int | None) -> dict[str, Any]:
        return decoded(self.content_at(db, entry))

    def amend(self, db: Connection, owner: int, **changes: Any) -> None:
        """Add a version of the owner's record with these changes, if they change anything."""
        record = self.record(db, owner)
        if record | changes != record:
            self.add(db, owner, record | changes)

    def records_by_entry(self, db: Connection, owner: int) -> dict[int, dict[str, Any]]:
        rows = db.execute(f"SELECT entry, content FROM {self.table} WHERE owner = ?", [owner])
        return {entry: record for entry, content in rows if (record := decoded(content))}

    def all_records(self, db: Connection, owner: int) -> list[dict[str, Any]]:
        return list(self.records_by_entry(db, owner).values())

    def erase_entry(self, db: Connection, entry: int) -> None:
        overwrite(db, self.table, "content", entry)

    def erase(self, db: Connection, owner: int) -> None:
        entries = db.execute(f"SELECT entry FROM {self.table} WHERE owner = ?", [owner])
        for (entry,) in entries.fetchall():
            self.erase_entry(db, entry)


# Each kind of content has a table of its own, so that a scan of the small ones stays short.
VAULTS = [
    PERSON_RECORDS := Vault("person_records"),
    PERSON_IDS := Vault("person_ids"),
    PERSON_WORDS := Vault("person_words"),
    BOOKING_RECORDS := Vault("booking_records"),
    PHOTO_RECORDS := Vault("photo_records"),
    PICTURES := Vault("pictures"),
    COLUMN_VALUES := Vault("column_values"),
    EVENT_RECORDS := Vault("event_records"),
    SEARCH_FILTERS := Vault("search_filters"),
    QUERY_RECORDS := Vault("query_records"),
    QUERY_FRAMES := Vault("query_frames"),
    QUERY_FILES := Vault("query_files"),
    QUERY_VECTORS := Vault("query_vectors"),
    CANVASES := Vault("canvases"),
    DELTAS := Vault("deltas"),
    NOTES := Vault("notes"),
]
