"""The index of a large gallery: product-quantised codes of its vectors, which FAISS scans.

It covers the photos up to some number, and can always be made again from the database. It only
proposes a shortlist. The scores come from the stored vectors.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Connection, DatabaseError
from typing import Any

import numpy as np

from facesketch.execution.progress import track
from facesketch.execution.threads import free_cores
from facesketch.gallery.crops import VECTOR

UNINDEXED = 20_000  # photos that may wait outside the index; they are compared one by one
_CHUNK = 10_000  # vectors that are read at a time, and that the quantiser is trained on
LISTS = 16  # FAISS's inverted lists
UNIT_TOLERANCE = 0.01  # how far from 1 the length of a vector in 16-bit floats may be


@dataclass(frozen=True)
class Rows:
    """The numbers of N photos, and their N×D float32 vectors."""

    photos: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, rows: list[tuple[int, bytes]], dimensions: int) -> Rows:
        photos, blobs = zip(*rows, strict=True) if rows else ((), ())
        try:
            vectors = np.frombuffer(b"".join(blobs), VECTOR).reshape(len(rows), dimensions)
            made = cls(np.array(photos, np.int64), vectors.astype("f4"))
        except (TypeError, ValueError) as error:
            raise DatabaseError("a photo's row is malformed") from error
        # SQLite keeps no checksums, but garbled bytes are never a unit vector.
        if not (np.einsum("nd,nd->n", made.vectors, made.vectors) < 1 + UNIT_TOLERANCE).all():
            raise DatabaseError("a vector is garbled")
        return made

    def scores(self, query: np.ndarray) -> np.ndarray:
        return np.einsum("nd,d->n", self.vectors, query)  # BLAS would wake its threads for this


def dimensions_of(db: Connection) -> int:
    row = db.execute("SELECT length(vector) FROM vectors LIMIT 1").fetchone()
    return row[0] // VECTOR.itemsize if row else 0


def rows_after(db: Connection, photo: int) -> Iterator[Rows]:
    """The vectors of the photos after this one, in order and in chunks. An erased one is zeros."""
    cursor = db.execute("SELECT photo, vector FROM vectors WHERE photo > ? ORDER BY photo", [photo])
    while rows := cursor.fetchmany(_CHUNK):
        yield Rows.of(rows, dimensions_of(db))


def rows_of(db: Connection, photos: np.ndarray) -> Rows:
    select = "SELECT photo, vector FROM json_each(?) CROSS JOIN vectors ON photo = value"
    found = db.execute(select, [json.dumps(np.sort(photos).tolist())]).fetchall()
    return Rows.of(found, dimensions_of(db))


def _padded(vectors: np.ndarray) -> np.ndarray:
    """With zeros added to a multiple of four dimensions, which FAISS's fast scan needs."""
    return np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % 4)))


@dataclass(frozen=True, eq=False)
class Index:
    """`codes` is a FAISS index, whose IDs are photos' numbers."""

    codes: Any
    rotation: np.ndarray  # spreads the variance evenly over the codes
    last: int  # every photo up to this number is covered

    def shortlist(self, query: np.ndarray, count: int, allowed: np.ndarray | None) -> np.ndarray:
        """The photos that probably score highest. `allowed` has a bit for each photo's number."""
        import faiss

        options = None
        if allowed is not None:
            chosen = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
            options = faiss.SearchParametersIVF(sel=chosen, nprobe=LISTS)
        turned = _padded(np.einsum("d,de->e", query, self.rotation)[None])
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(free_cores())
        photos = self.codes.search(turned, count, params=options)[1][0]
        faiss.omp_set_num_threads(threads)
        return photos[photos >= 0]


def _empty(sample: np.ndarray) -> Index:
    """An index with no photos, whose quantiser is trained on the N×D vectors in `sample`.

    A code has four bits for every two dimensions. The lists only share out the work, and all of
    them are scanned, because a sketch is too far from its photo to fall in the same list.
    """
    import faiss

    square = np.random.default_rng(0).standard_normal((sample.shape[1],) * 2)
    rotation = np.linalg.qr(square)[0].astype(np.float32)
    sample = _padded(sample @ rotation)
    size = sample.shape[1]
    codes = faiss.index_factory(size, f"IVF{LISTS},PQ{size // 2}x4fs", faiss.METRIC_INNER_PRODUCT)
    codes.nprobe, codes.implem = LISTS, 15  # FAISS's scan that shares one query among threads
    codes.cp.min_points_per_centroid = codes.pq.cp.min_points_per_centroid = 1
    codes.train(sample)
    return Index(codes, rotation, 0)


def extended(index: Index | None, db: Connection) -> Index | None:
    """Add the photos that came after `index`, or make a new one. No search may be using it."""
    last = index.last if index else 0
    (count,) = db.execute("SELECT count(*) FROM photos WHERE number > ?", [last]).fetchone()
    if index is None and count:
        select = "SELECT number FROM photos JOIN vectors ON photo = number LIMIT ?"
        sample = np.array([photo for (photo,) in db.execute(select, [_CHUNK])])
        index = _empty(rows_of(db, sample).vectors) if len(sample) >= LISTS else None
    if index is None:
        return None
    for rows in track(rows_after(db, last), "Indexing", -(-count // _CHUNK)):
        kept = rows.vectors.any(axis=1)
        index.codes.add_with_ids(_padded(rows.vectors[kept] @ index.rotation), rows.photos[kept])
        last = int(rows.photos[-1])
    return Index(index.codes, index.rotation, last)
