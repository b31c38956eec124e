"""What the routes share."""

import secrets
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from facesketch.errors import SettingsError
from facesketch.gallery.gallery import Gallery
from facesketch.style.style import Style
from facesketch.web.staging import Staging
from facesketch.web.workload import Workload

BUILTIN = "Built-in"


@lru_cache(3)
def _load(path: Path, _modified: int) -> Style:
    return Style.load(path)


class Shelf:
    """The styles in one folder. A request picks among them, and never names a path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def files(self) -> dict[str, Path]:
        return {path.stem.partition("~")[0]: path for path in sorted(self.folder.glob("*.style"))}

    def get(self, name: str) -> Style:
        if name == BUILTIN:
            return Style.builtin()
        if not (path := self.files().get(name)):
            raise HTTPException(404, f"no style is named {name!r}")
        return _load(path, path.stat().st_mtime_ns)

    def check_free(self, title: str) -> str:
        """The name that a style with this title gets: its letters, digits, spaces and hyphens."""
        name = "".join(c for c in title if c.isalnum() or c in " -").strip()[:50]
        if not name or name in (BUILTIN, *self.files()):
            raise SettingsError(f"the name {name!r} is blank or taken; choose another")
        return name

    def add(self, title: str, style: Style) -> str:
        name = self.check_free(title)
        # The random ending keeps it clear of other files and of Windows' device names.
        style.save(self.folder / f"{name}~{secrets.token_hex(4)}.style")
        return name


@dataclass
class Workspace:
    gallery: Gallery
    shelf: Shelf
    starter: bool  # the gallery is a passing one of the starter faces
    workload: Workload = field(default_factory=Workload)
    staging: Staging = field(default_factory=Staging)


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


Shared = Annotated[Workspace, Depends(_workspace)]
