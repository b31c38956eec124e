"""What the routes share."""

import threading
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request
from pydantic import Field

from facesketch.gallery.gallery import Gallery
from facesketch.web.store import Store
from facesketch.web.style_folder import StyleFolder
from facesketch.web.workload import Workload


@dataclass
class Workspace:
    gallery: Gallery
    style_folder: StyleFolder
    starter: bool  # whether the gallery is the temporary one of the starter faces
    workload: Workload = field(default_factory=Workload)
    store: Store = field(default_factory=Store)
    # Held from the check that a change is not stale until that change is made.
    changing: threading.Lock = field(default_factory=threading.Lock)


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


Shared = Annotated[Workspace, Depends(_workspace)]
Number = Annotated[int, Field(ge=0, lt=2**62)]  # of a row, so within what SQLite can hold
