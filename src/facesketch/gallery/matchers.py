"""Which matcher a gallery uses, and describing its photos again when that changes."""

import logging
from functools import partial
from sqlite3 import Connection

from facesketch.errors import GalleryError
from facesketch.execution.executor import Executor, Threads
from facesketch.gallery import index_file
from facesketch.gallery.crops import StoredPicture, as_stored
from facesketch.gallery.database import Database
from facesketch.gallery.history import Author
from facesketch.gallery.people import FACE
from facesketch.gallery.schema import VECTOR_TABLE, bump, set_state, state
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.matchers import builtin_matcher, matcher_from_bytes, successor

logger = logging.getLogger("facesketch")
_BATCH = 512  # photos between commits, and so the most work that a kill can lose


class GalleryMatcher:
    """Keeps track of a gallery's matcher, so that vectors of two matchers are never compared.

    `wanted` is the matcher that the user named, if any.
    """

    def __init__(self, database: Database, wanted: Matcher | None) -> None:
        self._database = database
        self._wanted = self._known = wanted and wanted.fitted(self._stored_if_any)

    def expected(self, db: Connection) -> Matcher:
        """The matcher that the gallery should use now, even if its vectors are an earlier one's."""
        identity = state(db, "matcher")
        if identity is None or not db.execute("SELECT 1 FROM photos").fetchone():
            return self._wanted or builtin_matcher()
        matcher = self._known
        if not (matcher and matcher.identity == identity):
            matcher = builtin_matcher() if state(db, "builtin") else self._stored(db)
        if self._wanted and self._wanted.identity != matcher.identity:
            raise GalleryError(
                f"{self._database.folder} was enrolled with another matcher, and two are never "
                "mixed; name none to use its own, or change it with reenroll"
            )
        self._known = matcher
        return matcher

    def _stored(self, db: Connection) -> Matcher:
        if not (row := db.execute("SELECT file FROM matcher").fetchone()):
            raise GalleryError("damaged (no matcher); restore a backup", self._database.path)
        return successor(matcher_from_bytes(row[0], f"the matcher in {self._database.folder}"))

    def _stored_if_any(self) -> Matcher | None:
        with self._database.reading() as db:
            return self._stored(db) if db.execute("SELECT 1 FROM matcher").fetchone() else None

    def ready(self, executor: Executor | None = None) -> Matcher:
        """The expected matcher, after making the vectors again if they are an earlier one's."""
        with self._database.reading() as db:
            matcher = self.expected(db)
            outdated = state(db, "matcher") not in (None, matcher.identity)
            outdated = outdated and bool(db.execute("SELECT 1 FROM photos").fetchone())
        if outdated:
            logger.info(
                "%s was enrolled by an earlier release, so its photos are being described again. "
                "If this is interrupted, it carries on next time.",
                self._database.folder,
            )
            self.change(matcher, executor or Threads(), Author(reason="a newer release"))
        return matcher

    def change(self, matcher: Matcher, executor: Executor, author: Author) -> None:
        """Describe every stored face again, and then swap all the vectors at once.

        The new vectors wait in a table of their own, so that a rerun carries on.
        """
        matcher = matcher.fitted()  # before any transaction, since it can take seconds
        with self._database.writing() as db:
            if state(db, "staging") != matcher.identity:
                db.execute("DELETE FROM staged_vectors")
                set_state(db, "staging", matcher.identity)
        while True:
            with self._database.writing() as db:
                if state(db, "staging") != matcher.identity:
                    check_unchanged(db, matcher)  # another program may have finished the same work
                    break
                if not (photos := _photos_to_stage(db)):
                    self._swap(db, matcher)
                    author.record(db, "reenrolled")
                    break
            self._describe(matcher, photos, executor)
        self._known, self._wanted = matcher, self._wanted and matcher

    def _describe(self, matcher: Matcher, photos: list[int], executor: Executor) -> None:
        def read(photo: int) -> StoredPicture | None:
            with self._database.reading() as db:
                return StoredPicture.read(db, photo)

        batch: list[tuple[int, bytes | None]] = []
        work = partial(_vector, matcher)
        try:
            for photo, vector in executor.attempt(work, photos, "Describing the photos", read):
                if isinstance(vector, Exception):
                    raise GalleryError(f"photo {photo} of the gallery: {vector}; remove it")
                batch.append((photo, vector))
                if len(batch) >= _BATCH:
                    self._stage(matcher, batch)
        finally:
            self._stage(matcher, batch)

    def _stage(self, matcher: Matcher, batch: list[tuple[int, bytes | None]]) -> None:
        """Store a batch of new vectors, and empty the batch. Photos that are gone are skipped.

        Rows are only appended, as in a vault, so that a removal can overwrite the one copy.
        """
        with self._database.writing() as db:
            if state(db, "staging") == matcher.identity:
                last = _last_staged(db)
                db.executemany(
                    "INSERT INTO staged_vectors SELECT number, ?2 FROM photos WHERE number = ?1",
                    [(photo, vector) for photo, vector in batch if photo > last],
                )
        batch.clear()

    def _swap(self, db: Connection, matcher: Matcher) -> None:
        db.execute("DROP TABLE vectors")
        db.execute("ALTER TABLE staged_vectors RENAME TO vectors")
        db.execute(VECTOR_TABLE.format("staged_vectors"))
        _store_matcher(db, matcher)
        (self._database.folder / index_file.FILE).unlink(missing_ok=True)


def adopt(db: Connection, matcher: Matcher) -> None:
    """Check the matcher before photos are added. A gallery with none takes any matcher."""
    if state(db, "matcher") != matcher.identity:
        if db.execute("SELECT 1 FROM photos").fetchone():
            check_unchanged(db, matcher)
        for table in ("vectors", "staged_vectors"):
            db.execute(f"DELETE FROM {table}")
        _store_matcher(db, matcher)


def check_unchanged(db: Connection, matcher: Matcher) -> None:
    if state(db, "matcher") != matcher.identity:
        raise GalleryError("the gallery's matcher changed meanwhile; try again")


def _store_matcher(db: Connection, matcher: Matcher) -> None:
    """Make this the gallery's matcher. The built-in one is not copied: each release has its own."""
    builtin = matcher.identity == builtin_matcher().identity
    db.execute("DELETE FROM matcher")
    if not builtin:
        db.execute("INSERT INTO matcher VALUES (?)", [matcher.content])
    values = {"matcher": matcher.identity, "builtin": builtin, "staging": None, "indexed": 0}
    for name, value in values.items():
        set_state(db, name, value)
    bump(db, "epoch", "revision")


def _last_staged(db: Connection) -> int:
    return db.execute("SELECT max(photo) FROM staged_vectors").fetchone()[0] or 0


def _photos_to_stage(db: Connection) -> list[int]:
    select = "SELECT number FROM photos WHERE number > ? AND kind = ? ORDER BY number"
    return [photo for (photo,) in db.execute(select, (_last_staged(db), FACE))]


def _vector(matcher: Matcher, picture: StoredPicture | None) -> bytes | None:
    return as_stored(matcher.embed(picture.face(), drawn=False)) if picture else None
