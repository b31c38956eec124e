"""Listing the pictures in the files and folders that a user names, and what is passed over."""

import glob
import os
import unicodedata
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Literal, Protocol

from facesketch.errors import ImageError
from facesketch.files import PathLike, printable
from facesketch.inputs.images import Encoded, read_file
from facesketch.inputs.raster import PICTURE_START
from facesketch.inputs.transactions import is_transaction

SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".heic", ".heif", ".hif", ".avif"),
    *(".webp", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pbm", ".pnm", ".gif"),
    *(".jp2", ".j2k", ".j2c", ".jpf", ".jpx", ".pdf"),
}
TRANSACTION_SUFFIXES = {".an2", ".eft", ".nist"}
_HIDDEN_STARTS = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")
# Python holds each byte of a name that isn't UTF-8 as a lone surrogate. Such names mostly come out
# of old Windows archives, so the bytes are compared as the Windows-1252 that a table has too.
_STRAY_BYTES = {0xDC00 + n: bytes([n]).decode("cp1252", "replace") for n in range(0x80, 0x100)}
_SIGNATURE_BYTES = 32  # of a file's start, which tell its format
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}

HIDDEN = "a hidden or system file"
OTHER_KIND = "not a kind of picture that can be read"
TRANSACTION = "an ANSI/NIST transaction, which is read from a folder only by enroll"
BROKEN_LINK = "a link to something that is missing"
SPECIAL = "not an ordinary file"
LISTED_FOLDER = "a link to a folder that is already listed, or that holds the link"


class Openable(Protocol):
    """Where an upload's bytes are: a path, or anything else that opens as a path does."""

    def open(self, mode: Literal["rb"]) -> BinaryIO: ...


@dataclass(frozen=True)
class Upload:
    """A file that waits on disk, and that the user knows by `name`."""

    name: str
    stored: Openable

    def read(self) -> Encoded:
        with self.stored.open("rb") as file:
            return Encoded(self.name, file.read())


@dataclass(frozen=True)
class PassedOver:
    """A file in a folder, or a link to a folder, that was not read, and the reason."""

    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name}: passed over, as it is {self.reason}"


@dataclass
class Listing:
    """`below` maps each file taken to its path below the folder that was named."""

    below: dict[Path, Path] = field(default_factory=dict)
    passed_over: list[PassedOver] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        return list(self.below)


def passed_over_summary(passed_over: Sequence[PassedOver]) -> str:
    """One sentence that counts the files by reason, or nothing if there are none."""
    if not passed_over:
        return ""
    counts = Counter(skipped.reason for skipped in passed_over)
    reasons = "; ".join(f"{count} as {reason}" for reason, count in counts.most_common())
    return f"Passed over {len(passed_over)} file{'s' * (len(passed_over) > 1)}: {reasons}."


def as_list(given: Any) -> list[Any]:
    """An argument that may be one item or several, as a list. A string is one item."""
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return list(given) if several else [given]


def list_files(inputs: PathLike | Iterable[PathLike], *, transactions: bool = False) -> Listing:
    """Each named file, and the pictures in each folder and below it, once each.

    Wildcards are expanded here, since Windows' shell leaves them. A path that doesn't exist, or a
    folder without pictures, stays in the list, and `fetch` says what is wrong with it.
    """
    listing, seen = Listing(), set()
    passed_over: dict[str, PassedOver] = {}
    for given in as_list(inputs):
        if not isinstance(given, str | os.PathLike):
            raise ImageError(f"a path is needed here, and not {type(given).__name__}")
        matches = [] if os.path.lexists(given) else sorted(glob.glob(os.fspath(given)))  # noqa: PTH207
        for path in map(Path, matches or [os.fspath(given)]):
            taken = []
            for file, reason in _walk(path, transactions) if path.is_dir() else []:
                if reason:
                    passed_over[_absolute(file)] = PassedOver(printable(str(file)), reason)
                else:
                    taken.append(file)
            for file in taken or [path]:
                if (key := _absolute(file)) not in seen:
                    seen.add(key)
                    listing.below[file] = Path(*file.parts[len(path.parts) :] or [path.name])
    listing.passed_over = [skipped for key, skipped in passed_over.items() if key not in seen]
    return listing


def list_images(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    """The files of `list_files`, without its report of what was passed over."""
    return list_files(inputs).files


def list_uploads(
    uploads: Iterable[Upload], *, transactions: bool = False
) -> tuple[list[Upload], list[PassedOver]]:
    """The uploads to read, and the others. One that is in no folder may have any extension."""
    taken, passed_over = [], []
    for upload in uploads:
        parts = PurePosixPath(upload.name.replace("\\", "/")).parts
        reason = HIDDEN if any(map(_is_hidden, parts)) else ""
        if not reason and len(parts) > 1:
            reason = _reason_to_pass_over(parts[-1], upload.stored, transactions)
        if reason:
            passed_over.append(PassedOver(upload.name, reason))
        else:
            taken.append(upload)
    return taken, passed_over


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100


def _is_hidden(name: str) -> bool:
    return (name.startswith(_HIDDEN_STARTS) and name != "..") or name.lower() in _SYSTEM_FILES


def _walk(root: Path, transactions: bool) -> Iterable[tuple[Path, str]]:
    """Every file below `root`, with the reason to pass it over, which is blank for one to take."""
    folders, visited = deque([(root, False)]), set()
    while folders:
        folder, hidden = folders.popleft()
        real = folder.resolve()
        above = (parent.resolve() for parent in (root, folder.parent))
        holds_link = folder != root and any(parent.is_relative_to(real) for parent in above)
        if real in visited or holds_link:
            yield folder, LISTED_FOLDER
            continue
        if not hidden:
            visited.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            yield folder, HIDDEN if hidden else ""
            continue
        inner = []
        for entry in entries:
            path, is_hidden = folder / entry.name, hidden or _is_hidden(entry.name)
            if entry.is_dir(follow_symlinks=False):
                inner.append((path, is_hidden))
            elif is_hidden:
                yield path, HIDDEN
            elif entry.is_symlink() and path.is_dir():
                # Links go last, so that a folder is listed under its own name if it can be.
                folders.append((path, False))
            elif entry.is_symlink() and not path.exists():
                yield path, "" if path.suffix.lower() in SUFFIXES else BROKEN_LINK
            elif entry.is_file():
                yield path, _reason_to_pass_over(entry.name, path, transactions)
            else:
                yield path, SPECIAL
        folders.extendleft(reversed(inner))


def _reason_to_pass_over(name: str, stored: Openable, transactions: bool) -> str:
    """Why a file in a folder is not taken. Its extension decides, or else its first bytes."""
    suffix, start = PurePosixPath(name).suffix.lower(), b""
    if suffix in SUFFIXES:
        return ""
    if suffix not in TRANSACTION_SUFFIXES:
        try:
            with stored.open("rb") as file:
                start = file.read(_SIGNATURE_BYTES)
        except OSError as error:
            return f"a file that cannot be opened ({error.strerror})"
    if suffix in TRANSACTION_SUFFIXES or is_transaction(start):
        return "" if transactions else TRANSACTION
    return "" if PICTURE_START.match(start) else OTHER_KIND


def fetch(source: PathLike | Encoded | Upload) -> Encoded:
    """Read a file into memory."""
    if isinstance(source, Encoded):
        return source
    if isinstance(source, Upload):
        return source.read()
    return read_file(source)


def fold(name: str) -> str:
    """A file's name in the form that is compared, without differences of case or Unicode form."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(_STRAY_BYTES).replace("\xa0", " "))
    return name.casefold().replace("\\", "/")
