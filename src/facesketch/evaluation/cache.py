"""Synthesized pictures kept on disk, under a key of everything that shaped them."""

import hashlib
from pathlib import Path

import numpy as np

import facesketch

PACKAGE = Path(facesketch.__file__).parent
_KEY_DIGITS = 24


def digest(*parts: object) -> str:
    """A short hash of arrays and bytes by their content, and of anything else by its `repr`."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            part = repr((part.shape, part.dtype)).encode() + part.tobytes()
        total.update(part if isinstance(part, bytes) else repr(part).encode())
    return total.hexdigest()[:_KEY_DIGITS]


def package_fingerprint() -> str:
    """A hash of the package's files as they are on disk now: its code, weights and faces."""
    names = sorted(file.relative_to(PACKAGE) for file in PACKAGE.rglob("*") if file.is_file())
    kept = (name for name in names if "__pycache__" not in name.parts)
    return digest(*(digest(name.as_posix(), (PACKAGE / name).read_bytes()) for name in kept))


_FINGERPRINT_AT_IMPORT = package_fingerprint()


def cache_folder(out: Path) -> Path:
    """Where this code and these weights keep their pictures, for a report in `out`.

    A notebook goes on running the old code after an edit. Its pictures must not be filed under the
    new code's key, so the key covers the files both at import and now.
    """
    return out / "cache" / digest(_FINGERPRINT_AT_IMPORT, package_fingerprint())
