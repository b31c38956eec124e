"""Finding the people whose photos best match a query's vector.

A large gallery's index proposes a shortlist, which is then scored exactly. Photos that are newer
than the index, which in a small gallery means all of them, are kept in memory and always scored.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import date
from functools import partial
from sqlite3 import Connection
from threading import Lock
from typing import Any

import numpy as np

from facesketch.errors import GalleryError
from facesketch.gallery import columns, index, index_file
from facesketch.gallery.arrays import OWNERS, last_number
from facesketch.gallery.database import Database
from facesketch.gallery.details import BIRTH, kind_of
from facesketch.gallery.filters import Filter, Verdict
from facesketch.gallery.index import Index, Rows, rows_after, rows_of
from facesketch.gallery.results import FilterCount
from facesketch.gallery.schema import state
from facesketch.gallery.values import VOCABULARIES

_SHORTLIST = 350  # photos that the index proposes at the least,
_SHORTLIST_PER_PERSON = 3  # and more for each person who is to be listed
_SHORTLIST_GROWTH = 4  # the factor by which a shortlist that was too short grows
_SAMPLE = 1000  # photos whose scores show how the gallery's are spread
_CACHE_SIZE = 16  # views and filters
_MAX_RECENT_CHUNKS = 64
_MOST_UNINDEXED_FACTOR = 3  # times `UNINDEXED`, from which a search first updates the index


@dataclass(frozen=True)
class Matches:
    """The best photo of each of the best people, in order, and what they were chosen from."""

    photos: np.ndarray
    scores: np.ndarray
    searched: int  # photos that passed the filters
    sample: np.ndarray  # the scores of some or all of those
    filtered: list[FilterCount]


@dataclass(frozen=True)
class _View:
    """Which photos pass some filters."""

    owners: np.ndarray  # for each photo's number, its person, or 0 if it is not to be searched
    filtered: list[FilterCount]
    indexed: int  # how many of the photos to search are in the index
    bits: np.ndarray | None  # those, for FAISS, if the filters left any out
    sample: Rows  # some of those


class Lookup:
    """Searches one gallery, and caches its index, its recent vectors and the filters' verdicts."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = Lock()
        self._index: Index | None = None
        self._index_key = -1, 0, 0, 0  # the epoch, the erasures, and the file's identity and size
        self._matcher: str | None = None
        self._revision = -1
        self._recent: list[Rows] = []  # the photos after the index
        self._cache: dict[Hashable, Any] = {}  # emptied by any change to the gallery
        self._verdicts: dict[Hashable, np.ndarray] = {}  # by filter, column and day

    def refresh_index(self) -> None:
        """Bring the index file up to date, if enough photos wait outside it."""
        with self._database.reading() as db:
            due = _has_photos_after(db, state(db, "indexed"), index.UNINDEXED)
        if due:
            self.make_index()

    def ensure_index(self) -> None:
        """Make the index if the gallery is large, and its index is lost or far behind."""
        with self._lock:
            current = self._current_index()
        with self._database.reading() as db:
            last = current.last if current else 0
            due = _has_photos_after(db, last, _MOST_UNINDEXED_FACTOR * index.UNINDEXED)
        if due:
            self.make_index()

    def make_index(self, *, afresh: bool = False) -> None:
        """Extend the index file, or make it `afresh`. A small gallery's is deleted."""
        folder = self._database.folder
        with self._database.reading() as db:
            if not _has_photos_after(db, 0, index.UNINDEXED):
                (folder / index_file.FILE).unlink(missing_ok=True)
                return
            # Read apart from the one that searches use, since extending changes it.
            current = None if afresh else index_file.load(folder, db)
            epoch, made = state(db, "epoch"), index.extended(current, db)
        with self._database.writing() as db:
            if made and state(db, "epoch") == epoch:
                # Somebody may have been removed meanwhile, and their codes must not reach the disk.
                (numbers,) = db.execute("SELECT group_concat(number) FROM photos").fetchone()
                present = np.fromstring(numbers or "0", np.int64, sep=",")
                erased = np.setdiff1d(np.arange(made.last + 1), present, assume_unique=True)
                index_file.save(folder, db, made, erased.tolist())

    def find(
        self, db: Connection, query: np.ndarray, top: int, filters: tuple[Filter, ...]
    ) -> Matches:
        """The `top` people for a unit vector, among those who pass the filters."""
        with self._lock:
            current = self._catch_up(db)
            last = current.last if current else 0
            view = self._cached((filters, date.today()), partial(self._view, db, filters, last))
            recent = list(self._recent)
        scored = [_scored(rows, query, view.owners) for rows in recent]
        sample = np.concatenate([np.empty(0), *(scores for *_, scores in scored)])
        if not (current and view.indexed):
            return Matches(*_best_people(scored, top), len(sample), sample, view.filtered)

        searched, count = len(sample) + view.indexed, _SHORTLIST + _SHORTLIST_PER_PERSON * top
        thinned = sample[:: max(view.indexed // _SAMPLE, 1)]
        sample = np.concatenate([thinned, view.sample.scores(query)])
        while True:
            if whole := view.indexed <= count:
                listed = np.flatnonzero(view.owners[: last + 1])
            else:
                listed = current.shortlist(query, count, view.bits)
            exact = _scored(rows_of(db, listed), query, view.owners)
            photos, scores = _best_people([*scored, exact], top)
            # The codes rank only roughly, so the shortlist must reach well past the last person
            # listed. It does not when a few people with very many photos fill it.
            if whole or (len(photos) == top and (exact[2] <= scores[-1]).sum() >= count // 2):
                return Matches(photos, scores, searched, sample, view.filtered)
            count *= _SHORTLIST_GROWTH

    def _current_index(self) -> Index | None:
        """The index, loaded again if its file has changed.

        It is checked against the gallery's newest state, which a search's own transaction may lag.
        """
        with self._database.reading() as db:
            counters = state(db, "epoch"), state(db, "erasures_finished")
            try:
                status = (self._database.folder / index_file.FILE).stat()
                key = *counters, status.st_mtime_ns, status.st_size
            except FileNotFoundError:
                key = *counters, 0, 0
            if key != self._index_key:
                # While a removal overwrites the file it cannot be read, but this one still holds.
                still_good = self._index if self._index_key[0] == key[0] else None
                self._index = index_file.load(self._database.folder, db) or still_good
                self._index_key, self._matcher = key, state(db, "matcher")
                self._recent, self._cache = [], {}
        return self._index

    def _catch_up(self, db: Connection) -> Index | None:
        """Bring the caches up to date with `db`, and return the index."""
        current = self._current_index()
        if state(db, "matcher") != self._matcher:
            raise GalleryError("the gallery's matcher changed meanwhile; search again")
        if (revision := state(db, "revision")) != self._revision:
            self._revision, self._cache = revision, {}
        if len(self._recent) > _MAX_RECENT_CHUNKS:
            self._recent = []  # read them again as one
        last = self._recent[-1].photos[-1] if self._recent else current.last if current else 0
        self._recent += rows_after(db, int(last))
        return current

    def _cached[T](self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self._cache:
            _store(self._cache, key, build())
        return self._cache[key]

    def _view(self, db: Connection, filters: tuple[Filter, ...], last: int) -> _View:
        owners, filtered = OWNERS.read(db, "photos"), []
        for wanted in filters:
            ruled_out, count = self._cached(
                (wanted, date.today()), partial(self._apply, db, wanted)
            )
            owners[ruled_out.take(owners, mode="clip")] = 0
            filtered.append(count)
        passing = owners[: last + 1] > 0
        photos = np.flatnonzero(passing)
        bits = np.packbits(passing, bitorder="little") if filters else None
        sample = rows_of(db, photos[:: max(len(photos) // _SAMPLE, 1)])
        return _View(owners, filtered, len(photos), bits, sample)

    def _apply(self, db: Connection, wanted: Filter) -> tuple[np.ndarray, FilterCount]:
        """For each person's number, whether the filter rules them out; and the filter's counts."""
        blank = np.zeros(last_number(db, "people") + 2, np.uint8)
        verdicts: dict[str, np.ndarray] = {}
        for column in wanted.columns_among(columns.names(db)):
            by_entry = self._verdicts_by_entry(db, wanted, column)
            found = by_entry.take(columns.entries_by_person(db, column), mode="clip")
            verdicts[kind_of(column)] = np.maximum(verdicts.get(kind_of(column), blank), found)
        # An age that was once written down counts only where there is no birth date to go by.
        by_birth, final = verdicts.pop(BIRTH, blank), next(iter(verdicts.values()), blank)
        final = np.where(np.isin(by_birth, [Verdict.DIFFERS, Verdict.PASSES]), by_birth, final)
        ruled_out = final == Verdict.DIFFERS
        (everybody,) = db.execute("SELECT count(*) FROM people").fetchone()
        excluded, passed = int(ruled_out.sum()), int((final == Verdict.PASSES).sum())
        return ruled_out, FilterCount(str(wanted), excluded, everybody - excluded - passed)

    def _verdicts_by_entry(self, db: Connection, wanted: Filter, column: str) -> np.ndarray:
        """The filter's verdict on each of a column's values, by entry, with a final NO_VALUE.

        An entry's value never changes, so only the entries added since the last call are judged.
        """
        key = wanted, column, date.today()
        known = self._verdicts.get(key, np.zeros(2, np.uint8))
        last_judged = len(known) - 2
        new = dict(columns.values(db, column, after=last_judged))
        verdicts = np.pad(known, (0, max(new, default=last_judged) - last_judged))
        verdicts[list(new)] = wanted.judge(column, new.values(), date.today())
        # How a sex, race or colour is read depends on the other words that the column holds.
        if wanted.kind not in VOCABULARIES:
            _store(self._verdicts, key, verdicts)
        return verdicts


def _store[T](cache: dict[Hashable, T], key: Hashable, value: T) -> None:
    """Add to a cache, and drop its oldest item if it is full."""
    cache[key] = value
    if len(cache) > _CACHE_SIZE:
        del cache[next(iter(cache))]


def _has_photos_after(db: Connection, photo: int, count: int) -> bool:
    """Whether `count` or more photos came after `photo`."""
    nth = "SELECT 1 FROM photos WHERE number > ? LIMIT 1 OFFSET ?"
    return bool(db.execute(nth, (photo, count - 1)).fetchone())


def _scored(rows: Rows, query: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, ...]:
    """The photos, people and scores of the rows that are to be searched."""
    # Another thread may have read photos that are newer than this one's view; those get a 0.
    people = owners.take(rows.photos, mode="clip")
    kept = people > 0
    return rows.photos[kept], people[kept], rows.scores(query)[kept]


def _best_people(scored: list[tuple[np.ndarray, ...]], top: int) -> tuple[np.ndarray, np.ndarray]:
    """From several results of `_scored`, each of the `top` people's best photo and its score."""
    if not scored:
        return np.empty(0, np.int64), np.empty(0)
    photos, people, scores = (np.concatenate(parts) for parts in zip(*scored, strict=True))
    order = np.argsort(-scores, kind="stable")
    firsts = np.sort(np.unique(people[order], return_index=True)[1])[:top]
    return photos[order[firsts]], scores[order[firsts]]
