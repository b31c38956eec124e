"""The index on disk, laid out so that one photo's code can be overwritten in place.

The file holds the length of its header, the header, and then each of FAISS's lists: its photos'
numbers, its blocks of codes, and a checksum of both.
"""

import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any, BinaryIO

import numpy as np

from facesketch import archive
from facesketch.errors import StyleError
from facesketch.files import write_whole
from facesketch.gallery.arrays import last_number
from facesketch.gallery.index import LISTS, Index
from facesketch.gallery.schema import set_state, state

FILE = "index.faiss"
_WORD = 4  # bytes, of the header's length and of a checksum
_LONGEST_HEADER = 2**28  # bytes


def _stamp(db: Connection) -> str:
    """Identifies the gallery and its present vectors, so that another's index is never used."""
    return f"{state(db, 'salt').hex()[:8]} {state(db, 'epoch')}"


def _checksum(photos: np.ndarray, blocks: np.ndarray) -> bytes:
    return zlib.crc32(blocks.data, zlib.crc32(photos.data)).to_bytes(_WORD, "little")


def _lists(codes: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each list's photos and blocks, as views of FAISS's own memory."""
    import faiss

    lists, packer = codes.invlists, codes.get_CodePacker()
    for number in range(LISTS):
        if size := lists.list_size(number):
            length = -(-size // packer.nvec) * packer.block_size
            blocks = faiss.rev_swig_ptr(lists.get_codes(number), length)
            yield faiss.rev_swig_ptr(lists.get_ids(number), size), blocks
        else:
            yield np.empty(0, np.int64), np.empty(0, np.uint8)


def _blank_codes(codes: Any, blocks: np.ndarray, places: np.ndarray) -> None:
    packer = codes.get_CodePacker()
    zeros, rows = np.zeros(packer.code_size, np.uint8), blocks.reshape(-1, packer.block_size)
    for place in places.tolist():
        packer.pack_1(zeros, place % packer.nvec, rows[place // packer.nvec :])


def save(folder: Path, db: Connection, index: Index, erased: Sequence[int]) -> None:
    """Write `index` without the `erased` photos' codes, inside a write transaction.

    This empties `index`, so it cannot be searched afterwards.
    """
    import faiss

    parts, sizes = [], []
    for photos, blocks in _lists(index.codes):
        _blank_codes(index.codes, blocks, np.flatnonzero(np.isin(photos, erased)))
        parts += [photos.tobytes(), blocks.tobytes(), _checksum(photos, blocks)]
        sizes.append(len(photos))
    index.codes.reset()
    arrays = {"rotation": index.rotation, "trained": faiss.serialize_index(index.codes)}
    info = {"stamp": _stamp(db), "last": index.last, "sizes": sizes}
    header = archive.pack("index", info, arrays)
    content = b"".join([len(header).to_bytes(_WORD, "little"), header, *parts])
    write_whole(folder / FILE, content, private=True)
    set_state(db, "indexed", index.last)


def _header(file: BinaryIO, db: Connection) -> tuple[Index, list[int]] | None:
    """Read the index without its lists, and their sizes. Another gallery's gives None."""
    import faiss

    length = min(int.from_bytes(file.read(_WORD), "little"), _LONGEST_HEADER)
    try:
        info, arrays = archive.unpack(file.read(length), FILE, "index")
    except StyleError:
        return None
    # After the database alone is restored from a backup, the index knows photos that it doesn't.
    if info["stamp"] != _stamp(db) or info["last"] > last_number(db, "photos"):
        return None
    codes = faiss.deserialize_index(arrays["trained"])
    return Index(codes, arrays["rotation"], info["last"]), info["sizes"]


def _fill(file: BinaryIO, photos: np.ndarray, blocks: np.ndarray) -> bool:
    """Read one list into these arrays, and tell whether it is sound."""
    for array in (photos, blocks):
        file.readinto(array.view(np.uint8).data)  # type: ignore[attr-defined]
    return file.read(_WORD) == _checksum(photos, blocks)


def load(folder: Path, db: Connection) -> Index | None:
    """The index, unless it is missing, damaged, or not of the gallery as `db` sees it."""
    try:
        with (folder / FILE).open("rb") as file:
            if not (found := _header(file, db)):
                return None
            index, sizes = found
            for number, size in enumerate(sizes):
                index.codes.invlists.resize(number, size)
            index.codes.ntotal = sum(sizes)
            return (
                index
                if all(_fill(file, *inverted_list) for inverted_list in _lists(index.codes))
                else None
            )
    except FileNotFoundError:
        return None


def blank(folder: Path, db: Connection, erased: Sequence[int]) -> None:
    """Overwrite these photos' codes with zeros. A damaged or foreign index is deleted instead."""
    if not (folder / FILE).exists():
        return
    with (folder / FILE).open("r+b") as file:
        found = _header(file, db)
        intact = found and all(_blank_in_list(file, found[0], size, erased) for size in found[1])
        file.flush()
        os.fsync(file.fileno())
    if not intact:
        (folder / FILE).unlink()


def _blank_in_list(file: BinaryIO, index: Index, size: int, erased: Sequence[int]) -> bool:
    packer, start = index.codes.get_CodePacker(), file.tell()
    photos = np.empty(size, np.int64)
    blocks = np.empty(-(-size // packer.nvec) * packer.block_size, np.uint8)
    if not _fill(file, photos, blocks):
        return False
    if len(places := np.flatnonzero(np.isin(photos, erased))):
        _blank_codes(index.codes, blocks, places)
        for offset in (np.unique(places // packer.nvec) * packer.block_size).tolist():
            file.seek(start + photos.nbytes + offset)
            file.write(blocks[offset : offset + packer.block_size].tobytes())
        file.seek(start + photos.nbytes + blocks.nbytes)
        file.write(_checksum(photos, blocks))
    return True
