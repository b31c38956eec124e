"""Writing outputs without ever replacing a file that came from another input or was edited.

Each output has a seal, which is two hashes. The first is of its origin, meaning whatever it was
made from. The second is of its own bytes, and shows whether anybody has edited it since. A picture
carries its seal inside it, and the seals of other files are kept in a hidden file in their folder.
A seal holds no name.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from facesketch.errors import OutputError, Remedy
from facesketch.files import PathLike, write_whole

SEALS_FILE = ".facesketch-outputs"
_SEAL_PREFIX = b"facesketch seal "
_HASH_DIGITS = 32
_SEAL_BYTES = len(_SEAL_PREFIX) + 2 * _HASH_DIGITS
_PNG, _JPEG, _WEBP = b"\x89PNG", b"\xff\xd8\xff\xe0", b"RIFF"
# The bytes that each format puts before and after the contents of a chunk.
_CHUNK_FRAMES = {_PNG: (8, 4), _JPEG: (4, 0), _WEBP: (8, 0)}
_LARGEST_OUTPUT = 2**30  # bytes; a larger file is not read, and counts as somebody else's


def origin_of(*parts: str | bytes) -> str:
    """The hash that stands for what an output is made from, such as a command and its input."""
    hashes = (
        hashlib.sha256(part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass"))
        for part in parts
    )
    return hashlib.sha256(b"".join(part_hash.digest() for part_hash in hashes)).hexdigest()[
        :_HASH_DIGITS
    ]


def is_free(path: Path) -> bool:
    """Whether nothing would be lost by writing here. Scripts reserve a name with an empty file."""
    return not path.exists(follow_symlinks=False) or (path.is_file() and not path.stat().st_size)


def made_from(path: Path) -> set[str]:
    """The origins that gave this very file. A file that is not ours, or is edited, has none."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _LARGEST_OUTPUT:
            content = path.read_bytes()
            if content[:4] in _CHUNK_FRAMES:
                content, seals = _unsealed(content)
            else:
                seals = path.with_name(SEALS_FILE).read_text("latin-1").split()
            own = origin_of(content)
            return {seal[:_HASH_DIGITS] for seal in seals if seal[_HASH_DIGITS:] == own}
    return set()


def check_output(path: PathLike, origin: str, *, overwrite: bool = False) -> None:
    """Raise OutputError if `path` holds anything but an unedited output of the same origin."""
    path = Path(path)
    if path.is_dir():
        raise OutputError(f"{path} is a folder; give a file's name")
    if not (overwrite or _may_replace(path, origin)):
        cause = "it exists, and was not made from this input or has been edited since"
        raise OutputError(cause, path, Remedy.OVERWRITE)


def write_output(
    path: PathLike, content: bytes, origin: str, *, overwrite: bool = False, private: bool = False
) -> None:
    """Write `content` whole and sealed, if `check_output` allows it."""
    path = Path(path)
    check_output(path, origin, overwrite=overwrite)
    seal = origin + origin_of(content)
    if content[:4] in _CHUNK_FRAMES:
        content = _sealed(content, _SEAL_PREFIX + seal.encode())
    else:
        # The seal goes first, so that a kill in between leaves no output without one.
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_name(SEALS_FILE).open("a", encoding="ascii") as seals:
            seals.write(f"\n{seal}")
    write_whole(path, content, private=private)


def numbered(path: Path) -> Iterator[Path]:
    """`me.png`, then `me-2.png`, `me-3.png` and so on."""
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def write_beside(path: Path, content: bytes, origin: str, *, overwrite: bool = False) -> Path:
    """Write to `path`, or else to the first numbered name that loses no file, and return where."""
    path = next(
        candidate for candidate in numbered(path) if overwrite or _may_replace(candidate, origin)
    )
    write_output(path, content, origin, overwrite=overwrite)
    return path


def _may_replace(path: Path, origin: str) -> bool:
    return is_free(path) or origin in made_from(path)


def _sealed(picture: bytes, seal: bytes) -> bytes:
    """The picture with `seal` in a chunk of its own, which viewers skip."""
    if picture.startswith(_PNG):
        body, end = b"fsEL" + seal, len(picture) - 12  # the closing IEND chunk has 12 bytes
        chunk = struct.pack(">I", len(seal)) + body + struct.pack(">I", zlib.crc32(body))
        return picture[:end] + chunk + picture[end:]
    if picture.startswith(_JPEG):
        end = 4 + int.from_bytes(picture[4:6])  # of the JFIF segment, which must come first
        return picture[:end] + b"\xff\xef" + struct.pack(">H", len(seal) + 2) + seal + picture[end:]
    return _with_riff_size(picture + b"fsel" + struct.pack("<I", len(seal)) + seal)


def _unsealed(picture: bytes) -> tuple[bytes, list[str]]:
    """The picture as it was before `_sealed`, and its seal if it has one."""
    start = picture.find(_SEAL_PREFIX)
    if start < 0:
        return picture, []
    before, after = _CHUNK_FRAMES[picture[:4]]
    bare = picture[: start - before] + picture[start + _SEAL_BYTES + after :]
    seal = picture[start + len(_SEAL_PREFIX) : start + _SEAL_BYTES].decode("latin-1")
    return _with_riff_size(bare) if picture.startswith(_WEBP) else bare, [seal]


def _with_riff_size(webp: bytes) -> bytes:
    return _WEBP + struct.pack("<I", max(len(webp) - 8, 0)) + webp[8:]
