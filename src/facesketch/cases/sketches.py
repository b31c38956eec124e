"""A sketch's versions, and the picture of each.

A version is a file, or an edit made in a sitting. The first sitting stores the file's face as a
grey canvas, and each edit is stored as the rectangle of pixels by which it differs from the version
before. So every version comes back exactly as the witness saw it, whatever drew the strokes. An
undo or a redo is a version too, and stores no pixels.
"""

import struct
import zlib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection, DatabaseError

import cv2
import numpy as np

from facesketch.errors import NotFoundError
from facesketch.faces.face import Face
from facesketch.faces.frame import EYES, Transform
from facesketch.gallery import lineage, log
from facesketch.gallery.lineage import CANVAS_SCALE, CANVAS_SHAPE
from facesketch.gallery.searching import Probe, hidden_pixels
from facesketch.gallery.vault import CANVASES, DELTAS, QUERY_RECORDS
from facesketch.inputs.images import Encoded, open_pages, read_image, to_rgb

EDIT, UNDO, REDO = "edit", "undo", "redo"
_CANVAS_EYES = Transform.resize(CANVAS_SCALE)(EYES)
_LEFT_OUT_TINT = np.array([183, 121, 31])
_BOX = struct.Struct("<c4H")  # a letter, as a vault's content needs; left, top, width and height
# The last pictures that were edited, by their marks, so that a stroke need not replay a sitting.
_recent: deque[tuple[bytes, np.ndarray]] = deque(maxlen=8)


@dataclass(frozen=True)
class Version:
    """One state of a sketch.

    sketch, number: the sketch's number, and this version's. The original is version 0.
    action: "original"; "file" for an edit that came as a file; or "edit", "undo" or "redo".
    after_showing: whether it was made after candidates had been shown.
    sitting: the number in the log of the sitting in which it was made, or None.
    source: the number of the search that holds the file which it starts from.
    delta: where the gallery stores the pixels that an edit changed, or None.
    """

    sketch: int
    number: int
    action: str
    time: str
    operator: str
    after_showing: bool
    sitting: int | None
    source: int
    delta: int | None

    @property
    def is_file(self) -> bool:
        """Whether this version came as a file, and was not made in a sitting."""
        return self.sitting is None


@dataclass(frozen=True)
class Sketch:
    """A sketch and its history.

    number: that of its first search.
    names: the names of its original files.
    seen: whether candidates have been shown for it. If so, every further edit is flagged.
    """

    number: int
    names: list[str]
    seen: bool
    versions: list[Version]


def versions_of(db: Connection, sketch: int, first: int = 0) -> list[Version]:
    """A sketch's versions in order, from the number `first` on."""
    rows = db.execute(
        "SELECT number, action, time, operator, after_showing, sitting, source, delta "
        "FROM versions WHERE sketch = ? AND number >= ? ORDER BY number",
        (sketch, first),
    ).fetchall()
    if not rows:
        raise NotFoundError(f"there is no sketch {sketch}; a case lists its sketches' numbers")
    return [
        Version(sketch, number, action, time, operator, bool(flagged), *stored)
        for number, action, time, operator, flagged, *stored in rows
    ]


def history_of(db: Connection, sketch: int, version: int | None) -> list[Version]:
    """The versions that lead to `version`, or to the latest, from the file that it rests on."""
    versions = versions_of(db, sketch)
    if version is not None and not 0 <= version < len(versions):
        raise NotFoundError(f"sketch {sketch} has the versions 0 to {len(versions) - 1}")
    last = versions[-1 if version is None else version]
    return [version for version in versions[: last.number + 1] if version.source == last.source]


def describe(db: Connection, sketch: int) -> Sketch:
    versions = versions_of(db, sketch)
    queries = log.stored_queries(db, versions[0].source)
    names = [log.describe_query(db, query).name for query in queries]
    return Sketch(sketch, names, lineage.seen(db, sketch), versions)


def undo_stacks(history: Sequence[Version]) -> tuple[list[Version], list[Version]]:
    """The edits that are applied after `history`, and those that a redo would bring back."""
    done: list[Version] = []
    undone: list[Version] = []
    for version in history:
        if version.action == EDIT:
            done.append(version)
            undone.clear()
        elif version.action == UNDO:
            undone.append(done.pop())
        elif version.action == REDO:
            done.append(undone.pop())
    return done, undone


def pack_delta(change: np.ndarray) -> bytes:
    """Compress the smallest rectangle of a 750×600 uint8 array that holds all but its zeros."""
    left, top, width, height = cv2.boundingRect(change)
    part = change[top : top + height, left : left + width]
    return _BOX.pack(b"Z", left, top, width, height) + zlib.compress(part.tobytes())


def apply_delta(canvas: np.ndarray, content: bytes, *, backwards: bool = False) -> None:
    """Add a packed delta to a canvas in place, or subtract it. Levels wrap around at 256."""
    try:
        _, left, top, width, height = _BOX.unpack_from(content)
        change = np.frombuffer(zlib.decompress(content[_BOX.size :]), np.uint8)
        part = canvas[top : top + height, left : left + width]
        part += (-change if backwards else change).reshape(height, width)
    except (struct.error, zlib.error, ValueError) as error:
        raise DatabaseError("an edit of a sketch is garbled") from error


def first_query(db: Connection, version: Version) -> int:
    """The query that a version's pixels are stored with. Raises NotFoundError if it is erased."""
    query = log.stored_queries(db, version.source)[0]
    if not QUERY_RECORDS.record(db, query):
        raise NotFoundError(f"sketch {version.sketch} has been removed")
    return query


def picture(db: Connection, history: Sequence[Version]) -> np.ndarray:
    """The canvas after `history`, as a new 750×600 array."""
    last = history[-1]
    query = first_query(db, last)
    select = "SELECT mark FROM versions WHERE sketch = ? AND number = ?"
    (own,) = db.execute(select, (last.sketch, last.number)).fetchone()
    for mark, canvas in list(_recent):
        if mark == own:
            return canvas.copy()
    if not (stored := CANVASES.content(db, query)):
        return _stored_face(db, query).as_sketch(CANVAS_SCALE).copy()
    canvas = np.zeros(CANVAS_SHAPE, np.uint8)
    for content in [
        stored,
        *(DELTAS.content_at(db, version.delta) for version in undo_stacks(history)[0]),
    ]:
        apply_delta(canvas, content)
    return canvas


def tinted(db: Connection, history: Sequence[Version], hide: Sequence[str]) -> np.ndarray:
    """The `picture`, which is in RGB with the regions `hide` tinted if there are any."""
    canvas = picture(db, history)
    if (mask := hidden_pixels(hide, eyes_of(db, first_query(db, history[-1])))) is None:
        return canvas
    canvas, mask = to_rgb(canvas), mask.repeat(CANVAS_SCALE, 0).repeat(CANVAS_SCALE, 1)
    canvas[mask] = (canvas[mask] + _LEFT_OUT_TINT) // 2
    return canvas


def remember(mark: bytes, canvas: np.ndarray) -> None:
    """Cache the picture of a version that has just been made."""
    _recent.append((mark, canvas))


def eyes_of(db: Connection, query: int) -> np.ndarray:
    """The eyes in a query file's pixels. Format 1 did not keep them, so the frame's are used."""
    return np.array(QUERY_RECORDS.record(db, query).get("eyes", EYES))


def _stored_face(db: Connection, query: int) -> Face:
    record = QUERY_RECORDS.record(db, query)
    content = log.query_file(db, query, original="eyes" in record)
    with open_pages(Encoded(record.get("name", log.REMOVED), content or b"")) as pages:
        return Face(pages.read(record.get("page", 1)), eyes_of(db, query), pages.name)


def original_image(db: Connection, query: int) -> np.ndarray | None:
    """The whole picture that a query came in, or None once it is erased."""
    if not (record := QUERY_RECORDS.record(db, query)):
        return None
    content = log.query_file(db, query, original=True) or b""
    with open_pages(Encoded(record["name"], content)) as pages:
        if "page" in record or len(pages) == 1:
            return pages.read(record.get("page", 1))
    return read_image(log.query_file(db, query, original=False) or b"")


def probes(db: Connection, history: Sequence[Version]) -> list[Probe]:
    """What to search with for the last version of `history`."""
    last = history[-1]
    found = []
    for query in log.stored_queries(db, last.source):
        if not (kind := log.describe_query(db, query).kind):
            raise NotFoundError(f"sketch {last.sketch} has been removed")
        face = _stored_face(db, query) if last.is_file else Face(picture(db, history), _CANVAS_EYES)
        found.append(Probe(face, kind == "sketch", eyes_of(db, query)))
    return found
