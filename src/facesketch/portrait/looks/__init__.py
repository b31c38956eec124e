"""The looks, each of which turns a `Drawing` into marks."""

from typing import ClassVar, Protocol

from facesketch.errors import SettingsError
from facesketch.portrait.drawing import Drawing
from facesketch.portrait.looks.pen import Ink, Line
from facesketch.portrait.looks.pencil import Colour, Pencil
from facesketch.portrait.sheet import Marks


class Look(Protocol):
    strokes: ClassVar[bool]  # its marks are pen strokes, and not pixels

    def draw(self, drawing: Drawing, size: tuple[int, int]) -> Marks:
        """The marks for a page of (width, height), which has the drawing's shape."""


LOOKS: dict[str, Look] = {"pencil": Pencil(), "colour": Colour(), "ink": Ink(), "line": Line()}
DEFAULT_LOOK = "pencil"


def look_for(name: str) -> Look:
    name = "colour" if name == "color" else name
    if name not in LOOKS:
        raise SettingsError(f"unknown look {name!r}; choose from {', '.join(LOOKS)}")
    return LOOKS[name]
