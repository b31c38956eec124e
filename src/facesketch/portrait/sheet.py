"""A finished sheet, and the files that it can become."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facesketch.errors import SettingsError
from facesketch.faces.frame import Transform
from facesketch.files import PathLike, write_whole
from facesketch.inputs.images import WRITABLE, encode_image, mark_synthetic, to_rgb, with_dpi
from facesketch.portrait.layout import MM_PER_INCH, Layout
from facesketch.portrait.plotting import Plot
from facesketch.portrait.strokes import Strokes

type Marks = np.ndarray | Strokes  # uint8 pixels, grey or RGB, or pen strokes
_SCREEN_DPI = 96  # which SVG and CSS assume of a pixel
_PDF_JPEG_QUALITY = 95


def formats(*, strokes: bool, transparent: bool) -> list[str]:
    """The suffixes of the files that a sheet can be written as."""
    pictures = [one for one, name in WRITABLE.items() if not (transparent and name == "JPEG")]
    return pictures + [".svg"] * strokes + [".pdf"] * (strokes or not transparent)


def check_format(suffix: str, possible: Sequence[str]) -> str:
    if (lower := suffix.lower()) in possible:
        return lower
    cause, advice = f"cannot write {suffix!r} images", f"use {', '.join(possible)}"
    if lower == ".svg":
        cause = "only the ink and line looks are made of strokes that SVG can hold"
        advice = f"make a sketch in one of those looks, or {advice}"
    elif lower in (*WRITABLE, ".pdf"):
        cause = f"this picture cannot be transparent as {suffix}"
    raise SettingsError(f"{cause}; {advice}")


@dataclass(frozen=True)
class Panel:
    """The picture that one page of the input gave.

    marks, size: the picture, and its size in the sheet's pixels.
    source, from_source: that page of the input, and the transform from it to the picture.
    """

    marks: Marks
    size: tuple[int, int]
    source: np.ndarray
    from_source: Transform


@dataclass(frozen=True)
class Sheet:
    """A finished picture on its paper, which can be shown or written as a file.

    size: the sheet's (width, height) in pixels.
    corner, panels: the picture of each page of the input, side by side from that (x, y).
    remarks: what the user should be told about it.
    """

    size: tuple[int, int]
    corner: tuple[int, int]
    panels: list[Panel]
    layout: Layout
    synthetic: bool = False
    remarks: list[str] = field(default_factory=list)

    def _lefts(self) -> list[int]:
        return np.cumsum([self.corner[0], *(one.size[0] for one in self.panels[:-1])]).tolist()

    def _laid_out(self, pictures: list[np.ndarray]) -> np.ndarray:
        if pictures[0].shape[1::-1] == self.size:
            return pictures[0]
        if any(one.ndim == 3 for one in pictures):
            pictures = [*map(to_rgb, pictures)]
        paper = np.full((*self.size[::-1], *pictures[0].shape[2:]), 255, np.uint8)
        for left, one in zip(self._lefts(), pictures, strict=True):
            paper[self.corner[1] :, left:][: one.shape[0], : one.shape[1]] = one
        return paper

    @cached_property
    def strokes(self) -> Strokes | None:
        """In the sheet's pixels, if the look is made of pen strokes."""
        moved = [
            panel.marks.moved(Transform.shift(left, self.corner[1]))
            for left, panel in zip(self._lefts(), self.panels, strict=True)
            if isinstance(panel.marks, Strokes)
        ]
        return Strokes.joined(moved) if moved else None

    @property
    def image(self) -> Image.Image:
        """A Pillow image. It saves with its dpi, and with a mark if it is synthetic."""
        if self.strokes is None:
            pixels = self._laid_out([np.asarray(panel.marks) for panel in self.panels])
        else:
            pixels = cv2.bitwise_not(self.strokes.rasterised(self.size))
        image = Image.fromarray(_without_paper(pixels) if self.layout.transparent else pixels)
        if dpi := self.layout.resolution:
            image = with_dpi(image, dpi)
        return mark_synthetic(image) if self.synthetic else image

    def before(self) -> Image.Image:
        """The input, laid on the sheet exactly where its picture is."""
        laid = [one.from_source.warp(one.source, one.size, fill=255) for one in self.panels]
        return Image.fromarray(self._laid_out(laid))

    def encode(self, suffix: str = ".png") -> bytes:
        """The bytes of a .png, .jpg, .webp, .pdf or .svg file.

        Raises `SettingsError` if that format cannot hold this picture, as SVG cannot hold pencil.
        """
        strokes, transparent = self.strokes, self.layout.transparent
        suffix = check_format(suffix, formats(strokes=strokes is not None, transparent=transparent))
        if suffix in WRITABLE:
            return encode_image(self.image, suffix)
        dpi = self.layout.resolution or _SCREEN_DPI
        if strokes is None:
            written, image = io.BytesIO(), self.image
            title = image.info.get("description")
            image.save(written, "PDF", dpi=(dpi, dpi), quality=_PDF_JPEG_QUALITY, title=title)
            return written.getvalue()
        pixel = MM_PER_INCH / dpi
        to_millimetres = Transform.shift(0.5, 0.5).then(Transform(np.eye(2, 3) * pixel))
        sides = self.layout.millimetres(self.size) or (self.size[0] * pixel, self.size[1] * pixel)
        plot = Plot(strokes.moved(to_millimetres), sides)
        return plot.svg(transparent) if suffix == ".svg" else plot.pdf()

    def save(self, path: PathLike) -> None:
        """Write the file that `encode` gives for the suffix of `path`."""
        write_whole(path, self.encode(Path(path).suffix))


def _without_paper(pixels: np.ndarray) -> np.ndarray:
    """RGBA bytes that look the same over white, and are as transparent as they can be."""
    ink = cv2.split(cv2.bitwise_not(to_rgb(pixels)))
    alpha = cv2.max(cv2.max(ink[0], ink[1]), ink[2])
    colours = (cv2.divide(cv2.subtract(alpha, one), alpha, scale=255) for one in ink)
    return cv2.merge([*colours, alpha])
