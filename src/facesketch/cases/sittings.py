"""A sitting: an artist edits a sketch with a witness, and all of it is one entry in the log."""

from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np

from facesketch.cases import sketches
from facesketch.cases.sketches import EDIT, REDO, UNDO, Version
from facesketch.errors import GalleryError, NotFoundError, SettingsError
from facesketch.gallery import lineage, log
from facesketch.gallery.gallery import Gallery
from facesketch.gallery.lineage import CANVAS_SHAPE
from facesketch.gallery.results import SearchResult
from facesketch.gallery.searching import SearchOptions
from facesketch.gallery.vault import CANVASES, DELTAS, salted_hash
from facesketch.inputs.images import ImageLike, read_image, to_grey


@dataclass(frozen=True)
class Progress:
    """The state of a sitting's sketch.

    sketch, version: the sketch's number, and that of its latest version.
    after_showing: whether that version was made after candidates had been shown.
    seen: whether candidates have been shown for the sketch.
    undos, redos: how many edits can be undone, and how many redone.
    """

    sketch: int
    version: int
    after_showing: bool
    seen: bool
    undos: int
    redos: int


def begin(db: Connection, search: int, sketch: int) -> None:
    """Make a logged search the entry of a sitting on the latest version of its sketch."""
    history = sketches.history_of(db, sketch, None)
    if len(log.stored_queries(db, history[-1].source)) > 1:
        raise SettingsError("a sitting edits one sketch, but this search combines several")
    if not CANVASES.content(db, query := sketches.first_query(db, history[-1])):
        CANVASES.add(db, query, sketches.pack_delta(sketches.picture(db, history)))
    db.execute("UPDATE searches SET sitting = 1 WHERE number = ?", [search])


class Sitting:
    """A session in which a sketch is edited with a witness. Get one from `Cases.begin_sitting`.

    Each edit, undo and redo adds a version, which is on disk when the call returns. Each takes
    `after`, the number of the version that the caller last saw. If that is given, the step raises
    `GalleryError` when somebody else has edited the sketch meanwhile, and is safe to repeat when
    its answer was lost.

    number: the sitting's number in the log.
    sketch: the number of its sketch.
    """

    def __init__(self, gallery: Gallery, number: int, operator: str) -> None:
        self.gallery, self.number, self.operator = gallery, number, operator
        with gallery.database.reading() as db:
            entry = log.read_header(db, number)
        if not entry.sitting:
            raise NotFoundError(f"search {number} is not a sitting")
        self.sketch, self._options = (
            entry.sketch,
            SearchOptions.of(entry.top, entry.filters, entry.hidden),
        )

    def picture(self) -> np.ndarray:
        """The latest version, as a 750×600 array of uint8 grey levels."""
        with self.gallery.database.reading() as db:
            return sketches.picture(db, sketches.history_of(db, self.sketch, None))

    def progress(self) -> Progress:
        """The sketch's latest version, and how many steps can be undone and redone."""
        with self.gallery.database.reading() as db:
            return self._progress(db, sketches.history_of(db, self.sketch, None))

    def _progress(self, db: Connection, history: list[Version]) -> Progress:
        last, seen = history[-1], lineage.seen(db, self.sketch)
        sketches.first_query(db, last)  # refuses a sketch that has been removed
        steps = map(len, sketches.undo_stacks(history))
        return Progress(self.sketch, last.number, last.after_showing, seen, *steps)

    def edit(
        self, pixels: ImageLike, at: tuple[int, int] = (0, 0), *, after: int | None = None
    ) -> Progress:
        """Replace the whole picture, or a rectangle of it, with `pixels`.

        Raises `SettingsError` if they do not fit on the 750×600 canvas.

        at: the x and y of the rectangle's top left corner, in pixels.
        """
        patch, (left, top) = to_grey(read_image(pixels)), at
        bottom, right = top + patch.shape[0], left + patch.shape[1]
        if min(at) < 0 or bottom > CANVAS_SHAPE[0] or right > CANVAS_SHAPE[1]:
            raise SettingsError("an edit must lie within {1}×{0} pixels".format(*CANVAS_SHAPE))
        with self.gallery.database.writing() as db:
            history = sketches.history_of(db, self.sketch, None)
            before = sketches.picture(db, history)
            canvas = before.copy()
            canvas[top:bottom, left:right] = patch
            if not np.array_equal(canvas, before):
                self._check_not_stale(history, after)
                query = sketches.first_query(db, history[-1])
                if not CANVASES.content(db, query):  # a file has become the latest version
                    CANVASES.add(db, query, sketches.pack_delta(before))
                delta = DELTAS.add(db, query, sketches.pack_delta(canvas - before))
                history += self._add(db, history[-1], EDIT, canvas, delta)
            elif after is not None and not self._is_repeat(history, after, EDIT):
                self._check_not_stale(history, after)
            return self._progress(db, history)

    def undo(self, *, after: int | None = None) -> Progress:
        """Take back the last edit, even one from an earlier sitting. The edit stays on record."""
        return self._step(UNDO, after)

    def redo(self, *, after: int | None = None) -> Progress:
        """Bring back the edit that was last undone."""
        return self._step(REDO, after)

    def _step(self, action: str, after: int | None) -> Progress:
        with self.gallery.database.writing() as db:
            history = sketches.history_of(db, self.sketch, None)
            if not self._is_repeat(history, after, action):
                self._check_not_stale(history, after)
                if stack := sketches.undo_stacks(history)[action == REDO]:
                    canvas = sketches.picture(db, history)
                    change = DELTAS.content_at(db, stack[-1].delta)
                    sketches.apply_delta(canvas, change, backwards=action == UNDO)
                    history += self._add(db, history[-1], action, canvas, None)
            return self._progress(db, history)

    def _is_repeat(self, history: list[Version], after: int | None, action: str) -> bool:
        """Whether this very step was the last one, so that only its answer can have been lost."""
        last = history[-1]
        return (last.number - 1, last.action, last.sitting) == (after, action, self.number)

    def _check_not_stale(self, history: list[Version], after: int | None) -> None:
        if after not in (None, history[-1].number):
            raise GalleryError(
                f"sketch {self.sketch} was edited elsewhere, and is now at version "
                f"{history[-1].number}; go on from that"
            )

    def _add(
        self, db: Connection, last: Version, action: str, canvas: np.ndarray, delta: int | None
    ) -> list[Version]:
        """Store the next version, and return it as the one item to add to the history."""
        picture_hash = salted_hash(db, lineage.pixel_digest(canvas))
        number = lineage.add_version(
            db,
            self.sketch,
            source=last.source,
            action=action,
            operator=self.operator,
            after_showing=last.after_showing or lineage.seen(db, self.sketch),
            picture_hash=picture_hash,
            sitting=self.number,
            delta=delta,
        )
        sketches.remember(picture_hash, canvas)
        return sketches.versions_of(db, self.sketch, first=number)

    def show(self) -> SearchResult:
        """Search with the latest version, and record that its candidates are being shown.

        The log keeps this ranking in full. Of the sitting's earlier ones it keeps only which photos
        they showed.
        """
        with self.gallery.database.reading() as db:
            history = sketches.history_of(db, self.sketch, None)
            probes = sketches.probes(db, history)
        ranking = self.gallery.rank(probes, self._options)
        with self.gallery.database.writing() as db:
            # If two rankings cross, the earlier version's must not replace the later one's.
            if log.read_header(db, self.number).version > history[-1].number:
                return log.read(db, self.number)
            log.set_ranking(db, self.number, ranking)
            log.set_version(db, self.number, self.sketch, history[-1].number)
            log.mark_shown(db, self.number, self.operator)
            return log.read(db, self.number)
