"""Writing a file atomically, and making any file name safe to print."""

import os
import secrets
from pathlib import Path

type PathLike = str | os.PathLike[str]


def write_whole(path: PathLike, content: bytes, *, private: bool = False) -> None:
    """Replace `path` with `content`, so that a kill or a full disk leaves the old file or the new.

    A `private` file is readable by its owner only. Missing folders are made.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The leading dot keeps a killed run's leftover out of folder listings.
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    mode = 0o600 if private else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def printable(text: str) -> str:
    """Text that can be stored and shown, even from a file name that is not valid Unicode."""
    return text.encode("utf-8", "backslashreplace").decode()
