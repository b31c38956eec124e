"""Which sketch a query is a version of, and whether candidates had been seen when it was made.

A sketch has the number of its first search. Sketches that come from the same file are related: they
share a salted hash in the table `sketch_marks`. Once candidates have been shown for one of them,
every later edit of any of them is flagged.

A saved sketch carries those hashes and its flag in a text chunk of its PNG file, called its label.
It is also recognised by its pixels, in case another program drops the label.
"""

import hashlib
import io
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from sqlite3 import Connection

import numpy as np
from PIL import Image, PngImagePlugin

from facesketch.faces.face import Face
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.gallery.history import now
from facesketch.gallery.vault import salted_hash

CANVAS_SCALE = 3  # a sketch is edited and saved at this many times the frame's size
CANVAS_SHAPE = HEIGHT * CANVAS_SCALE, WIDTH * CANVAS_SCALE
_KEYWORD = "facesketch sketch"
_LABEL = re.compile(rb"tEXt%b\0(\{[^}]{1,2000}\})" % _KEYWORD.encode())
_MOST_HASHES = 32  # that a saved file carries
# SQL for the sketch :sketch and those that are related to it.
_RELATED = (
    "SELECT :sketch UNION SELECT sketch FROM sketch_marks "
    "WHERE mark IN (SELECT mark FROM sketch_marks WHERE sketch = :sketch)"
)


@dataclass(frozen=True)
class Label:
    """The record that a saved sketch carries in its PNG file.

    marks: the salted hashes that relate it to other sketches, in hexadecimal.
    pixels: the hash of its pixels, which shows whether it has been edited since.
    seen, after_showing: as in `Sketch` and `Version`.
    """

    marks: list[str]
    pixels: str
    seen: bool
    after_showing: bool


@dataclass(frozen=True)
class Origin:
    """What a query's file shows of where it came from.

    digests: the hash of the file, and that of its pixels if it has the size of a saved sketch.
    """

    digests: list[bytes]
    label: Label | None = None

    @classmethod
    def of(cls, face: Face, file: bytes) -> Origin:
        pixels = [pixel_digest(face.grey)] if face.image.shape[:2] == CANVAS_SHAPE else []
        return cls([hashlib.sha256(file).digest(), *pixels], _label_in(file))


def pixel_digest(canvas: np.ndarray) -> bytes:
    return hashlib.sha256(canvas.tobytes()).digest()


def _label_in(file: bytes) -> Label | None:
    if not (file.startswith(b"\x89PNG") and (found := _LABEL.search(file))):
        return None
    try:
        label = Label(**json.loads(found[1]))
        return label if all(map(bytes.fromhex, label.marks)) else None
    except TypeError, ValueError:
        return None


def labelled_png(db: Connection, sketch: int, canvas: np.ndarray, after_showing: bool) -> bytes:
    """A version of a sketch as a file, with its label in a text chunk."""
    select = "SELECT lower(hex(mark)) FROM sketch_marks WHERE sketch = ? ORDER BY rowid LIMIT ?"
    marks = [salted for (salted,) in db.execute(select, (sketch, _MOST_HASHES))]
    label = Label(marks, pixel_digest(canvas).hex(), seen(db, sketch), after_showing)
    chunks, file = PngImagePlugin.PngInfo(), io.BytesIO()
    chunks.add_text(_KEYWORD, json.dumps(asdict(label)))
    Image.fromarray(canvas).save(file, "PNG", pnginfo=chunks, compress_level=1)
    return file.getvalue()


def seen(db: Connection, sketch: int) -> bool:
    """Whether any candidate has been shown for this sketch, or for one that is related to it."""
    select = (
        f"SELECT 1 FROM searches s WHERE sketch IN ({_RELATED}) AND (seen_elsewhere OR "
        "EXISTS (SELECT 1 FROM showings WHERE search = s.number AND photos != '[]'))"
    )
    return bool(db.execute(select, {"sketch": sketch}).fetchone())


def add_hashes(db: Connection, sketch: int, marks: Sequence[bytes]) -> None:
    insert = "INSERT OR IGNORE INTO sketch_marks VALUES (?, ?)"
    db.executemany(insert, [(sketch, salted) for salted in marks])


def inherit(db: Connection, sketch: int, search: int, origin: Origin) -> bool:
    """Relate a sketch to whichever sketches a query file of `search` came from.

    Returns whether that file had been edited after candidates were shown.
    """
    marks, label = [salted_hash(db, digest) for digest in origin.digests], origin.label
    # The earliest version that looks like this tells when the picture came to be.
    earliest = db.execute(
        "SELECT sketch, after_showing FROM versions WHERE mark IN (?, ?) ORDER BY rowid LIMIT 1",
        (marks[0], marks[-1]),
    ).fetchone()
    if earliest:
        theirs = db.execute("SELECT mark FROM sketch_marks WHERE sketch = ?", [earliest[0]])
        add_hashes(db, sketch, [salted for (salted,) in theirs.fetchall()])
    add_hashes(db, sketch, [*map(bytes.fromhex, label.marks if label else []), marks[0]])
    flagged = bool(earliest and earliest[1])
    if not label:
        return flagged
    if label.seen:
        db.execute("UPDATE searches SET seen_elsewhere = 1 WHERE number = ?", [search])
    edited_since = not earliest and label.pixels != origin.digests[-1].hex()
    return flagged or bool(label.after_showing) or (edited_since and seen(db, sketch))


def latest_version(db: Connection, sketch: int) -> int:
    """The number of a sketch's latest version, or -1 if there is no such sketch."""
    select = "SELECT coalesce(max(number), -1) FROM versions WHERE sketch = ?"
    return int(db.execute(select, [sketch]).fetchone()[0])


def add_version(
    db: Connection,
    sketch: int,
    *,
    source: int,
    action: str,
    operator: str,
    after_showing: bool,
    picture_hash: bytes | None,
    time: str | None = None,
    sitting: int | None = None,
    delta: int | None = None,
) -> int:
    """Add a sketch's next version. `source` is the search that holds the file which it rests on."""
    number = latest_version(db, sketch) + 1
    about = source, action, time or now(), operator, after_showing, picture_hash, sitting, delta
    db.execute(f"INSERT INTO versions VALUES (?, ?{', ?' * 8})", (sketch, number, *about))
    return number


def forget(db: Connection, query: int) -> None:
    """Drop the hashes of a query that is being erased, and those of its edits."""
    own = "(SELECT {} FROM queries WHERE number = ?1)"
    search, file = own.format("search"), own.format("file_mark")
    db.execute(f"UPDATE versions SET mark = NULL WHERE source = {search}", [query])
    sketch = f"(SELECT sketch FROM searches WHERE number = {search})"
    db.execute(f"DELETE FROM sketch_marks WHERE sketch = {sketch} AND mark = {file}", [query])
