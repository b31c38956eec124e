"""From a query's vector to the best people, with what is worth keeping between searches."""

import json
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import date
from sqlite3 import Connection
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from facesketch.errors import GalleryError
from facesketch.gallery import index as index_file
from facesketch.gallery.database import Database, state
from facesketch.gallery.filters import Filter
from facesketch.gallery.index import Index, Rows, dimensions_of, rows_after

T = TypeVar("T")

_SHORTLIST = 350
_SAMPLE = 1000
_MOST_KEPT = 16


@dataclass(frozen=True)
class Found:
    """The best people's best photos, in order, and what they were chosen from."""

    photos: np.ndarray
    scores: np.ndarray
    searched: int  # photos that passed the filters
    sample: np.ndarray  # the scores of some or all of those


@dataclass(frozen=True)
class _Allowed:
    """The indexed photos that pass some filters."""

    rows: np.ndarray
    bits: np.ndarray | None
    sample: Rows


class Lookup:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = Lock()
        self._index: Index | None = None
        self._index_key = -1, 0, 0  # the epoch, and the file's time and size
        self._matcher: str | None = None
        self._revision: Any = None
        self._recent: list[Rows] = []  # the photos after the index
        self._kept: dict[Hashable, Any] = {}

    def refresh_index(self) -> None:
        """Bring the index file up to date, if enough photos wait outside it."""
        with self._database.reading() as db:
            due = _beyond(db, state(db, "indexed"), index_file.UNINDEXED)
        if due:
            self.make_index()

    def mend_index(self) -> None:
        """Before a search: make the index if the gallery is large, and it is lost or far behind."""
        with self._lock:
            index = self._current_index()
        with self._database.reading() as db:
            due = _beyond(db, index.last if index else 0, 3 * index_file.UNINDEXED)
        if due:
            self.make_index()

    def make_index(self, *, afresh: bool = False) -> None:
        folder = self._database.folder
        with self._database.reading() as db:
            if not _beyond(db, 0, index_file.UNINDEXED):
                (folder / index_file.FILE).unlink(missing_ok=True)
                return
            # Read apart from the one that searches use, since extending changes it.
            current = None if afresh else index_file.load(folder, db)
            epoch, made = state(db, "epoch"), index_file.extended(current, db)
        with self._database.writing() as db:
            # If somebody was removed meanwhile, saving would put their codes back on disk.
            if made and state(db, "epoch") == epoch:
                made.save(folder, db)

    def find(
        self, db: Connection, query: np.ndarray, top: int, filters: tuple[Filter, ...]
    ) -> Found:
        with self._lock:
            index = self._catch_up(db)
            ruled_out = self._keep((filters, date.today()), lambda: self._ruled_out(db, filters))
            key = filters, date.today(), "allowed"
            allowed = index and self._keep(key, lambda: _allowed(db, index, ruled_out))
            recent = list(self._recent)
        # Another thread's view may be newer than this one's.
        newest = db.execute("SELECT coalesce(max(number), 0) FROM photos").fetchone()[0]
        scored = [
            _scored(rows, query, ~_among(rows.people, ruled_out) & (rows.photos <= newest))
            for rows in recent
        ]
        sample = np.concatenate([np.empty(0), *(scores for *_, scores in scored)])
        if not (index and allowed):
            return Found(*_best_people(scored, top), len(sample), sample)

        searched, count = len(sample) + len(allowed.rows), _SHORTLIST + 3 * top
        thinned = sample[:: max(len(allowed.rows) // _SAMPLE, 1)]
        sample = np.concatenate([thinned, allowed.sample.scores(query)])
        while True:
            whole = len(allowed.rows) <= count
            rows = allowed.rows if whole else index.shortlist(query, count, allowed.bits)
            photos, scores = _best_people([*scored, _scored(_read(db, index, rows), query)], top)
            if len(photos) == top or whole:
                return Found(photos, scores, searched, sample)
            count *= 4

    def _current_index(self) -> Index | None:
        """Judged against the newest state of the gallery, which a search's own view may lag."""
        with self._database.reading() as db:
            epoch = state(db, "epoch")
            try:
                status = (self._database.folder / index_file.FILE).stat()
                key = epoch, status.st_mtime_ns, status.st_size
            except FileNotFoundError:
                key = epoch, 0, 0
            if key != self._index_key:
                # In the middle of a removal the file is ahead, and the one in memory still holds.
                still_good = self._index if self._index_key[0] == epoch else None
                self._index = index_file.load(self._database.folder, db) or still_good
                self._index_key, self._revision, self._matcher = key, None, state(db, "matcher")
        return self._index

    def _catch_up(self, db: Connection) -> Index | None:
        index = self._current_index()
        if state(db, "matcher") != self._matcher:
            raise GalleryError("the gallery's matcher changed meanwhile; search again")
        if (revision := state(db, "revision")) != self._revision:
            self._revision, self._recent, self._kept = revision, [], {}
        last = self._recent[-1].photos[-1] if self._recent else index.last if index else 0
        self._recent += rows_after(db, int(last))
        if len(self._recent) > 64:
            self._revision = None  # many small pieces; read them again as one
        return index

    def _keep(self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self._kept:
            if len(self._kept) >= _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[key] = build()
        return self._kept[key]

    def _ruled_out(self, db: Connection, filters: tuple[Filter, ...]) -> np.ndarray:
        """A flag for each person number. Each distinct value is judged once."""
        today, failing = date.today(), [np.empty(0, np.int64)]
        grouped = "SELECT value, group_concat(person) FROM details WHERE name = ? GROUP BY value"
        for one in filters:
            groups = db.execute(grouped, [one.column])
            listed = ",".join(people for value, people in groups if not one.allows(value, today))
            failing.append(np.fromstring(listed, np.int64, sep=","))
        numbers = np.concatenate(failing)
        flags = np.zeros(numbers.max(initial=0) + 2, bool)
        flags[numbers] = flags[0] = True  # 0 stands for a removed person
        return flags


def _beyond(db: Connection, photo: int, count: int) -> bool:
    """Whether `count` or more photos came after `photo`."""
    nth = "SELECT 1 FROM photos WHERE number > ? LIMIT 1 OFFSET ?"
    return bool(db.execute(nth, (photo, count - 1)).fetchone())


def _among(people: np.ndarray, flags: np.ndarray) -> np.ndarray:
    return flags.take(people, mode="clip")


def _allowed(db: Connection, index: Index, ruled_out: np.ndarray) -> _Allowed:
    passing = ~_among(index.people, ruled_out)
    rows = np.flatnonzero(passing)
    bits = np.packbits(passing, bitorder="little") if ruled_out[1:].any() else None
    return _Allowed(rows, bits, _read(db, index, rows[:: max(len(rows) // _SAMPLE, 1)]))


def _read(db: Connection, index: Index, rows: np.ndarray) -> Rows:
    """Those of the indexed photos that still exist, with their exact vectors."""
    rows = np.sort(rows)
    found = db.execute(
        "SELECT key, vector FROM json_each(?) CROSS JOIN vectors ON photo = value",
        [json.dumps(index.photos[rows].tolist())],
    ).fetchall()
    rows = rows[[place for place, _ in found]]
    listed = zip(index.photos[rows], index.people[rows], (blob for _, blob in found), strict=True)
    return Rows.of(list(listed), dimensions_of(db) or len(index.rotation))


def _scored(rows: Rows, query: np.ndarray, kept: Any = slice(None)) -> tuple[np.ndarray, ...]:
    return rows.photos[kept], rows.people[kept], rows.scores(query)[kept]


def _best_people(scored: list[tuple[np.ndarray, ...]], top: int) -> tuple[np.ndarray, np.ndarray]:
    if not scored:
        return np.empty(0, np.int64), np.empty(0)
    photos, people, scores = (np.concatenate(parts) for parts in zip(*scored, strict=True))
    order = np.argsort(-scores, kind="stable")
    firsts = np.sort(np.unique(people[order], return_index=True)[1])[:top]
    return photos[order[firsts]], scores[order[firsts]]
