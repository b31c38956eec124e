"""The styles in one folder. A request picks among them by name, and never names a path."""

import re
import secrets
import threading
import unicodedata
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from facesketch.errors import NotFoundError, SettingsError
from facesketch.files import printable
from facesketch.style.style import Style

BUILTIN = "Built-in"
LONGEST_NAME = 50  # characters, which fit a file name's 255 bytes in any script
# The page's own files end in a random part, which keeps them clear of other files and of Windows'
# device names. What some system forbids in a file name is written as in a URL.
_OWN_STEM = re.compile(r"(.+)~[0-9a-f]{8}")
_UNSAFE = re.compile(r'[%./\\<>:"|?*]')


@lru_cache(3)
def _load(path: Path, _modified: int) -> Style:
    return Style.load(path)


def _name_of(path: Path) -> str:
    own = _OWN_STEM.fullmatch(path.stem)
    return unicodedata.normalize("NFC", printable(unquote(own[1]) if own else path.stem))


class StyleFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()

    def files(self) -> dict[str, Path]:
        """The styles' files by name. If two would share a name, the later goes by its file name."""
        files: dict[str, Path] = {}
        for path in sorted(self.folder.glob("*.style")):
            name = _name_of(path)
            files[printable(path.name) if name in (BUILTIN, *files) else name] = path
        return files

    def get(self, name: str) -> Style:
        if name == BUILTIN:
            return Style.builtin()
        path = self._path_of(name)
        return _load(path, path.stat().st_mtime_ns)

    def check_free(self, typed: str) -> str:
        """A new name, with its spaces tidied. Raises SettingsError if it is invalid or taken."""
        name = unicodedata.normalize("NFC", " ".join(typed.split()))
        has_controls = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name)
        if has_controls or not 1 <= len(name) <= LONGEST_NAME:
            raise SettingsError(f"a style's name has 1 to {LONGEST_NAME} printable characters")
        if name in (BUILTIN, *self.files()):
            raise SettingsError(f"there is a style called {name} already; choose another name")
        return name

    def add(self, typed: str, style: Style) -> str:
        with self._lock:
            name = self.check_free(typed)
            style.save(self._new_path(name))
        return name

    def rename(self, name: str, typed: str) -> str:
        with self._lock:
            path, new = self._path_of(name), self.check_free(typed)
            path.rename(self._new_path(new))
        return new

    def delete(self, name: str) -> None:
        with self._lock:
            self._path_of(name).unlink()
        _load.cache_clear()  # a style holds its training faces

    def _path_of(self, name: str) -> Path:
        if name == BUILTIN:
            raise SettingsError("the built-in style cannot be renamed or deleted")
        if not (path := self.files().get(name)):
            raise NotFoundError(f"no style is called {name}")
        return path

    def _new_path(self, name: str) -> Path:
        escaped = _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", name)
        return self.folder / f"{escaped}~{secrets.token_hex(4)}.style"
