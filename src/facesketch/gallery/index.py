"""The index file of a large gallery: short codes of its vectors, which FAISS scans.

It covers the photos up to some number, and can always be made again from the database. It only
proposes a shortlist; scores come from the stored vectors.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection, DatabaseError
from typing import Any

import numpy as np

from facesketch import archive
from facesketch.errors import StyleError
from facesketch.execution.progress import track
from facesketch.execution.threads import free_cores
from facesketch.files import write_whole
from facesketch.gallery.database import set_state, state
from facesketch.gallery.people import VECTOR

FILE = "index.faiss"
UNINDEXED = 20_000  # photos that may wait outside the index; they are compared one by one
_CHUNK = 10_000
_LISTS = 16


@dataclass(frozen=True)
class Rows:
    photos: np.ndarray
    people: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, rows: list[tuple[int, int, bytes]], dimensions: int) -> "Rows":
        photos, people, blobs = zip(*rows, strict=True) if rows else ((), (), ())
        try:
            vectors = np.frombuffer(b"".join(blobs), VECTOR).reshape(len(rows), dimensions)
            made = cls(np.array(photos, np.int64), np.array(people, np.int64), vectors.astype("f4"))
        except (TypeError, ValueError) as error:
            raise DatabaseError("a photo's row is malformed") from error
        # SQLite keeps no checksums, but garbled bytes are never a unit vector.
        if not (np.einsum("nd,nd->n", made.vectors, made.vectors) < 1.01).all():
            raise DatabaseError("a vector is garbled")
        return made

    def scores(self, query: np.ndarray) -> np.ndarray:
        return np.einsum("nd,d->n", self.vectors, query)  # BLAS would wake its threads for this


def dimensions_of(db: Connection) -> int:
    row = db.execute("SELECT length(vector) FROM vectors LIMIT 1").fetchone()
    return row[0] // VECTOR.itemsize if row else 0


def rows_after(db: Connection, photo: int) -> Iterator[Rows]:
    cursor = db.execute(
        "SELECT number, person, vector FROM photos JOIN vectors ON photo = number "
        "WHERE number > ? ORDER BY number",
        [photo],
    )
    while rows := cursor.fetchmany(_CHUNK):
        yield Rows.of(rows, dimensions_of(db))


def _padded(vectors: np.ndarray) -> np.ndarray:
    return np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % 4)))


@dataclass(frozen=True, eq=False)
class Index:
    """Row r of `codes` is photo `photos[r]`, which shows person `people[r]`."""

    codes: Any
    rotation: np.ndarray  # spreads the variance evenly over the codes
    photos: np.ndarray
    people: np.ndarray
    last: int  # every photo up to this number is covered

    def shortlist(self, query: np.ndarray, count: int, allowed: np.ndarray | None) -> np.ndarray:
        """The rows that probably score highest. `allowed` has a bit for each row."""
        import faiss

        options = None
        if allowed is not None:
            chosen = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
            options = faiss.SearchParametersIVF(sel=chosen, nprobe=_LISTS)
        turned = _padded(np.einsum("d,de->e", query, self.rotation)[None])
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(free_cores())
        rows = self.codes.search(turned, count, params=options)[1][0]
        faiss.omp_set_num_threads(threads)
        return rows[rows >= 0]

    def save(self, folder: Path, db: Connection) -> None:
        """Write it as the index of the gallery as `db`, which must be writing, has it now."""
        import faiss

        arrays = {name: getattr(self, name) for name in ("rotation", "photos", "people")}
        arrays["codes"] = faiss.serialize_index(self.codes)
        content = archive.pack("index", {"stamp": _stamp(db), "last": self.last}, arrays)
        write_whole(folder / FILE, content, private=True)
        set_state(db, "indexed", self.last)

    def without(self, people: list[int]) -> "Index":
        """A copy in which these people's codes are blank."""
        import faiss

        gone = np.isin(self.people, people)
        codes = faiss.deserialize_index(faiss.serialize_index(self.codes))
        lists, packer = codes.invlists, codes.get_CodePacker()
        blank = np.zeros(packer.code_size, np.uint8)
        for number in range(_LISTS):
            if size := lists.list_size(number):
                length = -(-size // packer.nvec) * packer.block_size
                blocks = faiss.rev_swig_ptr(lists.get_codes(number), length)
                blocks = blocks.reshape(-1, packer.block_size)
                for place in np.flatnonzero(gone[faiss.rev_swig_ptr(lists.get_ids(number), size)]):
                    packer.pack_1(blank, int(place % packer.nvec), blocks[place // packer.nvec :])
        photos, kept = np.where(gone, 0, self.photos), np.where(gone, 0, self.people)
        return Index(codes, self.rotation, photos, kept, self.last)


def _stamp(db: Connection) -> str:
    return f"{state(db, 'salt').hex()[:8]} {state(db, 'epoch')}"


def load(folder: Path, db: Connection) -> Index | None:
    """The index, unless it is missing, damaged, or not of the gallery as `db` sees it."""
    if not (folder / FILE).exists():
        return None
    import faiss

    try:
        info, arrays = archive.unpack(archive.read(folder / FILE), FILE, "index")
    except StyleError:
        return None
    # After the database alone is restored from a backup, the index knows photos that it doesn't.
    newest = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'photos'").fetchone()
    if info["stamp"] != _stamp(db) or not newest or info["last"] > newest[0]:
        return None
    codes = faiss.deserialize_index(arrays["codes"])
    return Index(codes, arrays["rotation"], arrays["photos"], arrays["people"], info["last"])


def _empty(sample: np.ndarray) -> Index:
    """Four bits for every two dimensions, in lists that only share out the work. All are scanned:
    a sketch is too far from its photo for FAISS's cells to keep the two together."""
    import faiss

    square = np.random.default_rng(0).standard_normal((sample.shape[1],) * 2)
    rotation = np.linalg.qr(square)[0].astype(np.float32)
    sample = _padded(sample @ rotation)
    size = sample.shape[1]
    codes = faiss.index_factory(size, f"IVF{_LISTS},PQ{size // 2}x4fs", faiss.METRIC_INNER_PRODUCT)
    codes.nprobe, codes.implem = _LISTS, 15  # FAISS's scan that shares one query among threads
    codes.cp.min_points_per_centroid = codes.pq.cp.min_points_per_centroid = 1
    codes.train(sample)
    return Index(codes, rotation, np.empty(0, np.int64), np.empty(0, np.int64), 0)


def extended(index: Index | None, db: Connection) -> Index | None:
    """`index`, which must not be in use, with the photos that came after it."""
    last = index.last if index else 0
    photos, people = [], []
    (count,) = db.execute("SELECT count(*) FROM photos WHERE number > ?", [last]).fetchone()
    for rows in track(rows_after(db, last), "Indexing", -(-count // _CHUNK)):
        index = index or _empty(rows.vectors)
        index.codes.add(_padded(rows.vectors @ index.rotation))
        photos.append(rows.photos)
        people.append(rows.people)
    if not (index and photos):
        return index
    both = np.concatenate([index.photos, *photos]), np.concatenate([index.people, *people])
    return Index(index.codes, index.rotation, *both, int(photos[-1][-1]))
