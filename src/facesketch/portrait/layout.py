"""How large a sheet is, and where on it the picture goes."""

import re
from dataclasses import dataclass

import numpy as np

from facesketch.errors import SettingsError

type Size = int | tuple[int, int] | str
PRINT = (1200, 1500)  # pixels, for the size "print"
SMALLEST, LARGEST = 32, 5000  # pixels along a side, for a size
MM_PER_INCH = 25.4
PAPERS = {  # upright, in millimetres
    "A2": (420, 594),
    "A3": (297, 420),
    "A4": (210, 297),
    "A5": (148, 210),
    "A6": (105, 148),
    "Letter": (215.9, 279.4),
    "Legal": (215.9, 355.6),
    "Tabloid": (279.4, 431.8),
}
_PAPER_DPI = 300
_MARGIN = 0.07  # of the paper's shorter side, unless one is given
_WIDEST_MARGIN = 0.4  # of that side
_LEAST_DPI, _MOST_DPI = 30, 1200
_LARGEST_ON_PAPER = 7100  # pixels along a side, which holds A2 at 300 dpi
_LARGEST_IN_PROPORTION = 6250  # pixels along a side that follows from the picture's shape


@dataclass(frozen=True)
class Page:
    """A sheet's `size`, and the `area` in its middle that the margins leave, in pixels."""

    size: tuple[int, int]
    area: tuple[int, int]

    def fitted(self, aspect: float) -> tuple[int, int]:
        """The largest size in the area whose width is `aspect` times its height."""
        width, height = self.area
        width, height = min(round(height * aspect), width), min(round(width / aspect), height)
        return max(width, 1), max(height, 1)

    def fills(self, size: tuple[int, int]) -> bool:
        """Whether something of that size reaches the sheet's edges, to within a pixel."""
        return max(self.corner(size)) == 0

    def corner(self, size: tuple[int, int]) -> tuple[int, int]:
        """The top left of something of that size in the sheet's middle."""
        return (self.size[0] - size[0]) // 2, (self.size[1] - size[1]) // 2


@dataclass(frozen=True)
class Layout:
    """The sheet that a user asks for.

    size: "print", a width, or the exact (width, height), in pixels.
    paper: one of `PAPERS`, or "WIDTHxHEIGHTmm", in place of a size.
    margin: of the paper, in millimetres.
    dpi: pixels to an inch; 300 on paper, and otherwise none is recorded.
    transparent: only the marks are drawn, with no paper behind them.
    """

    size: Size | None = None
    paper: str | None = None
    margin: float | None = None
    dpi: float | None = None
    transparent: bool = False

    def __post_init__(self) -> None:
        if self.size is not None and self.paper is not None:
            raise SettingsError("give a size or a paper, and not both")
        if self.margin is not None and self.paper is None:
            raise SettingsError("a margin is for paper; give a paper too, such as A4")
        if self.dpi is not None and not (
            isinstance(self.dpi, int | float) and _LEAST_DPI <= self.dpi <= _MOST_DPI
        ):
            raise SettingsError(f"dpi must be from {_LEAST_DPI} to {_MOST_DPI}, not {self.dpi!r}")
        self.page((4, 5))

    @property
    def is_exact(self) -> bool:
        """Whether the sheet's shape is given, and so does not follow the picture's."""
        return self.paper is not None or len(_sides(self.size)) == 2

    @property
    def resolution(self) -> float | None:
        return self.dpi or (_PAPER_DPI if self.paper else None)

    def page(self, usual: tuple[int, int]) -> Page:
        """The page for a picture whose size would be `usual` if none had been asked for."""
        if self.paper is not None:
            return self._on_paper(self.paper, wide=usual[0] > usual[1])
        sides = _sides(self.size)
        if len(sides) == 2:
            return Page((sides[0], sides[1]), (sides[0], sides[1]))
        scale = sides[0] / usual[0] if sides else 1
        if self.size == "print":
            scale = max(PRINT[0] / usual[0], PRINT[1] / usual[1])
        scale = min(scale, _LARGEST_IN_PROPORTION / max(usual))
        size = max(round(usual[0] * scale), 1), max(round(usual[1] * scale), 1)
        return Page(size, size)

    def millimetres(self, size: tuple[int, int]) -> tuple[float, float] | None:
        """The paper's exact width and height, when it lies as a sheet of `size` pixels does."""
        if self.paper is None:
            return None
        short, long = sorted(_millimetres(self.paper))
        return (long, short) if size[0] > size[1] else (short, long)

    def _on_paper(self, name: str, wide: bool) -> Page:
        sides = np.sort(_millimetres(name))[:: -1 if wide else 1]
        margin = _MARGIN * sides.min() if self.margin is None else self.margin
        widest = _WIDEST_MARGIN * sides.min()
        if not (isinstance(margin, int | float) and 0 <= margin <= widest):
            raise SettingsError(
                f"on this paper the margin must be from 0 to {widest:.0f} mm, not {margin!r}"
            )
        pixels = (self.dpi or _PAPER_DPI) / MM_PER_INCH
        width, height = np.rint(sides * pixels).astype(int).tolist()
        if not SMALLEST <= min(width, height) <= max(width, height) <= _LARGEST_ON_PAPER:
            raise SettingsError(
                f"this paper would be {width}×{height} pixels, but its sides must be from "
                f"{SMALLEST} to {_LARGEST_ON_PAPER}; choose another paper or dpi"
            )
        border = 2 * round(margin * pixels)
        return Page((width, height), (width - border, height - border))


def _millimetres(paper: str) -> tuple[float, ...]:
    name = str(paper).lower().replace("×", "x").replace(" ", "")
    if own := re.fullmatch(r"(\d{1,4}(?:\.\d+)?)x(\d{1,4}(?:\.\d+)?)mm", name):
        return tuple(map(float, own.groups()))
    if name.capitalize() not in PAPERS:
        raise SettingsError(
            f"unknown paper {paper!r}; choose from {', '.join(PAPERS)}, or give WIDTHxHEIGHTmm"
        )
    return PAPERS[name.capitalize()]


def _sides(size: Size | None) -> list[int]:
    """The sides that `size` gives, in pixels: none, a width, or a width and a height."""
    if size is None or (isinstance(size, str) and size == "print"):
        return []
    try:
        parts = (
            size.lower().replace("×", "x").split("x") if isinstance(size, str) else np.ravel(size)
        )
        sides = [int(part) for part in parts]
    except TypeError, ValueError, OverflowError:
        sides = []
    if len(sides) not in (1, 2) or not all(SMALLEST <= side <= LARGEST for side in sides):
        raise SettingsError(
            f"size is print, a width, or WIDTHxHEIGHT, from {SMALLEST} to {LARGEST}, not {size!r}"
        )
    return sides
