"""The settings of a sketch or a photo, and their checked form."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from facesketch.errors import SettingsError
from facesketch.faces.face import Choice
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.inputs.images import ImageLike
from facesketch.portrait.layout import Layout, Page, Size
from facesketch.portrait.looks import DEFAULT_LOOK, Look, look_for
from facesketch.portrait.mask import read_mask
from facesketch.portrait.methods import DEFAULT, method_for
from facesketch.portrait.photos.colouring import Colouring
from facesketch.portrait.sheet import formats
from facesketch.synthesis.direction import Method, Request
from facesketch.synthesis.stitch import check_stitch

_USUAL_SIZES = {"sketch": (800, 1000), "photo": (512, 640)}  # pixels
_ONLY_FOR = {"sketch": ("look", "transparent", "mask"), "photo": ("skin", "hair")}


def check_target(to: str) -> None:
    if to not in _USUAL_SIZES:
        raise SettingsError(f"to must be sketch or photo, not {to!r}")


class Settings(TypedDict, total=False):
    """The keywords of `Style.sketch`, `Style.photo` and `Style.sheet`. None means the default.

    method: "guided" (the default), "mwf", "mrf", "lle" or "eigen", or a method with settings of
        its own, such as `fs.MRF(iterations=0)`.
    stitch: how patches are joined, "cut" or "average"; by default, as the method's paper does.
    aligned: the image is already in the 200×250 frame, and by default the result is too.
    eyes: [[x, y], [x, y]] in the image's pixels, the left one first; then no face is sought.
    face: which of several faces, where 1 is the largest and the default, or "all".
    grey: match patches in grey, as is done anyway for a grey photo. For a photo, make it grey.
    framing: "head" (the default), or "original" for everybody in their place.
    size: "print", a width, or the exact (width, height), in pixels.
    paper: a name such as "A4", or "WIDTHxHEIGHTmm", in place of a size.
    margin: of the paper, in millimetres.
    dpi: pixels to an inch; 300 on paper.
    transparent: draw a sketch's marks alone, with no paper behind them.
    look: a sketch's look: "pencil" (the default), "ink", "line" or "colour".
    mask: an image that is white, or opaque, on what a sketch is to show.
    skin: a photo's step of the Monk Skin Tone scale, from 1 to 10.
    hair: the name of a photo's hair colour.
    """

    method: str | Method
    stitch: str | None
    aligned: bool
    eyes: ArrayLike | None
    face: int | Literal["all"] | None
    grey: bool
    framing: str
    size: Size | None
    paper: str | None
    margin: float | None
    dpi: float | None
    transparent: bool
    look: str | None
    mask: ImageLike | None
    skin: int | None
    hair: str | None


@dataclass(frozen=True, eq=False)
class Picture:
    """The checked `Settings` of a sketch or a photo, which `to` names. Get one from `of`."""

    to: str
    method: Method
    request: Request
    choice: Choice
    framing: str
    layout: Layout
    look: Look
    mask: np.ndarray | None
    colouring: Colouring

    @classmethod
    def of(cls, to: str, **settings: Unpack[Settings]) -> Picture:
        """The "sketch" or the "photo" with these settings, which are checked at once."""
        check_target(to)
        if unknown := settings.keys() - Settings.__annotations__:
            raise TypeError(f"unknown setting {min(unknown)!r}")
        given: dict[str, Any] = {
            name: value
            for name, value in settings.items()
            if value is not None and value is not False
        }
        for other, names in _ONLY_FOR.items():
            if other != to and (wrong := given.keys() & names):
                raise SettingsError(f"{min(wrong)} is a setting for a {other}, and not for a {to}")

        def some(*names: str) -> dict[str, Any]:
            return {name: given[name] for name in names if name in given}

        check_stitch(given.get("stitch") or "cut")
        if (framing := given.get("framing", "head")) not in ("head", "original"):
            raise SettingsError(f"framing must be head or original, not {framing!r}")
        return cls(
            to,
            method_for(given.get("method", DEFAULT)),
            Request(**some("stitch", "grey")),
            Choice(**some("aligned", "eyes", "face")),
            framing,
            Layout(**some("size", "paper", "margin", "dpi", "transparent")),
            look_for(given.get("look", DEFAULT_LOOK)),
            read_mask(given["mask"]) if "mask" in given else None,
            Colouring(**some("skin", "hair")),
        )

    @property
    def formats(self) -> list[str]:
        """The suffixes of the files that it can be written as."""
        return formats(strokes=self.look.strokes, transparent=self.layout.transparent)

    @property
    def most_pixels(self) -> int:
        """The count of pixels on the page of one head."""
        return math.prod(self.page_for_a_head().size)

    def page_for_a_head(self) -> Page:
        """The page when it shows one head, whose size does not depend on the input."""
        return self.layout.page((WIDTH, HEIGHT) if self.choice.aligned else _USUAL_SIZES[self.to])
